#include "common/client/table/json.h"

#include <math.h>
#include <time.h>

#include "common/base/each.h"
#include "common/base/version.h"
#include "common/text/list.h"

/* Clients tell by these which shapes to expect, and some read nothing without a data_parser. */
static const char opening[] =
    "{\n  \"meta\": {\"plugin\": {\"type\": \"openapi/v0.0.38\", \"name\": \"Skerry " SKERRY_VERSION "\"},"
    " \"plugins\": {\"data_parser\": \"skerry\"},"
    " \"Slurm\": {\"version\": {\"major\": 22, \"minor\": 5, \"micro\": 8}, \"release\": \"" SLURM_RELEASE "\"}},"
    "\n  \"errors\": []";

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string_nocheck(valid) : json_null();
}

static int append_chunk(const char *chunk, size_t size, void *text)
{
    g_string_append_len(text, chunk, (gssize)size);
    return 0;
}

void json_append(GString *text, const json_t *value)
{
    json_dump_callback(value, append_chunk, text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

struct cell cell_json(json_t *value, arena *pool)
{
    GString *text = g_string_new(NULL);

    json_append(text, value);
    json_decref(value);
    return (struct cell){CELL_JSON, .text = arena_adopt(pool, g_string_free(text, false))};
}

struct cell cell_json_list(const char *list, arena *pool)
{
    g_autoptr(GPtrArray) items = list_split(list);
    json_t *array = json_array();

    EACH_ITEM (const char, item, items)
        json_array_append_new(array, json_text(item));
    return cell_json(array, pool);
}

struct cell cell_json_resources(struct tres_list resources, arena *pool)
{
    json_t *object = json_object();

    for (size_t i = 0; i < resources.count; i++)
        json_object_set_new(object, resources.items[i]->name, json_integer((json_int_t)resources.items[i]->count));
    return cell_json(object, pool);
}

/* The last of several capitals begins a word, as in "TRESMins", but for "CPUs" and "WCKey". */
static bool begins_word(const char *name, const char *at)
{
    if (at == name || !g_ascii_isupper(*at) || (at >= name + 2 && g_str_has_prefix(at - 2, "WCKey")))
        return false;
    return g_ascii_islower(at[-1]) ||
           (g_ascii_isupper(at[-1]) && g_ascii_islower(at[1]) && (at[1] != 's' || g_ascii_islower(at[2])));
}

const char *json_key_of(const struct field *field, arena *pool)
{
    if (field->json_key)
        return field->json_key;

    GString *key = g_string_new(NULL);

    for (const char *at = field->name; *at; at++) {
        if (begins_word(field->name, at))
            g_string_append_c(key, '_');
        g_string_append_c(key, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_');
    }
    return arena_adopt(pool, g_string_free(key, false));
}

json_t *json_of_cell(const struct field *field, const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_NONE:
        return field->json_unset ? json_loads(field->json_unset, JSON_DECODE_ANY, NULL) : json_null();
    case CELL_JSON:
        return json_loads(cell->text, 0, NULL);
    case CELL_TEXT:
        return json_text(cell->text);
    case CELL_DECIMAL:
        return isfinite(cell->decimal) ? json_real(cell->decimal) : json_null();
    case CELL_FLAG:
        return json_boolean(cell->number);
    default:
        return cell->number == CELL_NO_LIMIT ? json_null()
                                             : json_integer(cell->number / (field->unit == STORED_MINUTES ? 60 : 1));
    }
}

json_t *json_of_row(const layout *columns, const void *row, const void *context)
{
    g_autoptr(arena) pool = arena_new();
    const struct field_scope scope = {pool, time(NULL), context, .json = true};
    json_t *object = json_object();

    for (size_t i = 0; i < columns->count; i++) {
        const struct field *field = columns->columns[i].field;
        const struct cell cell = field_read(&(struct field_reader){field}, row, scope);

        json_object_set_new(object, json_key_of(field, pool), json_of_cell(field, &cell));
    }
    return object;
}

void json_open_document(GString *text, json_t *members)
{
    const char *key;
    json_t *value;

    g_string_append(text, opening);
    json_object_foreach (members, key, value) {
        g_string_append_printf(text, ",\n  \"%s\": ", key);
        json_append(text, value);
    }
    json_decref(members);
}
