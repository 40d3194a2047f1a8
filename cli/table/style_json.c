/* JSON, a row at a time. Cells keep their types: times and durations are seconds, sizes are megabytes, and a cell
 * that is none or has no limit is null. */
#include "cli/table/style.h"

#include <jansson.h>
#include <math.h>

/* "JobID" becomes "job_id". The caller frees it. */
static char *snake_case(const char *name)
{
    GString *key = g_string_new(NULL);

    for (const char *at = name; *at; at++) {
        if (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
            g_string_append_c(key, '_');
        g_string_append_c(key, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_');
    }
    return g_string_free(key, false);
}

static json_t *value_of(const struct cell *cell)
{
    g_autofree char *text = NULL;

    switch (cell->kind) {
    case CELL_NONE:
        return json_null();
    case CELL_TEXT:
        text = g_utf8_make_valid(cell->text, -1);
        return json_string(text);
    case CELL_DECIMAL:
        return isfinite(cell->decimal) ? json_real(cell->decimal) : json_null();
    case CELL_FLAG:
        return json_boolean(cell->number);
    default:
        return cell->number == CELL_NO_LIMIT ? json_null() : json_integer(cell->number);
    }
}

static int append_chunk(const char *chunk, size_t size, void *text)
{
    g_string_append_len(text, chunk, (gssize)size);
    return 0;
}

static void begin_document(struct page *page, const struct cell *headers G_GNUC_UNUSED)
{
    g_string_append_printf(page->text, "%s,\n  \"%s\": [", page->options.follows_table ? "" : "{\n  \"errors\": []",
                           page->options.json_key);
}

static void append_object(struct page *page, const struct cell *cells)
{
    json_auto_t *object = json_object();

    for (size_t i = 0; i < page->columns->count; i++) {
        const struct field *field = page->columns->columns[i].field;
        g_autofree char *key = field->json_key ? g_strdup(field->json_key) : snake_case(field->name);

        json_object_set_new(object, key, value_of(&cells[i]));
    }
    g_string_append(page->text, page->rows ? ",\n    " : "\n    ");
    json_dump_callback(object, append_chunk, page->text, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

static void end_document(struct page *page)
{
    g_string_append(page->text, page->rows ? "\n  ]" : "]");
    g_string_append(page->text, page->options.precedes_table ? "" : "\n}\n");
}

const struct style style_json = {begin_document, append_object, end_document};
