/* The three format languages. */
#include "common/client/table/layout.h"

#include "common/text/list.h"
#include "common/text/suggestion.h"

enum {
    LONG_FORMAT_WIDTH = 20
};

layout *layout_new(const struct field *fields)
{
    arena *pool = arena_new();
    layout *columns = ARENA_NEW(pool, layout, 1);

    *columns = (layout){.fields = fields, .pool = pool};
    return columns;
}

void layout_free(layout *columns)
{
    if (columns)
        arena_free(columns->pool);
}

void layout_add(layout *columns, struct column column)
{
    columns->columns = arena_grow(columns->pool, columns->columns, columns->count, sizeof column);
    columns->columns[columns->count++] = column;
}

void layout_add_all(layout *columns)
{
    for (const struct field *field = columns->fields; field->name; field++) {
        if (field->place != FIELD_IN_JSON)
            layout_add(columns, (struct column){field, field->width});
    }
}

void layout_add_json(layout *columns)
{
    for (const struct field *field = columns->fields; field->name; field++) {
        if (field->place != FIELD_IN_TEXT && (field->get || field->source || field->json_key))
            layout_add(columns, (struct column){field});
    }
}

bool layout_has(const layout *columns, const char *field_name)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (strcmp(columns->columns[i].field->name, field_name) == 0)
            return true;
    }
    return false;
}

static bool check_count(const layout *columns, GError **err)
{
    return columns->count <= LAYOUT_MAX_COLUMNS ||
           error_set(err, ERR__TOO_LARGE, "a format may have at most %d columns", LAYOUT_MAX_COLUMNS);
}

/* Reads the digits at *cursor, if there are any. */
static bool scan_width(const char **cursor, int *width, GError **err)
{
    uint64_t value = 0;

    if (g_ascii_isdigit(**cursor) && (!number_scan(cursor, &value) || value > LAYOUT_MAX_WIDTH))
        return error_set(err, ERR__TOO_LARGE, "a column may be at most %d characters wide", LAYOUT_MAX_WIDTH);
    *width = (int)value;
    return true;
}

/* Reads "[.][WIDTH]", where the dot aligns right. */
static bool scan_dotted_width(const char **cursor, int *width, GError **err)
{
    const bool right = **cursor == '.';

    *cursor += right;
    if (!scan_width(cursor, width, err))
        return false;
    *width = right ? *width : -*width;
    return true;
}

/* Reads the text up to the next field. "%%" is a percent sign, and one at the very end is dropped. */
static const char *scan_literal(const char **cursor, arena *pool)
{
    GString *text = g_string_new(NULL);
    const char *at = *cursor;

    for (; *at && (at[0] != '%' || at[1] == '%'); at += *at == '%' ? 2 : 1)
        g_string_append_c(text, *at);
    *cursor = at + (strcmp(at, "%") == 0);
    return arena_adopt(pool, g_string_free(text, false));
}

static void add_all_letters(layout *columns)
{
    for (const struct field *field = columns->fields; field->name; field++) {
        if (field->letter)
            layout_add(columns, (struct column){field, .suffix = "|"});
    }
    columns->columns[columns->count - 1].suffix = NULL;
}

bool layout_parse_letters(layout *columns, const char *format, GError **err)
{
    if (g_ascii_strcasecmp(format, "%all") == 0) {
        add_all_letters(columns);
        return true;
    }
    columns->prefix = scan_literal(&format, columns->pool);
    while (*format) {
        const char *start = format++;
        struct column column = {0};

        if (!scan_dotted_width(&format, &column.width, err))
            return false;
        column.field = field_by_letter(columns->fields, *format);
        if (!column.field)
            return error_set(err, ERR__BAD_INPUT, "Invalid format specification: there is no field \"%.*s\"",
                             (int)(format - start + 1), start);
        format++;
        column.suffix = scan_literal(&format, columns->pool);
        layout_add(columns, column);
    }
    return check_count(columns, err);
}

/* "NAME[:[.][WIDTH][SUFFIX]]". Cuts item up. */
static bool add_long_item(layout *columns, char *item, GError **err)
{
    const char *name = strsep(&item, ":");
    const char *rest = item;
    struct column column = {field_by_name(columns->fields, name), -LONG_FORMAT_WIDTH};

    if (!column.field) {
        error_set(err, ERR__BAD_INPUT, "Invalid format specification: there is no field \"%s\"", name);
        return suggest(err, name, fields_list(columns->fields, columns->pool));
    }
    if (rest && !scan_dotted_width(&rest, &column.width, err))
        return false;
    column.suffix = rest;
    layout_add(columns, column);
    return true;
}

bool layout_parse_long(layout *columns, const char *format, GError **err)
{
    char *rest = arena_strdup(columns->pool, format);

    for (char *item; (item = strsep(&rest, ","));) {
        g_strchug(item);
        if (g_ascii_strcasecmp(item, "all") == 0)
            add_all_letters(columns);
        else if (*item && !add_long_item(columns, item, err))
            return false;
    }
    return check_count(columns, err);
}

/* "NAME[%[-]WIDTH]". Cuts item up. */
static bool add_named_item(layout *columns, char *item, GError **err)
{
    const char *name = strsep(&item, "%");
    const struct field *field = field_by_abbreviation(columns->fields, name);

    if (!field) {
        error_set(err, ERR__BAD_INPUT, "Invalid field requested: \"%s\"", name);
        return suggest(err, name, fields_list(columns->fields, columns->pool));
    }

    int64_t width = field->width;

    if (item && !number_parse_i64(item, -LAYOUT_MAX_WIDTH, LAYOUT_MAX_WIDTH, &width, err))
        return error_prefix(err, "width of field %s", field->name);
    layout_add(columns, (struct column){field, (int)width});
    return true;
}

bool layout_parse_names(layout *columns, const char *format, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(format);

    for (guint i = 0; i < items->len && columns->count <= LAYOUT_MAX_COLUMNS; i++) {
        if (g_ascii_strcasecmp(items->pdata[i], "all") == 0)
            layout_add_all(columns);
        else if (!add_named_item(columns, items->pdata[i], err))
            return false;
    }
    return check_count(columns, err);
}
