#include "dbd/admin/listing.h"

#include <inttypes.h>
#include <string.h>

#include "common/text/abbreviation.h"
#include "common/text/list.h"
#include "common/text/number.h"
#include "common/text/suggestion.h"

enum {
    MAX_COLUMNS = 200,
    MAX_WIDTH = 10000,
    PAGE_BYTES = 2 << 20,
    TREE_WIDTH = -20,
};

static const ListingColumn__Type column_types[] = {
    [VALUE_NAMES] = LISTING_COLUMN__TYPE__LIST,       [VALUE_LABELS] = LISTING_COLUMN__TYPE__LIST,
    [VALUE_QOS_LIST] = LISTING_COLUMN__TYPE__LIST,    [VALUE_CHOICES] = LISTING_COLUMN__TYPE__LIST,
    [VALUE_COUNT] = LISTING_COLUMN__TYPE__COUNT,      [VALUE_SHARES] = LISTING_COLUMN__TYPE__COUNT,
    [VALUE_MINUTES] = LISTING_COLUMN__TYPE__MINUTES,  [VALUE_SECONDS] = LISTING_COLUMN__TYPE__SECONDS,
    [VALUE_DURATION] = LISTING_COLUMN__TYPE__SECONDS, [VALUE_DECIMAL] = LISTING_COLUMN__TYPE__DECIMAL,
    [VALUE_TRES] = LISTING_COLUMN__TYPE__RESOURCES,   [VALUE_TIME] = LISTING_COLUMN__TYPE__TIME,
    [VALUE_HOURS] = LISTING_COLUMN__TYPE__DECIMAL,    [VALUE_SITE_LEVELS] = LISTING_COLUMN__TYPE__LIST,
};

static bool is_named(const struct entity *entity)
{
    return entity->kind < KIND_COUNT && kinds[entity->kind].name != ATTR_NONE;
}

static const char *default_format(const admin_command *command)
{
    const struct entity *entity = command->entity;
    const unsigned flags = command->flags;
    const char *base = entity->format;

    if (flags & FLAG_WITHOUT_LIMITS && entity->kind == KIND_ASSOCIATION)
        base = "Cluster,Account,User,Partition";
    if (flags & FLAG_WITHOUT_LIMITS && entity->kind == KIND_CLUSTER)
        base = "Cluster,ControlHost,ControlPort,RPC";
    return arena_printf(command->pool, "%s,%s,%s,%s,%s", base,
                        flags & FLAG_WITH_ASSOCIATIONS && entity->with_assoc ? entity->with_assoc : "",
                        flags & FLAG_WITH_COORDINATORS ? "Coordinators" : "",
                        flags & FLAG_WITH_FEDERATION ? "Federation,ID,Features,FedState" : "",
                        entity->kind == KIND_USER && !people_have_same_names(command->request->names.people) ? "Logins"
                                                                                                             : "");
}

/* "Account%-20". A field of another entity is blank, as in Slurm. */
static bool add_column(struct listing *out, char *item, GError **err)
{
    const char *name = strsep(&item, "%");
    const struct attribute_row *row = command_attribute(out->command->entity, name);
    ListingColumn *column = PB_NEW(out->request->pool, listing_column);

    if (!row)
        row = attribute_find(name, ALL_KINDS);
    if (!row) {
        error_set(err, ERR__BAD_INPUT, "Unknown field '%s'", name);
        return suggest(err, name, attribute_names(out->command->entity->kinds, out->request->pool));
    }

    int64_t width = out->command->flags & FLAG_TREE && row == &attributes[ATTR_ACCOUNT] ? TREE_WIDTH : row->width;
    if (item && !number_parse_i64(item, -MAX_WIDTH, MAX_WIDTH, &width, err))
        return error_prefix(err, "bad width of %s", row->name);
    column->heading = row->heading ? row->heading : row->name;
    column->width = (int32_t)width;
    column->name =
        row == &attributes[out->command->entity->name] && is_named(out->command->entity) ? "Name" : row->name;
    PB_SET(column, type,
           row->resource ? LISTING_COLUMN__TYPE__COUNT : column_types[attributes[attribute_of(row)].type]);
    out->columns[out->page->n_columns] = row;
    PB_ADD(out->request->pool, out->page, columns, column);
    return true;
}

bool listing_open(struct listing *out, struct request *request, const admin_command *command, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(command->format ? command->format : default_format(command));
    g_autofree char *cursor = g_strndup((const char *)request->cursor.data, request->cursor.len);

    if (items->len == 0 || items->len > MAX_COLUMNS)
        return error_set(err, ERR__BAD_INPUT, "a format has from 1 to %d fields, not %u", MAX_COLUMNS, items->len);
    *out = (struct listing){request, command, PB_NEW(request->pool, listing_page),
                            ARENA_NEW(request->pool, const struct attribute_row *, items->len),
                            .start = value_number(cursor)};
    out->page->entity = keyword_name(command->entity->names, request->pool);
    request->reply = out->page;
    EACH_ITEM (char, item, items)
        if (!add_column(out, item, err))
            return false;
    return true;
}

static const char *cell_of(const struct listing *out, const struct attribute_row *column, const char *const *cells)
{
    const enum attribute attribute = attribute_of(column);
    const struct naming *names = &out->request->names;
    arena *pool = out->request->pool;

    if (attribute_names_people(attribute, out->command->entity->kind))
        return naming_show_list(names, cells[attribute]);
    if (attribute == ATTR_WHERE)
        return g_strcmp0(cells[attribute], cells[ATTR_USER]) == 0 ? naming_show(names, cells[attribute])
                                                                  : naming_show_text(names, cells[attribute]);
    if (!column->resource)
        return value_format(pool, attribute, cells[attribute]);

    const Tres *amount = tres_find(value_resources(pool, cells[attribute]), column->resource);
    return amount ? arena_printf(pool, "%" PRIu64, amount->count) : NULL;
}

bool listing_add(struct listing *out, uint64_t position, const char *const *cells)
{
    struct request *request = out->request;

    if (out->bytes >= PAGE_BYTES && request->next_cursor.len == 0) {
        char *cursor = arena_printf(request->pool, "%" PRIu64, position);

        request->next_cursor = (ProtobufCBinaryData){strlen(cursor), (uint8_t *)cursor};
    }
    if (request->next_cursor.len > 0)
        return false;
    for (size_t i = 0; position >= out->start && i < out->page->n_columns; i++) {
        const char *cell = cell_of(out, out->columns[i], cells);

        PB_ADD(request->pool, out->page, cells, arena_strdup(request->pool, cell ? cell : ""));
        out->bytes += 2 + (cell ? strlen(cell) : 0);
    }
    return true;
}
