/* Applying and listing tables of settings. */
#include "common/conf/setting.h"

#include <stdlib.h>

#include "common/conf/screen.h"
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

static bool parse_into(const struct setting *row, void *record, arena *pool, const char *value, GError **err)
{
    return row->type->parse(row, value, (char *)record + row->offset, pool, err) || error_prefix(err, "%s", row->key);
}

bool setting_apply(const struct setting *table, void *record, arena *pool, struct conf_pair pair, GError **err)
{
    const struct setting *row = setting_find(table, pair.key);

    return row ? parse_into(row, record, pool, pair.value, err)
               : error_set(err, ERR__UNSUPPORTED, "%s is not used", pair.key);
}

static enum finding_kind kind_of_failure(const GError *failure)
{
    if (error_code(failure) == ERR__UNSUPPORTED)
        return FINDING_UNUSED;
    return error_code(failure) == ERR__DISABLED ? FINDING_UNSAFE : FINDING_INVALID;
}

void setting_apply_line(const struct setting *table, void *record, arena *pool, const struct conf_line *line,
                        findings *found)
{
    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        const struct conf_line alone = {line->file, line->number, pair, 1};
        g_autofree char *value = screen_pair(table, &alone, found);
        g_autoptr(GError) failure = NULL;

        if (value && !parse_into(setting_find(table, pair->key), record, pool, value, &failure))
            findings_add(found, kind_of_failure(failure), &alone, "%s", failure->message);
    }
}

struct target {
    const struct setting *table;
    void *record;
    arena *pool;
    findings *found;
};

static bool apply_to_target(const struct conf_line *line, void *context, GError **err G_GNUC_UNUSED)
{
    const struct target *target = context;

    setting_apply_line(target->table, target->record, target->pool, line, target->found);
    return true;
}

bool setting_read_file(const struct setting *table, void *record, arena *pool, const char *path, findings *found,
                       GError **err)
{
    struct target target = {table, record, pool, found};

    setting_set_defaults(table, record, pool);
    return reader_read_file(&(struct reader){apply_to_target, &target}, path, err);
}

bool setting_load_file(const struct setting *table, void *record, arena *pool, const char *path,
                       enum finding_kind least_fatal, GError **err)
{
    g_autoptr(findings) found = findings_new();

    return setting_read_file(table, record, pool, path, found, err) && findings_check(found, least_fatal, err);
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
