/* The user that a job runs as: looking them up, and switching to them. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

struct identity {
    uid_t uid;
    gid_t gid;
    char *name; /* NULL, like the rest, if this host does not know the user */
    char *home;
    char *shell;
    gid_t *groups;
    int group_count;
    int failure; /* an errno, if the user directory gave no answer at all */
    int64_t found_at;
};

/* Answers are kept for a few seconds, so that a burst of launches asks the user directory once. */
typedef struct identities identities;

identities *identities_new(void);
void identities_free(identities *cache);

/* Borrowed until the next call. */
const struct identity *identities_find(identities *cache, uid_t uid, gid_t gid);

/* Whether this process could become the user: root can become anyone whom the host knows.
 * ERR__NOT_FOUND if it does not, and ERR__SYSTEM if it could not find out. */
bool identity_check(const struct identity *user, GError **err);

/* Becomes the user, for good. After a failure the process must exit. */
bool identity_assume(const struct identity *user, GError **err);
