/* Options that name users, by name or by uid. */
#pragma once

#include <sys/types.h>

#include "common/base/arena.h"

/* The name of a uid on this host, or the number if it has none. In pool. */
const char *users_name_of(uid_t uid, arena *pool);

/* Like list_split_in, with each uid replaced by its name. */
const char **users_parse(const char *list, size_t *count, arena *pool);
