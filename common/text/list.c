/* Lists with commas. */
#include "common/text/list.h"

#include <string.h>

#include "common/base/each.h"

struct item {
    const char *start;
    size_t length;
};

/* Moves to the item after this one. An item of no length at the list's start comes before the first. */
static bool next_item(struct item *item)
{
    if (!item->start)
        return false;
    item->start += item->length;
    item->start += strspn(item->start, ", \t");
    item->length = strcspn(item->start, ",");
    while (item->length > 0 && g_ascii_isspace(item->start[item->length - 1]))
        item->length--;
    return item->length > 0;
}

GPtrArray *list_split(const char *list)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);

    for (struct item item = {list}; next_item(&item);)
        g_ptr_array_add(items, g_strndup(item.start, item.length));
    return items;
}

static bool contains(const char *list, const char *wanted, int (*compare)(const char *, const char *, size_t))
{
    const size_t length = strlen(wanted);

    for (struct item item = {list}; next_item(&item);)
        if (item.length == length && compare(item.start, wanted, length) == 0)
            return true;
    return false;
}

bool list_contains(const char *list, const char *item)
{
    return contains(list, item, strncmp);
}

bool list_contains_any_case(const char *list, const char *item)
{
    return contains(list, item, g_ascii_strncasecmp);
}

char *list_value(const char *list, const char *name)
{
    const size_t length = strlen(name);

    for (struct item item = {list}; next_item(&item);)
        if (item.length > length && item.start[length] == '=' && g_ascii_strncasecmp(item.start, name, length) == 0)
            return g_strndup(item.start + length + 1, item.length - length - 1);
    return NULL;
}

char *list_join(const GPtrArray *items)
{
    GString *list = g_string_new(NULL);

    EACH_ITEM (const char, item, items)
        g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", item);
    return g_string_free(list, false);
}

const char **list_split_in(arena *pool, const char *list, size_t *count)
{
    g_autoptr(GPtrArray) items = list_split(list);
    const char **copies = NULL;
    for (*count = 0; *count < items->len; ++*count) {
        copies = arena_grow(pool, copies, *count, sizeof(char *));
        copies[*count] = arena_strdup(pool, items->pdata[*count]);
    }
    return copies;
}
