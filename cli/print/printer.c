/* Reads each row's cells, has a style word them, and writes the pages. */
#include "cli/print/printer.h"

#include <errno.h>
#include <time.h>

#include "cli/print/style.h"

enum {
    PAGE_BYTES = 64 << 10
};

static const struct style *const styles[] = {
    [PRINT_RULED] = &style_ruled,         [PRINT_PARSABLE] = &style_parsable, [PRINT_PARSABLE2] = &style_parsable,
    [PRINT_FORMATTED] = &style_formatted, [PRINT_RECORDS] = &style_records,   [PRINT_ONE_LINERS] = &style_records,
    [PRINT_JSON] = &style_json,           [PRINT_CSV] = &style_csv,
};

struct printer {
    struct page page;
    const struct style *style;
    struct field_reader *readers;
    struct cell *cells;
    arena *pool; /* what getters made for this page */
    int write_error;
};

printer *printer_new(const layout *columns, struct print_options options)
{
    printer *out = g_new(printer, 1);

    options.stream = options.stream ? options.stream : stdout;
    *out = (printer){
        .page = {.text = g_string_new(NULL), .columns = columns, .options = options, .now = time(NULL)},
        .style = styles[options.style],
        .readers = g_new0(struct field_reader, columns->count),
        .cells = g_new(struct cell, columns->count),
        .pool = arena_new(),
    };
    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = &columns->columns[i];
        const char *header = column->header ? column->header : column->field->header;

        out->readers[i].field = column->field;
        out->cells[i] = cell_text(header ? header : column->field->name);
    }
    if (out->style->begin)
        out->style->begin(&out->page, out->cells);
    return out;
}

void printer_free(printer *out)
{
    if (!out)
        return;
    g_string_free(out->page.text, true);
    g_free(out->readers);
    g_free(out->cells);
    arena_free(out->pool);
    g_free(out);
}

static void write_page(printer *out)
{
    GString *text = out->page.text;
    FILE *stream = out->page.options.stream;

    if (fwrite(text->str, 1, text->len, stream) != text->len || fflush(stream) != 0)
        out->write_error = errno;
    g_string_truncate(text, 0);
    arena_free(out->pool);
    out->pool = arena_new();
}

void printer_row(printer *out, const void *row)
{
    struct page *page = &out->page;
    struct field_scope scope = {out->pool, page->now, page->options.context, .json = out->style == &style_json};

    for (size_t i = 0; i < page->columns->count; i++) {
        scope.width = page->columns->columns[i].width;
        out->cells[i] = field_read(&out->readers[i], row, scope);
    }
    out->style->row(page, out->cells);
    page->rows++;
    if (page->text->len >= PAGE_BYTES)
        write_page(out);
}

bool printer_finish(printer *out, GError **err)
{
    if (out->style->end)
        out->style->end(&out->page);
    write_page(out);
    errno = out->write_error;
    return !errno || error_set_errno(err, "could not write the output");
}

bool printer_print(const layout *columns, struct print_options options, const GPtrArray *rows, GError **err)
{
    g_autoptr(printer) out = printer_new(columns, options);

    for (guint i = 0; i < rows->len; i++)
        printer_row(out, rows->pdata[i]);
    return printer_finish(out, err);
}

bool printer_print_tables(const struct printed_table *tables, bool json, GError **err)
{
    for (const struct printed_table *table = tables; table->fields; table++) {
        g_autoptr(layout) columns = layout_new(table->fields);
        const struct print_options options = {json ? PRINT_JSON : PRINT_RULED, .json_key = table->json_key,
                                              .follows_table = table > tables, .precedes_table = table[1].fields};

        if (!json && table->rows->len == 0)
            continue;
        if (!json && table > tables)
            putchar('\n');
        layout_add_all(columns);
        if (!printer_print(columns, options, table->rows, err))
            return false;
    }
    return true;
}

void fields_print_names(const struct field *fields)
{
    g_autoptr(arena) pool = arena_new();
    g_auto(GStrv) names = g_strsplit(fields_list(fields, pool), ",", -1);

    for (size_t i = 0; names[i]; i++)
        printf("%-19s%s", names[i], i % 4 == 3 || !names[i + 1] ? "\n" : " ");
}

void json_print_opening(json_t *members)
{
    g_autoptr(GString) text = g_string_new(NULL);

    json_open_document(text, members);
    fputs(text->str, stdout);
}

void json_print_document(const char *key, json_t *value)
{
    json_print_opening(json_pack("{so}", key, value));
    fputs("\n}\n", stdout);
}
