/* Slurm's text styles. Widths count characters, so that none is cut in half. */
#include "cli/print/style.h"

#include <stdlib.h>

#include "common/text/printable.h"

enum overflow {
    OVERFLOW_KEEP,
    OVERFLOW_CUT,
    OVERFLOW_MARK
};

static void insert_run(GString *text, size_t at, char character, size_t count)
{
    const size_t tail = text->len - at;

    g_string_set_size(text, text->len + count);
    memmove(text->str + at + count, text->str + at, tail);
    memset(text->str + at, character, count);
}

/* Pads or cuts what has been appended since start. */
static void fit(GString *text, size_t start, int width, enum overflow overflow)
{
    const long room = labs(width);
    const long length = width ? g_utf8_strlen(text->str + start, -1) : 0;

    if (length < room) {
        insert_run(text, width > 0 ? start : text->len, ' ', (size_t)(room - length));
    } else if (length > room && overflow != OVERFLOW_KEEP) {
        const char *end = g_utf8_offset_to_pointer(text->str + start, room - (overflow == OVERFLOW_MARK));

        g_string_truncate(text, (size_t)(end - text->str));
        if (overflow == OVERFLOW_MARK)
            g_string_append_c(text, '+');
    }
}

static void header_as_row(struct page *page, const struct cell *headers, const struct style *style)
{
    if (!page->options.no_header)
        style->row(page, headers);
}

static void formatted_row(struct page *page, const struct cell *cells)
{
    if (page->columns->prefix)
        g_string_append(page->text, page->columns->prefix);
    for (size_t i = 0; i < page->columns->count; i++) {
        const struct column *column = &page->columns->columns[i];
        const size_t start = page->text->len;

        cell_append(page->text, &cells[i], DURATION_SHORT, page->now);
        fit(page->text, start, column->width, cells[i].kind == CELL_DURATION ? OVERFLOW_KEEP : OVERFLOW_CUT);
        if (column->suffix)
            g_string_append(page->text, column->suffix);
    }
    g_string_append_c(page->text, '\n');
}

static void formatted_begin(struct page *page, const struct cell *headers)
{
    header_as_row(page, headers, &style_formatted);
}

static void ruled_cell(struct page *page, size_t index, const struct cell *cell, enum overflow overflow)
{
    const size_t start = page->text->len;

    cell_append(page->text, cell, DURATION_FULL, page->now);
    fit(page->text, start, page->columns->columns[index].width, overflow);
    g_string_append_c(page->text, ' ');
}

/* Part of a time is still of use, as a date; part of a number would be a wrong number. */
static enum overflow ruled_overflow(enum cell_kind kind)
{
    if (kind == CELL_TEXT || kind == CELL_NONE)
        return OVERFLOW_MARK;
    return kind == CELL_TIME ? OVERFLOW_CUT : OVERFLOW_KEEP;
}

static void ruled_row(struct page *page, const struct cell *cells)
{
    for (size_t i = 0; i < page->columns->count; i++)
        ruled_cell(page, i, &cells[i], ruled_overflow(cells[i].kind));
    g_string_append_c(page->text, '\n');
}

static void ruled_begin(struct page *page, const struct cell *headers)
{
    if (page->options.no_header)
        return;
    for (size_t i = 0; i < page->columns->count; i++)
        ruled_cell(page, i, &headers[i], OVERFLOW_CUT);
    g_string_append_c(page->text, '\n');
    for (size_t i = 0; i < page->columns->count; i++) {
        const size_t width = (size_t)abs(page->columns->columns[i].width);

        insert_run(page->text, page->text->len, '-', width || !headers[i].text ? width : strlen(headers[i].text));
        g_string_append_c(page->text, ' ');
    }
    g_string_append_c(page->text, '\n');
}

static void parsable_row(struct page *page, const struct cell *cells)
{
    for (size_t i = 0; i < page->columns->count; i++) {
        cell_append(page->text, &cells[i], DURATION_FULL, page->now);
        if (i + 1 < page->columns->count || page->options.style == PRINT_PARSABLE)
            g_string_append(page->text, page->options.delimiter ? page->options.delimiter : "|");
    }
    g_string_append_c(page->text, '\n');
}

static void parsable_begin(struct page *page, const struct cell *headers)
{
    header_as_row(page, headers, &style_parsable);
}

static void append_block(struct page *page, const char *text, const char *separator)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

    for (char **line = lines; *line; line++) {
        g_string_append(page->text, separator);
        printable_append(page->text, *line);
    }
}

static void records_row(struct page *page, const struct cell *cells)
{
    const bool one_line = page->options.style == PRINT_ONE_LINERS;
    const char *separator = "";

    for (size_t i = 0; i < page->columns->count; i++) {
        const struct field *field = page->columns->columns[i].field;

        if (field->starts_line && *separator && !one_line)
            separator = "\n   ";
        if (cells[i].kind == CELL_NONE && !cells[i].text)
            continue;
        if (field->is_block) {
            append_block(page, cells[i].text, one_line ? " " : "\n     ");
            continue;
        }
        g_string_append(page->text, separator);
        g_string_append(page->text, field->header ? field->header : field->name);
        g_string_append_c(page->text, '=');
        cell_append(page->text, &cells[i], DURATION_FULL, page->now);
        separator = " ";
    }
    g_string_append(page->text, one_line ? "\n" : "\n\n");
}

const struct style style_formatted = {formatted_begin, formatted_row};
const struct style style_ruled = {ruled_begin, ruled_row};
const struct style style_parsable = {parsable_begin, parsable_row};
const struct style style_records = {.row = records_row};
