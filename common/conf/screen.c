#include "common/conf/screen.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

struct screening {
    const struct setting *table;
    const struct setting *setting; /* the key's row in that; NULL if it has none */
    const struct unsupported_names *rows;
    const struct conf_line *line;
    findings *found;
};

const char *screen_phrase(enum unsupported_kind kind)
{
    static const char *const phrases[] = {
        [UNSUPPORTED_ALWAYS] = "asks for what Skerry does anyway",
        [UNSUPPORTED_OBSOLETE] = "is obsolete",
        [UNSUPPORTED_NEEDLESS] = "is not needed",
        [UNSUPPORTED_LACKING] = "is not used",
        [UNSUPPORTED_UNSAFE] = "cannot be honoured",
    };
    return phrases[kind];
}

static const struct unsupported_names *rows_of(const struct setting *table)
{
    static const struct unsupported_names none = {0};

    for (const struct unsupported_place *place = unsupported_places; place->title; place++)
        if (place->table == table)
            return place->rows;
    return &none;
}

/* Whether the row lists that key's options; or, if key is NULL, keys. */
static bool is_under(const struct unsupported_names *row, const char *key)
{
    return row->key && key ? g_ascii_strcasecmp(row->key, key) == 0 : row->key == key;
}

/* With a name of NULL, any row under the key will do. */
static const struct unsupported_names *find_row(const struct screening *screening, const char *key, const char *name)
{
    for (const struct unsupported_names *row = screening->rows; row->names; row++)
        if (is_under(row, key) && (!name || list_contains_any_case(row->names, name)))
            return row;
    return NULL;
}

static void report_unsupported(const struct screening *screening, const struct unsupported_names *row, const char *name)
{
    if (row->kind == UNSUPPORTED_ALWAYS)
        return;
    g_autoptr(GString) text = g_string_new(row->key);
    g_string_append_printf(text, "%s%s %s", row->key ? ": " : "", name, screen_phrase(row->kind));
    if (row->advice)
        g_string_append_printf(text, ": %s", row->advice);
    findings_add(screening->found, row->kind == UNSUPPORTED_UNSAFE ? FINDING_UNSAFE : FINDING_UNUSED, screening->line,
                 "%s", text->str);
}

/* key is NULL if name is itself meant as a key. */
static void report_unknown(const struct screening *screening, const char *key, const char *name, const char *honoured)
{
    g_autoptr(GString) known = g_string_new(honoured);
    g_autoptr(GError) err = NULL;

    for (const struct unsupported_names *row = screening->rows; row->names; row++)
        if (is_under(row, key))
            g_string_append_printf(known, ",%s", row->names);
    if (key)
        error_set(&err, ERR__BAD_INPUT, "%s has no option \"%.100s\"", key, name);
    else
        error_set(&err, ERR__BAD_INPUT, "there is no key \"%.100s\" in this place", name);
    suggest(&err, name, known->str);
    findings_add(screening->found, FINDING_UNKNOWN, screening->line, "%s", err->message);
}

/* A plugin is known by what follows its slash. */
static bool asks_for_nothing(const struct unsupported_names *row, const char *value)
{
    const char *slash = strrchr(value, '/');

    return !*value || list_contains_any_case(row->idle_values ? row->idle_values : "none,no,false,off,0",
                                             slash && *value != '/' ? slash + 1 : value);
}

static void screen_key(const struct screening *screening)
{
    const struct conf_pair *pair = screening->line->pairs;
    const struct unsupported_names *row = find_row(screening, NULL, pair->key);
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) known = g_string_new(setting_keys(screening->table, "", pool));

    if (row) {
        if (row->kind < UNSUPPORTED_LACKING || !asks_for_nothing(row, pair->value))
            report_unsupported(screening, row, pair->key);
        return;
    }
    for (row = screening->rows; row->names; row++)
        if (row->key)
            g_string_append_printf(known, ",%s", row->key);
    report_unknown(screening, NULL, pair->key, known->str);
}

/* Any other type of value is judged by its own parser. */
static bool takes_options(const struct setting *setting)
{
    return !setting || setting->type == &setting_options || setting->options;
}

static const char *honoured_options(const struct setting *setting, arena *pool)
{
    GString *names = g_string_new(setting && setting->options ? setting_keys(setting->options, "", pool) : "");

    for (const struct setting_word *word = setting ? setting->words : NULL; word && word->text; word++)
        g_string_append_printf(names, ",%s", word->text);
    return arena_adopt(pool, g_string_free(names, false));
}

/* Returns whether the item is for the key's parser. */
static bool screen_item(const struct screening *screening, const char *item, const char *honoured)
{
    const char *key = screening->setting ? screening->setting->key : screening->line->pairs->key;
    g_autofree char *name = g_strndup(item, strcspn(item, "="));
    const struct unsupported_names *row = find_row(screening, key, name);

    if (row)
        report_unsupported(screening, row, name);
    else if (takes_options(screening->setting) && !list_contains_any_case(honoured, name) &&
             g_ascii_strcasecmp(name, "none") != 0)
        report_unknown(screening, key, name, honoured);
    return !row;
}

static char *screen_items(const struct screening *screening)
{
    const char *value = screening->line->pairs->value;
    g_autoptr(GPtrArray) items = list_split(value);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(arena) pool = arena_new();
    const char *honoured = honoured_options(screening->setting, pool);

    EACH_ITEM (char, item, items)
        if (screen_item(screening, item, honoured))
            g_ptr_array_add(kept, item);
    if (!screening->setting)
        return NULL;
    if (kept->len == items->len || takes_options(screening->setting))
        return g_strdup(value);
    return kept->len > 0 ? list_join(kept) : NULL;
}

char *screen_pair(const struct setting *table, const struct conf_line *line, findings *found)
{
    const struct conf_pair *pair = line->pairs;
    const struct screening screening = {table, setting_find(table, pair->key), rows_of(table), line, found};

    if (find_row(&screening, pair->key, NULL) || (screening.setting && takes_options(screening.setting)))
        return screen_items(&screening);
    if (screening.setting)
        return g_strdup(pair->value);
    screen_key(&screening);
    return NULL;
}
