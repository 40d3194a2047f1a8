/* Applying and listing tables of settings. */
#include "common/conf/setting.h"

#include <stdlib.h>

#include "common/text/abbreviation.h"

const struct setting *setting_find(const struct setting *table, const char *key)
{
    for (const struct setting *row = table; row->key; row++)
        if (g_ascii_strcasecmp(row->key, key) == 0 || (row->alias && g_ascii_strcasecmp(row->alias, key) == 0))
            return row;
    return NULL;
}

const char *setting_keys(const struct setting *table, const char *suffix, arena *pool)
{
    size_t count = 0;
    while (table[count].key)
        count++;
    return keyword_list(table, count, sizeof *table, suffix, pool);
}

const char *setting_explain(const struct setting *row, arena *pool)
{
    GString *text = g_string_new(row->help);
    const char *separator = ". Values: ";
    for (const struct setting_word *word = row->words; word && word->text; word++) {
        if (word->value == WORD_UNUSED)
            continue;
        g_string_append_printf(text, "%s`%s`", separator, word->text);
        separator = ", ";
    }
    if (row->fallback)
        g_string_append_printf(text, ". Default: `%s`%s%s", row->fallback, row->unit ? " " : "",
                               row->unit ? row->unit : "");
    if (row->alias)
        g_string_append_printf(text, ". Also called `%s`", row->alias);
    const char *explanation = arena_adopt(pool, g_string_free(g_string_append_c(text, '.'), false));
    return explanation + strspn(explanation, ". ");
}

void setting_set_defaults(const struct setting *table, void *record, arena *pool)
{
    for (const struct setting *row = table; row->key; row++) {
        GError *invalid = NULL;
        if (row->fallback)
            row->type->parse(row, row->fallback, (char *)record + row->offset, pool, &invalid);
        g_assert_no_error(invalid);
    }
}

bool setting_apply(const struct setting *table, void *record, arena *pool, struct conf_pair pair, GError **err)
{
    const struct setting *row = setting_find(table, pair.key);

    if (!row)
        return error_set(err, ERR__UNSUPPORTED, "%s is not used", pair.key);
    return row->type->parse(row, pair.value, (char *)record + row->offset, pool, err) ||
           error_prefix(err, "%s", row->key);
}

bool setting_apply_line(const struct setting *table, void *record, arena *pool, const struct conf_line *line,
                        GPtrArray *unused, GError **err)
{
    for (size_t at = 0; at < line->count; at++) {
        g_autoptr(GError) failure = NULL;

        if (setting_apply(table, record, pool, line->pairs[at], &failure))
            continue;
        if (error_code(failure) != ERR__UNSUPPORTED)
            return error_set(err, ERR__BAD_INPUT, "%s", failure->message);
        g_ptr_array_add(unused, g_strdup_printf("%s:%u: %s", line->file, line->number, failure->message));
    }
    return true;
}

struct target {
    const struct setting *table;
    void *record;
    arena *pool;
    GPtrArray *unused;
};

static bool apply_to_target(const struct conf_line *line, void *context, GError **err)
{
    const struct target *target = context;

    return setting_apply_line(target->table, target->record, target->pool, line, target->unused, err);
}

bool setting_load_file(const struct setting *table, void *record, arena *pool, const char *path, GPtrArray *unused,
                       GError **err)
{
    struct target target = {table, record, pool, unused};

    setting_set_defaults(table, record, pool);
    return reader_read_file(&(struct reader){apply_to_target, &target}, path, err);
}

static int compare_keys(const void *left, const void *right)
{
    return g_ascii_strcasecmp(((const struct conf_pair *)left)->key, ((const struct conf_pair *)right)->key);
}

struct conf_pair *setting_list(const struct setting *table, const void *record, arena *pool)
{
    size_t rows = 0;
    size_t count = 0;

    while (table[rows].key)
        rows++;

    struct conf_pair *pairs = ARENA_NEW(pool, struct conf_pair, rows + 1);
    for (const struct setting *row = table; row->key; row++) {
        g_autofree char *value = row->type->format(row, (const char *)record + row->offset);

        if (value)
            pairs[count++] = (struct conf_pair){row->key, arena_adopt(pool, g_strjoin(" ", value, row->unit, NULL))};
    }
    qsort(pairs, count, sizeof *pairs, compare_keys);
    return pairs;
}
