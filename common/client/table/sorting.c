/* Sorting reads each row's keys once, and then compares cells alone. */
#include "common/client/table/sorting.h"

#include <time.h>

#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

struct entry {
    void *row;
    struct cell *keys;
};

static bool add_key(struct sorting *order, const struct field *field, bool descending, GError **err)
{
    if (order->count == SORTING_MAX_KEYS)
        return error_set(err, ERR__TOO_LARGE, "cannot sort by more than %d fields", SORTING_MAX_KEYS);
    order->keys[order->count++] = (struct sort_key){field, descending};
    return true;
}

static bool add_letters(struct sorting *order, const struct field *fields, const char *letters, GError **err)
{
    for (const char *at = letters; *at; at++) {
        const struct field *field = field_by_letter(fields, *at);

        if (*at == '+' || *at == '-')
            continue;
        if (!field) {
            g_autoptr(arena) pool = arena_new();

            error_set(err, ERR__BAD_INPUT, "Invalid sort specification: there is no field \"%s\"", letters);
            return suggest(err, letters + strspn(letters, "+-"), fields_list(fields, pool));
        }
        if (!add_key(order, field, at > letters && at[-1] == '-', err))
            return false;
    }
    return true;
}

bool sorting_parse(struct sorting *order, const struct field *fields, const char *text, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(text);

    EACH_ITEM (const char, item, items) {
        const struct field *named = field_by_name(fields, item + strspn(item, "+-"));

        if (!(named ? add_key(order, named, *item == '-', err) : add_letters(order, fields, item, err)))
            return false;
    }
    return true;
}

static int compare_entries(const void *left, const void *right, void *data)
{
    const struct sorting *order = data;
    const struct cell *left_keys = ((const struct entry *)left)->keys;
    const struct cell *right_keys = ((const struct entry *)right)->keys;

    for (size_t i = 0; i < order->count; i++) {
        const int result = cell_compare(&left_keys[i], &right_keys[i]);

        if (result)
            return order->keys[i].descending ? -result : result;
    }
    return 0;
}

static bool is_sorted(const struct sorting *order, const struct entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_entries(&entries[i - 1], &entries[i], (void *)order) > 0)
            return false;
    return true;
}

void sorting_apply(const struct sorting *order, GPtrArray *rows, const void *context)
{
    g_autoptr(arena) pool = arena_new();
    struct entry *entries = ARENA_NEW(pool, struct entry, rows->len);
    struct field_scope scope = {pool, time(NULL), context};
    struct field_reader readers[SORTING_MAX_KEYS];

    for (size_t key = 0; key < order->count; key++)
        readers[key] = (struct field_reader){order->keys[key].field};
    for (guint i = 0; i < rows->len; i++) {
        void *row = rows->pdata[i];

        entries[i] = (struct entry){row, ARENA_NEW(pool, struct cell, order->count)};
        for (size_t key = 0; key < order->count; key++) {
            scope.field = readers[key].field;
            entries[i].keys[key] =
                scope.field->rank ? scope.field->rank(row, &scope) : field_read(&readers[key], row, scope);
        }
    }
    if (is_sorted(order, entries, rows->len))
        return;
    g_qsort_with_data(entries, (int)rows->len, sizeof *entries, compare_entries, (void *)order);
    for (guint i = 0; i < rows->len; i++)
        rows->pdata[i] = entries[i].row;
}
