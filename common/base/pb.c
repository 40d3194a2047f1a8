#include "common/base/pb.h"

#include <string.h>

void *pb_new(arena *pool, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(pool, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

GBytes *pb_pack(const void *message)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

ProtobufCBinaryData pb_pack_in(arena *pool, const void *message)
{
    uint8_t *data = arena_alloc(pool, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){.len = protobuf_c_message_pack(message, data), .data = data};
}

static void *allocate(void *pool, size_t size)
{
    return arena_alloc(pool, size);
}

static void keep(void *pool G_GNUC_UNUSED, void *memory G_GNUC_UNUSED)
{
}

void *pb_unpack_lenient(arena *pool, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData packed, GError **err)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = pool};
    void *message = protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
    if (!message)
        error_set(err, ERR__BAD_INPUT, "malformed %s message", type->name);
    return message;
}

void *pb_unpack(arena *pool, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData packed, GError **err)
{
    void *message = pb_unpack_lenient(pool, type, packed, err);
    return message && pb_check_known(message, err) ? message : NULL;
}

void *pb_read_file(arena *pool, const ProtobufCMessageDescriptor *type, const char *path, GError **err)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, err))
        return NULL;
    return pb_unpack(pool, type, (ProtobufCBinaryData){size, (uint8_t *)bytes}, err);
}

static bool take_varint(ProtobufCBinaryData *packed, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; packed->len > 0 && shift < 32; shift += 7) {
        const uint32_t byte = *packed->data++;
        packed->len--;
        *number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

const ProtobufCFieldDescriptor *pb_take_string(ProtobufCBinaryData *packed, const ProtobufCMessageDescriptor *type,
                                               ProtobufCBinaryData *text)
{
    ProtobufCBinaryData rest = *packed;
    uint32_t key, length;
    if (!take_varint(&rest, &key) || (key & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
        !take_varint(&rest, &length) || length > rest.len)
        return NULL;
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, key >> 3);
    if (!field || field->type != PROTOBUF_C_TYPE_STRING)
        return NULL;
    *text = (ProtobufCBinaryData){length, rest.data};
    *packed = (ProtobufCBinaryData){rest.len - length, rest.data + length};
    return field;
}

void *pb_copy(arena *pool, const void *message)
{
    if (!message)
        return NULL;
    g_autoptr(GBytes) packed = pb_pack(message);
    return pb_unpack_lenient(pool, ((const ProtobufCMessage *)message)->descriptor, pb_bytes(packed), NULL);
}

static bool is_pointer(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE;
}

static size_t item_size(const ProtobufCFieldDescriptor *field)
{
    if (is_pointer(field))
        return sizeof(void *);
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static size_t value_size(const ProtobufCFieldDescriptor *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED ? sizeof(void *) : item_size(field);
}

static size_t size_behind(const ProtobufCFieldDescriptor *field, const void *item)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return arena_rounded(((const ProtobufCBinaryData *)item)->len);
    const void *target = is_pointer(field) ? *(const void *const *)item : NULL;
    if (!target)
        return 0;
    return field->type == PROTOBUF_C_TYPE_STRING ? arena_rounded(strlen(target) + 1) : pb_copy_size(target);
}

/* A field's values, as an array of count items: none if it is unset. */
static const void *values_of(const void *message, const ProtobufCFieldDescriptor *field, size_t *count)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        return G_STRUCT_MEMBER(const void *, message, field->offset);
    }
    *count = pb_is_set(message, field);
    return (const char *)message + field->offset;
}

size_t pb_copy_size(const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    size_t size = arena_rounded(type->sizeof_message);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        size_t count;
        const char *items = values_of(message, field, &count);
        if (count > 0 && field->label == PROTOBUF_C_LABEL_REPEATED)
            size += arena_rounded(count * item_size(field));
        for (size_t i = 0; i < count; i++)
            size += size_behind(field, items + i * item_size(field));
    }
    return size;
}

