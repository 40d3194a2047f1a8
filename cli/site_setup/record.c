/* Reads and writes the lines that cards and invitations are made of. */
#include "cli/site_setup/record.h"

#include "common/auth/user_map.h"
#include "common/text/lines.h"
#include "common/text/list.h"

enum {
    MAX_FILE_BYTES = 64 << 10,
    LIFE_DAYS = 30,
};

struct parser {
    arena *pool;
    const struct setting *const *tables;
    void *record;
    GHashTable *seen; /* of rows */
    GString *pairs;
};

bool received_read(struct received *file, arena *pool, const char *path, GError **err)
{
    char *text = lines_read_file(path, MAX_FILE_BYTES, err);

    *file = (struct received){path, text ? arena_adopt(pool, text) : NULL};
    return text;
}

static void append_line(GString *text, const char *key, const char *value)
{
    reader_append_pair(text, key, value);
    g_string_append_c(text, '\n');
}

static bool take_pair(const struct parser *parser, struct conf_pair pair, GError **err)
{
    for (const struct setting *const *table = parser->tables; *table; table++) {
        const struct setting *row = setting_find(*table, pair.key);
        if (!row)
            continue;
        if (!g_hash_table_add(parser->seen, (void *)row))
            return error_set(err, ERR__BAD_INPUT, "%s is given twice", row->key);
        if (!g_str_equal(row->key, "Signature"))
            append_line(parser->pairs, row->key, pair.value);
        return setting_apply(*table, parser->record, parser->pool, pair, err);
    }
    return error_set(err, ERR__BAD_INPUT, "%s does not belong in it", pair.key);
}

static bool take_line(const struct conf_line *line, void *context, GError **err)
{
    for (size_t i = 0; i < line->count; i++)
        if (!take_pair(context, line->pairs[i], err))
            return false;
    return true;
}

const char *record_parse(arena *pool, const struct setting *const *tables, void *record, struct received file,
                         GError **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) pairs = g_string_new(NULL);
    struct parser parser = {pool, tables, record, seen, pairs};
    const struct reader reader = {take_line, &parser, .refuses_includes = true};

    for (const struct setting *const *table = tables; *table; table++)
        setting_set_defaults(*table, record, pool);
    return reader_read_text(&reader, file.name, file.text, err) ? arena_strdup(pool, pairs->str) : NULL;
}

const char *record_format(arena *pool, const struct setting *table, const void *record, const char *left_out)
{
    GString *text = g_string_new(NULL);

    for (const struct setting *row = table; row->key; row++) {
        const void *field = (const char *)record + row->offset;
        const bool is_text = row->type == &setting_text || row->type == &setting_user_map;
        if (list_contains(left_out, row->key) || (is_text && !*(const char *const *)field))
            continue;
        g_autofree char *value = row->type->format(row, field);
        if (value)
            append_line(text, row->key, value);
    }
    return arena_adopt(pool, g_string_free(text, false));
}

const char *record_last_day(arena *pool)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GDateTime) last = g_date_time_add_days(now, LIFE_DAYS);

    return arena_adopt(pool, g_date_time_format(last, "%F"));
}

bool record_check_day(const char *last_day, const char *remedy, GError **err)
{
    if (!last_day)
        return true;
    g_autofree char *moment = g_strconcat(last_day, "T23:59:59Z", NULL);
    g_autoptr(GDateTime) end = g_date_time_new_from_iso8601(moment, NULL);
    if (!end)
        return error_set(err, ERR__BAD_INPUT, "Expires=%s is not a date", last_day);
    return g_date_time_to_unix(end) >= g_get_real_time() / G_USEC_PER_SEC ||
           error_set(err, ERR__CREDENTIAL, "it expired on %s: %s", last_day, remedy);
}
