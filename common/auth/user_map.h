/* A site's map of another's logins, as it is written: a comma list of NAME, THEIRS:OURS and "same". */
#pragma once

#include "common/conf/setting.h"
#include "proto/policy.pb-c.h"

/* In pool, without its site. NULL text admits nobody. Fails if it is malformed, or gives a login of either site two
 * counterparts. */
UserMap *user_map_parse(arena *pool, const char *text, GError **err);

/* const char *: text that user_map_parse accepts. */
extern const struct setting_type setting_user_map;

/* The login here that a sound map gives to one there; NULL if it has no entry. */
const char *user_map_local_name(const char *text, arena *pool, const char *theirs);

/* The other way round. */
const char *user_map_their_name(const char *text, arena *pool, const char *ours);
