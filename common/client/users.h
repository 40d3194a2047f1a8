/* Users in a filter, who may be given by name or by uid. */
#pragma once

#include <sys/types.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/client/client.h"

/* The name of a uid on this host, or the number if it has none. In pool. */
const char *users_name_of(uid_t uid, arena *pool);

/* Like list_split_in, with each uid replaced by its name. */
const char **users_parse(const char *list, size_t *count, arena *pool);

/* Whether it is a login on this host, or NAME@SITE for a site that fedd knows, where it cannot be looked up. */
bool users_may_exist(client *link, const char *name);

/* Fails for the first of them that cannot exist. Only for an answer that is empty, since those who have
 * left, or are at another site, still have jobs. */
bool users_check(client *link, const char *const *users, size_t count, GError **err);
