/* The names that place a job in the policy, or that say whose use a counter is, as the key of a hash table. */
#pragma once

#include <glib.h>

/* Any may be NULL. */
struct policy_names {
    const char *account;
    const char *user;
    const char *partition;
    const char *qos;
};

guint policy_names_hash(const void *names);
gboolean policy_names_equal(const void *left, const void *right);

/* The same names, lasting as long as the process. */
struct policy_names policy_names_intern(struct policy_names names);

/* Or until they are cleared, for names that a user may have made up. */
struct policy_names policy_names_copy(struct policy_names names);
void policy_names_clear(struct policy_names *names);
