/* JSON, a row at a time. */
#include "cli/print/style.h"

#include "common/client/table/json.h"

/* A key that an earlier column has is left out. */
static void begin_document(struct page *page, const struct cell *headers G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    arena *pool = page->columns->pool;

    page->keys = ARENA_NEW(pool, const char *, page->columns->count);
    for (size_t i = 0; i < page->columns->count; i++) {
        const char *key = json_key_of(page->columns->columns[i].field, pool);

        if (g_hash_table_add(taken, (void *)key))
            page->keys[i] = arena_printf(pool, "%s\"%s\": ", i ? ", " : "", key);
    }
    if (!page->options.follows_table)
        json_open_document(page->text, NULL);
    g_string_append_printf(page->text, ",\n  \"%s\": [", page->options.json_key);
}

static bool needs_no_escapes(const char *text)
{
    while (g_ascii_isprint(*text) && *text != '"' && *text != '\\')
        text++;
    return *text == '\0';
}

/* The commonest values are written as they stand, since a long queue has millions of them. */
static void append_value(GString *text, const struct field *field, const struct cell *cell)
{
    if (cell->kind == CELL_NONE) {
        g_string_append(text, field->json_unset ? field->json_unset : "null");
    } else if (cell->kind == CELL_JSON) {
        g_string_append(text, cell->text);
    } else if (cell->kind == CELL_TEXT && needs_no_escapes(cell->text)) {
        g_string_append_c(g_string_append(g_string_append_c(text, '"'), cell->text), '"');
    } else if ((cell->kind == CELL_NUMBER || cell->kind == CELL_TIME) && cell->number != CELL_NO_LIMIT) {
        cell_append(text, &(struct cell){CELL_NUMBER, .number = cell->number}, DURATION_FULL, 0);
    } else {
        json_auto_t *value = json_of_cell(field, cell);

        json_append(text, value);
    }
}

static void append_object(struct page *page, const struct cell *cells)
{
    g_string_append(page->text, page->rows ? ",\n    {" : "\n    {");
    for (size_t i = 0; i < page->columns->count; i++) {
        if (page->keys[i])
            append_value(g_string_append(page->text, page->keys[i]), page->columns->columns[i].field, &cells[i]);
    }
    g_string_append_c(page->text, '}');
}

static void end_document(struct page *page)
{
    g_string_append(page->text, page->rows ? "\n  ]" : "]");
    g_string_append(page->text, page->options.precedes_table ? "" : "\n}\n");
}

const struct style style_json = {begin_document, append_object, end_document};
