/* Loops over GLib's containers, for those that hold pointers and never NULL. */
#pragma once

#include <glib.h>

/* EACH_ITEM (struct job, job, array): a GPtrArray, in order. */
#define EACH_ITEM(type, name, array) \
    for (type *name = NULL, *name##_at = NULL; \
         GPOINTER_TO_SIZE(name##_at) < (array)->len && (name = (array)->pdata[GPOINTER_TO_SIZE(name##_at)]); \
         name##_at = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(name##_at) + 1))

/* EACH_VALUE (struct job, job, table): a GHashTable's values, in no order. The table must not change meanwhile. */
#define EACH_VALUE(type, name, table) \
    for (type *name = NULL, *name##_iter = each_start(&(GHashTableIter){0}, table); \
         g_hash_table_iter_next((GHashTableIter *)name##_iter, NULL, (void **)&name);)

static inline void *each_start(GHashTableIter *iter, GHashTable *table)
{
    g_hash_table_iter_init(iter, table);
    return iter;
}
