#include "dbd/catalog/difference.h"

#include <string.h>

#include "common/text/timestamp.h"
#include "dbd/catalog/value.h"

static bool is_worth_saying(const struct record *record, enum attribute attribute)
{
    if (attribute == ATTR_CREATED || attribute == ATTR_REFUNDED)
        return false;
    if (record_change(record) == CHANGE_MODIFIED)
        return record_differs(record, attribute);
    return !attribute_is_key_of(attribute, record->kind) && (record->values[attribute] || attribute == ATTR_SHARES);
}

static const char *wording(arena *pool, enum attribute attribute, const char *value)
{
    if (attribute == ATTR_IS_DEFAULT)
        return value ? "yes" : "no";
    if (attributes[attribute].type == VALUE_TIME && value)
        return arena_adopt(pool, timestamp_format_standard((int64_t)value_number(value)));

    const char *text = value_format(pool, attribute, value ? value : attributes[attribute].unset);
    if (!text)
        return "";
    return *text && !strchr(text, ' ') ? text : arena_printf(pool, "'%s'", text);
}

static const char *describe(arena *pool, const struct record *record, const char *const *values)
{
    g_autoptr(GString) text = g_string_new(NULL);

    EACH_STORED (attribute, record->kind)
        if (is_worth_saying(record, attribute))
            g_string_append_printf(text, " %s=%s", attributes[attribute].name,
                                   wording(pool, attribute, values[attribute]));
    if (record->resets_usage && values == record->values)
        g_string_append(text, " RawUsage=0");
    return text->len ? arena_strdup(pool, text->str + 1) : NULL;
}

const char *difference_old(arena *pool, const struct record *record)
{
    return record->before ? describe(pool, record, record->before) : NULL;
}

const char *difference_new(arena *pool, const struct record *record)
{
    return record->is_deleted ? NULL : describe(pool, record, record->values);
}
