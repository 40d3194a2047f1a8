/* Finding fields by name, and reading their cells. */
#include "common/client/table/field.h"

#include "common/text/list.h"

enum {
    STORED_PLACES = 2
};

const struct field *field_by_letter(const struct field *fields, char letter)
{
    for (const struct field *field = fields; letter && field->name; field++) {
        if (field->letter == letter)
            return field;
    }
    return NULL;
}

const struct field *field_by_name(const struct field *fields, const char *name)
{
    for (const struct field *field = fields; field->name; field++) {
        if (field->place == FIELD_IN_JSON)
            continue;
        if (g_ascii_strcasecmp(field->name, name) == 0 || list_contains_any_case(field->aliases, name))
            return field;
    }
    return NULL;
}

static bool is_abbreviated_by(const struct field *field, const char *name)
{
    const size_t length = strlen(name);
    g_autoptr(GPtrArray) names = list_split(field->aliases);

    g_ptr_array_add(names, g_strdup(field->name));
    for (guint i = 0; i < names->len; i++) {
        if (length >= MAX(field->shortest, 1) && g_ascii_strncasecmp(names->pdata[i], name, length) == 0)
            return true;
    }
    return false;
}

const struct field *field_by_abbreviation(const struct field *fields, const char *name)
{
    const struct field *found = field_by_name(fields, name);

    for (const struct field *field = fields; !found && field->name; field++) {
        if (field->place != FIELD_IN_JSON && is_abbreviated_by(field, name))
            found = field;
    }
    return found;
}

const char *fields_list(const struct field *fields, arena *pool)
{
    GString *list = g_string_new(NULL);

    for (const struct field *field = fields; field->name; field++) {
        if (field->place != FIELD_IN_JSON)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", field->name);
    }
    return arena_adopt(pool, g_string_free(list, false));
}

static void find_path(struct field_reader *reader, const ProtobufCMessageDescriptor *type)
{
    g_auto(GStrv) names = g_strsplit(reader->field->source, ".", G_N_ELEMENTS(reader->path));

    for (size_t i = 0; names[i]; i++) {
        reader->path[i] = protobuf_c_message_descriptor_get_field_by_name(type, names[i]);
        g_assert(reader->path[i] && reader->path[i]->label != PROTOBUF_C_LABEL_REPEATED);
        type = reader->path[i]->descriptor;
    }
}

static struct cell number_in(enum stored_unit unit, int64_t number)
{
    switch (unit) {
    case STORED_LIMIT:
        return cell_limit((uint32_t)number);
    case STORED_TIME:
        return cell_time(number);
    case STORED_SECONDS:
        return cell_seconds(number);
    case STORED_MINUTES:
        return cell_minutes((uint32_t)number);
    case STORED_MEGABYTES:
        return cell_megabytes((uint64_t)number);
    default:
        return cell_number(number);
    }
}

static struct cell read_member(const void *message, const ProtobufCFieldDescriptor *member, enum stored_unit unit)
{
    const void *value = G_STRUCT_MEMBER_P(message, member->offset);

    if (member->type == PROTOBUF_C_TYPE_STRING)
        return cell_text(*(const char *const *)value);
    if (member->label == PROTOBUF_C_LABEL_OPTIONAL &&
        !G_STRUCT_MEMBER(const protobuf_c_boolean, message, member->quantifier_offset))
        return cell_none();

    switch (member->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return cell_flag(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return cell_decimal(*(const double *)value, STORED_PLACES);
    case PROTOBUF_C_TYPE_UINT32:
        return number_in(unit, *(const uint32_t *)value);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
        return number_in(unit, *(const int64_t *)value);
    default:
        return number_in(unit, *(const int32_t *)value);
    }
}

static struct cell read_stored(struct field_reader *reader, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor **step = reader->path;

    if (!reader->field->source)
        return cell_none();
    if (!*step)
        find_path(reader, message->descriptor);
    for (; message && (*step)->type == PROTOBUF_C_TYPE_MESSAGE; step++)
        message = G_STRUCT_MEMBER(const ProtobufCMessage *, message, (*step)->offset);
    return message ? read_member(message, *step, reader->field->unit) : cell_none();
}

struct cell field_stored(const void *message, const char *path, enum stored_unit unit)
{
    return read_stored(&(struct field_reader){&(struct field){.source = path, .unit = unit}}, message);
}

struct cell field_read(struct field_reader *reader, const void *row, struct field_scope scope)
{
    const struct field *field = reader->field;

    scope.field = field;
    const struct cell cell = field->get ? field->get(row, &scope) : read_stored(reader, row);

    return cell.kind == CELL_NONE && !cell.text ? cell_worded(cell, field->unset) : cell;
}
