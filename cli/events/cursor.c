#include "cli/events/cursor.h"

#include <inttypes.h>

#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/number.h"

struct place *cursor_place(GPtrArray *places, const char *cluster, arena *pool)
{
    EACH_ITEM (struct place, place, places)
        if (g_str_equal(place->cluster, cluster))
            return place;
    struct place *added = ARENA_NEW(pool, struct place, 1);
    *added = (struct place){arena_strdup(pool, cluster), POSITION__INIT};
    g_ptr_array_add(places, added);
    return added;
}

static bool parse_position(const char *text, Position *position)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 0);
    return g_strv_length(parts) == 2 &&
           g_ascii_string_to_unsigned(parts[0], 16, 1, UINT64_MAX, &position->incarnation, NULL) &&
           g_ascii_string_to_unsigned(parts[1], 16, 0, UINT64_MAX, &position->number, NULL);
}

static bool parse_place(const char *text, GPtrArray *places, arena *pool)
{
    const char *mark = strpbrk(text, ":@");
    if (!mark || mark == text)
        return false;
    g_autofree char *cluster = g_strndup(text, mark - text);
    struct place *place = cursor_place(places, cluster, pool);
    return *mark == ':' ? parse_position(mark + 1, &place->position)
                        : number_parse_i64(mark + 1, 0, INT64_MAX, &place->since, NULL);
}

bool cursor_parse(const char *text, GPtrArray *places, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(text);
    bool is_sound = items->len > 0;
    EACH_ITEM (const char, item, items)
        is_sound = is_sound && parse_place(item, places, pool);
    return is_sound || error_set(err, ERR__BAD_INPUT, "\"%s\" is not a cursor that an event has carried", text);
}

char *cursor_format(const GPtrArray *places)
{
    GString *text = g_string_new(NULL);
    EACH_ITEM (const struct place, place, places) {
        g_string_append_printf(text, "%s%s", text->len ? "," : "", place->cluster);
        if (place->position.incarnation)
            g_string_append_printf(text, ":%" PRIx64 ".%" PRIx64, place->position.incarnation, place->position.number);
        else
            g_string_append_printf(text, "@%" PRId64, place->since);
    }
    return g_string_free(text, false);
}
