/* Lists of resources, to and from pairs of arrays. */
#include "dbd/ledger/resources.h"

struct db_value resources_names(arena *pool, struct tres_list list)
{
    const char **names = ARENA_NEW(pool, const char *, list.count);

    for (size_t i = 0; i < list.count; i++)
        names[i] = list.items[i]->name;
    return DB_TEXTS(names, list.count);
}

struct db_value resources_counts(arena *pool, struct tres_list list)
{
    int64_t *counts = ARENA_NEW(pool, int64_t, list.count);

    for (size_t i = 0; i < list.count; i++)
        counts[i] = (int64_t)MIN(list.items[i]->count, INT64_MAX);
    return DB_INTS(counts, list.count);
}

struct tres_list resources_read(arena *pool, const db_rows *rows, int column)
{
    struct tres_list list = {0};
    size_t count = 0;
    const char **names = db_texts_in(pool, rows, column, &count);
    const char **counts = db_texts_in(pool, rows, column + 1, &count);

    for (size_t i = 0; i < count; i++)
        tres_set(pool, &list, names[i], g_ascii_strtoull(counts[i], NULL, 10));
    return list;
}
