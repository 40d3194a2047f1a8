/* Comma-separated values, as RFC 4180 quotes them. A spreadsheet would run text that begins like a formula, so such
 * text gets an apostrophe in front; numbers stay numbers. */
#include "cli/print/style.h"

#include <string.h>

static void append_value(struct page *page, const struct cell *cell)
{
    g_autoptr(GString) value = g_string_new(NULL);

    cell_append(value, cell, DURATION_FULL, page->now);
    const char first = value->str[strspn(value->str, " ")];
    if (cell->kind == CELL_TEXT && first && strchr("=+-@", first))
        g_string_prepend_c(value, '\'');
    if (!strpbrk(value->str, ",;\"")) {
        g_string_append(page->text, value->str);
        return;
    }
    g_string_replace(value, "\"", "\"\"", 0);
    g_string_append_printf(page->text, "\"%s\"", value->str);
}

static void append_row(struct page *page, const struct cell *cells)
{
    for (size_t i = 0; i < page->columns->count; i++) {
        append_value(page, &cells[i]);
        g_string_append_c(page->text, i + 1 < page->columns->count ? ',' : '\n');
    }
}

static void append_header(struct page *page, const struct cell *headers)
{
    if (!page->options.no_header)
        append_row(page, headers);
}

const struct style style_csv = {append_header, append_row};
