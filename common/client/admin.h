/* Requests about accounts, users and associations, in the words that sacctmgr takes. */
#pragma once

#include "common/client/client.h"
#include "proto/admin.pb-c.h"

/* The word NAME=VALUE, in pool. Borrows both. */
Term *term_equal(arena *pool, const char *name, const char *value);

/* What "sacctmgr show ENTITY CONDITION Format=FORMAT" lists. The condition may be NULL. The caller frees the array, in
 * which each row is a char ** in pool, with a string for each column. */
GPtrArray *admin_show(client *link, const char *entity, Term *condition, const char *format, arena *pool, GError **err);
