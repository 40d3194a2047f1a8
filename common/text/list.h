/* Lists that are written with commas between their items. NULL is the empty list. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "common/base/arena.h"

/* The items, trimmed, without empty ones. The caller owns the array, which owns its strings. */
GPtrArray *list_split(const char *list);

/* The same items in pool, as a repeated field of a message that PB_ADD may extend. */
const char **list_split_in(arena *pool, const char *list, size_t *count);

bool list_contains(const char *list, const char *item);
bool list_contains_any_case(const char *list, const char *item);

/* In "a,bf_window=60,b", the value of bf_window, in any letter case. NULL if it has none. The caller frees it. */
char *list_value(const char *list, const char *name);

/* Joins an array of strings. The caller frees the result. */
char *list_join(const GPtrArray *items);
