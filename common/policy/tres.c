#include "common/policy/tres.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/number.h"
#include "common/text/size.h"

/* In the queue's order. All others follow them, alphabetically. */
static const char *const built_in[] = {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"};
static const char *const types[] = {"bb/", "fs/", "gres/", "ic/", "license/"};

Tres *tres_find(struct tres_list list, const char *name)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i]->name, name) == 0)
            return list.items[i];
    return NULL;
}

uint64_t tres_count(struct tres_list list, const char *name)
{
    const Tres *found = tres_find(list, name);
    return found ? found->count : 0;
}

static Tres *find_or_append(arena *pool, struct tres_list *list, const char *name)
{
    Tres *item = tres_find(*list, name);
    if (item)
        return item;
    item = PB_NEW(pool, tres);
    item->name = arena_strdup(pool, name);
    list->items = arena_grow(pool, list->items, list->count, sizeof(Tres *));
    list->items[list->count++] = item;
    return item;
}

void tres_set(arena *pool, struct tres_list *list, const char *name, uint64_t count)
{
    find_or_append(pool, list, name)->count = count;
}

void tres_add(arena *pool, struct tres_list *list, const char *name, uint64_t count)
{
    find_or_append(pool, list, name)->count += count;
}

void tres_add_all(arena *pool, struct tres_list *list, struct tres_list more)
{
    for (size_t i = 0; i < more.count; i++)
        tres_add(pool, list, more.items[i]->name, more.items[i]->count);
}

struct tres_list tres_built_in(arena *pool)
{
    struct tres_list list = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        tres_set(pool, &list, built_in[i], 0);
    return list;
}

static size_t rank_of(const char *name)
{
    size_t rank = 0;
    while (rank < G_N_ELEMENTS(built_in) && strcmp(built_in[rank], name) != 0)
        rank++;
    return rank;
}

static bool has_known_type(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (!g_str_has_prefix(name, types[i]))
            continue;
        const char *rest = name + strlen(types[i]);
        return *rest && rest[strspn(rest, G_CSET_a_2_z G_CSET_DIGITS "_-.:@+")] == '\0';
    }
    return false;
}

const char *tres_parse_name(arena *pool, const char *text, GError **err)
{
    const char *name = g_strstrip(arena_adopt(pool, g_ascii_strdown(text, -1)));
    if (rank_of(name) < G_N_ELEMENTS(built_in) || has_known_type(name))
        return name;
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not a trackable resource, such as cpu, mem, node or gres/gpu", text);
    return NULL;
}

bool tres_is_megabytes(const char *name)
{
    return strcmp(name, "mem") == 0 || g_str_has_prefix(name, "bb/");
}

static bool parse_count(const char *name, const char *text, uint64_t *count, GError **err)
{
    *count = TRES_UNLIMITED;
    if (number_means_unlimited(text))
        return true;
    if (!(tres_is_megabytes(name) ? size_parse_megabytes : size_parse_count)(text, count, err))
        return error_prefix(err, "%s", name);
    return *count <= INT64_MAX || error_set(err, ERR__BAD_INPUT, "%s: \"%s\" is too large", name, text);
}

bool tres_parse(arena *pool, const char *text, struct tres_list *list, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(text);
    struct tres_list parsed = {0};
    if (items->len > TRES_MAX_NAMES)
        return error_set(err, ERR__TOO_LARGE, "a list may name %d resources, not %u", TRES_MAX_NAMES, items->len);

    EACH_ITEM (char, item, items) {
        char *equals = strchr(item, '=');
        if (!equals)
            return error_set(err, ERR__BAD_INPUT, "\"%s\" is not of the form NAME=COUNT", item);
        *equals = '\0';
        uint64_t count;
        const char *name = tres_parse_name(pool, item, err);
        if (!name || !parse_count(name, g_strchug(equals + 1), &count, err))
            return false;
        tres_set(pool, &parsed, name, count);
    }
    *list = parsed;
    return true;
}

int tres_compare_names(const char *left, const char *right)
{
    int by_rank = (int)rank_of(left) - (int)rank_of(right);
    return by_rank ? by_rank : strcmp(left, right);
}

static int compare_items(const void *left, const void *right, void *order)
{
    const Tres *first = *(Tres *const *)left;
    const Tres *second = *(Tres *const *)right;
    return (*(enum tres_order *)order == TRES_ACCOUNTING_ORDER ? strcmp : tres_compare_names)(first->name,
                                                                                              second->name);
}

static void append_item(GString *text, const Tres *item, enum tres_order order)
{
    g_string_append_printf(text, "%s%s=", text->len ? "," : "", item->name);
    if (item->count == TRES_UNLIMITED) {
        g_string_append(text, "-1");
    } else if (tres_is_megabytes(item->name) && order != TRES_BARE_NUMBERS) {
        g_autofree char *size = size_format_megabytes(item->count);
        g_string_append(text, size);
    } else {
        g_string_append_printf(text, "%" G_GUINT64_FORMAT, item->count);
    }
}

char *tres_format(struct tres_list list, enum tres_order order)
{
    g_autofree Tres **sorted = g_memdup2(list.items, list.count * sizeof(Tres *));
    GString *text = g_string_new(NULL);
    if (list.count > 1)
        g_qsort_with_data(sorted, (int)list.count, sizeof(Tres *), compare_items, &order);
    for (size_t i = 0; i < list.count; i++)
        append_item(text, sorted[i], order);
    return g_string_free(text, false);
}