static bool check_known_messages(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, GError **err)
{
    size_t count;
    const void *const *parts = values_of(message, field, &count);
    for (size_t i = 0; i < count; i++)
        if (!pb_check_known(parts[i], err))
            return false;
    return true;
}

static bool check_known_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, GError **err)
{
    size_t count;
    const int *values = values_of(message, field, &count);
    for (size_t i = 0; i < count; i++)
        if (!protobuf_c_enum_descriptor_get_value(field->descriptor, values[i]))
            return error_set(err, ERR__INCOMPATIBLE, "release %s does not know value %d in field %u (%s) of %s",
                             SKERRY_VERSION, values[i], field->id, field->name, message->descriptor->name);
    return true;
}

bool pb_check_known(const void *message, GError **err)
{
    const ProtobufCMessage *base = message;
    const ProtobufCMessageDescriptor *type = base->descriptor;
    if (base->n_unknown_fields > 0)
        return error_set(err, ERR__INCOMPATIBLE, "release %s does not know field %u of %s", SKERRY_VERSION,
                         base->unknown_fields[0].tag, type->name);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++)
        if ((field->type == PROTOBUF_C_TYPE_MESSAGE && !check_known_messages(base, field, err)) ||
            (field->type == PROTOBUF_C_TYPE_ENUM && !check_known_values(base, field, err)))
            return false;
    return true;
}

void pb_drop_unknown(void *message)
{
    ProtobufCMessage *base = message;
    const ProtobufCMessageDescriptor *type = base->descriptor;
    base->n_unknown_fields = 0;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        size_t count = 0;
        void *const *parts = field->type == PROTOBUF_C_TYPE_MESSAGE ? values_of(message, field, &count) : NULL;
        for (size_t i = 0; i < count; i++)
            pb_drop_unknown(parts[i]);
    }
}

/* The size of the count or has_ flag that goes with a field, if it has one. */
static size_t quantifier_size(const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return sizeof(size_t);
    return field->quantifier_offset ? sizeof(protobuf_c_boolean) : 0;
}

bool pb_is_set(const void *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) > 0;
    if (is_pointer(field))
        return G_STRUCT_MEMBER(void *, message, field->offset) != NULL;
    return !field->quantifier_offset || G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset);
}

void pb_copy_field(void *target, const void *source, const ProtobufCFieldDescriptor *field)
{
    memcpy((char *)target + field->offset, (const char *)source + field->offset, value_size(field));
    memcpy((char *)target + field->quantifier_offset, (const char *)source + field->quantifier_offset,
           quantifier_size(field));
}

void pb_overlay(void *target, const void *changes)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)changes)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++)
        if (pb_is_set(changes, field))
            pb_copy_field(target, changes, field);
}

static bool is_kept(const ProtobufCFieldDescriptor *field, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == field->id)
            return true;
    return field->label == PROTOBUF_C_LABEL_REQUIRED;
}

void pb_project(void *message, const uint32_t *numbers, size_t count)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (!pb_is_set(message, field) || is_kept(field, numbers, count))
            continue;
        memset((char *)message + field->offset, 0, value_size(field));
        memset((char *)message + field->quantifier_offset, 0, quantifier_size(field));
    }
}

const ProtobufCMessageDescriptor *pb_narrow(arena *pool, const ProtobufCMessageDescriptor *type,
                                            const uint32_t *numbers, size_t count)
{
    ProtobufCMessageDescriptor *narrow = arena_copy(pool, type, sizeof *type);
    ProtobufCFieldDescriptor *kept = ARENA_NEW(pool, ProtobufCFieldDescriptor, type->n_fields);
    narrow->fields = kept;
    narrow->n_fields = 0;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++)
        if (is_kept(field, numbers, count))
            kept[narrow->n_fields++] = *field;
    return narrow;
}

ProtobufCBinaryData pb_bytes(GBytes *bytes)
{
    return (ProtobufCBinaryData){.len = g_bytes_get_size(bytes), .data = (uint8_t *)g_bytes_get_data(bytes, NULL)};
}
