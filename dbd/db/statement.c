/* Parameters as PostgreSQL reads them, and statements that are built from pieces. */
#include "dbd/db/statement.h"

#include <inttypes.h>

struct db_builder {
    GString *sql;
    GArray *values;
};

static void append_valid(GString *out, const char *text)
{
    if (g_utf8_validate(text, -1, NULL)) {
        g_string_append(out, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append(out, valid);
}

static void append_quoted(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);

    g_string_append_c(out, '"');
    for (const char *at = valid ? valid : text; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void append_number(GString *out, int64_t number)
{
    char digits[24];

    g_string_append_len(out, digits, g_snprintf(digits, sizeof digits, "%" PRId64, number));
}

static void append_array(GString *out, const struct db_value *array)
{
    g_string_append_c(out, '{');
    for (size_t i = 0; i < array->count; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        if (array->type == DB_TYPE_INTS)
            append_number(out, array->numbers[i]);
        else
            append_quoted(out, array->texts[i]);
    }
    g_string_append_c(out, '}');
}

void db_value_encode(const struct db_value *value, GString *out)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    switch (value->type) {
    case DB_TYPE_NULL:
        break;
    case DB_TYPE_INT:
        append_number(out, value->number);
        break;
    case DB_TYPE_REAL:
        g_string_append(out, g_ascii_dtostr(digits, sizeof digits, value->real));
        break;
    case DB_TYPE_TEXT:
        append_valid(out, value->text);
        break;
    case DB_TYPE_BYTES:
        if (value->bytes.len > 0)
            g_string_append_len(out, (const char *)value->bytes.data, (gssize)value->bytes.len);
        break;
    case DB_TYPE_INTS:
    case DB_TYPE_TEXTS:
        append_array(out, value);
        break;
    }
}

db_builder *db_builder_new(void)
{
    db_builder *builder = g_new(db_builder, 1);

    builder->sql = g_string_new(NULL);
    builder->values = g_array_new(false, false, sizeof(struct db_value));
    return builder;
}

void db_builder_free(db_builder *builder)
{
    g_string_free(builder->sql, true);
    g_array_unref(builder->values);
    g_free(builder);
}

void db_builder_add(db_builder *builder, struct db_statement piece)
{
    size_t used = 0;

    for (const char *at = piece.sql; *at; at++) {
        if (*at != '?') {
            g_string_append_c(builder->sql, *at);
            continue;
        }
        g_assert(used < piece.count);
        g_array_append_vals(builder->values, &piece.values[used++], 1);
        g_string_append_printf(builder->sql, "$%u", builder->values->len);
    }
}

struct db_statement db_builder_statement(const db_builder *builder)
{
    return (struct db_statement){builder->sql->str, (const void *)builder->values->data, builder->values->len};
}
