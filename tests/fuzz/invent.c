#include "tests/fuzz/invent.h"

#include <string.h>

enum {
    SMALL_NUMBERS = 12,
    MAX_TEXT_BYTES = 24,
};

static const uint64_t edges[] = {60, 1000, 65536, 1800000100, INT32_MAX, UINT32_MAX, INT64_MAX, 1ULL << 63, UINT64_MAX};

size_t invent_choice(struct inventor *source, size_t count)
{
    if (source->bytes.len == 0)
        return 0;
    source->bytes.len--;
    return *source->bytes.data++ % count;
}

static uint64_t invent_number(struct inventor *source)
{
    size_t choice = invent_choice(source, SMALL_NUMBERS + G_N_ELEMENTS(edges));
    return choice < SMALL_NUMBERS ? choice : edges[choice - SMALL_NUMBERS];
}

static char *invent_text(struct inventor *source)
{
    size_t choice = invent_choice(source, source->word_count + MAX_TEXT_BYTES);
    if (choice < source->word_count)
        return arena_strdup(source->pool, source->words[choice]);
    char *text = arena_alloc(source->pool, MAX_TEXT_BYTES);
    for (size_t i = 0; i < choice - source->word_count; i++)
        text[i] = (char)invent_choice(source, UINT8_MAX + 1);
    return text;
}

/* Now and then a number that the enumeration lacks, as a newer release might send. */
static int invent_constant(struct inventor *source, const ProtobufCEnumDescriptor *type)
{
    size_t choice = invent_choice(source, type->n_values + 1);
    return choice < type->n_values ? type->values[choice].value : (int)invent_number(source);
}

#define AS_BYTES(source, type, value) \
    ((ProtobufCBinaryData){sizeof(type), arena_copy((source)->pool, (type[]){value}, sizeof(type))})

/* As it is laid out in a message. */
static ProtobufCBinaryData invent_value(struct inventor *source, const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return AS_BYTES(source, void *, invent_message(source, field->descriptor));
    case PROTOBUF_C_TYPE_STRING:
        return AS_BYTES(source, char *, invent_text(source));
    case PROTOBUF_C_TYPE_BYTES: {
        char *text = invent_text(source);
        return AS_BYTES(source, ProtobufCBinaryData, ((ProtobufCBinaryData){strlen(text), (uint8_t *)text}));
    }
    case PROTOBUF_C_TYPE_ENUM:
        return AS_BYTES(source, int, invent_constant(source, field->descriptor));
    case PROTOBUF_C_TYPE_DOUBLE:
        return AS_BYTES(source, double, (double)invent_number(source));
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return AS_BYTES(source, uint64_t, invent_number(source));
    default:
        return AS_BYTES(source, uint32_t, (uint32_t)invent_number(source));
    }
}

static void invent_field(struct inventor *source, void *message, const ProtobufCFieldDescriptor *field)
{
    ProtobufCBinaryData value = invent_value(source, field);
    void *member = G_STRUCT_MEMBER_P(message, field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t *count = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
        char *items = *(char **)member = arena_grow(source->pool, *(char **)member, *count, value.len);
        member = items + (*count)++ * value.len;
    } else if (field->quantifier_offset) {
        G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) =
            field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? field->id : true;
    }
    memcpy(member, value.data, value.len);
}

void *invent_message(struct inventor *source, const ProtobufCMessageDescriptor *type)
{
    void *message = pb_new(source->pool, type);
    for (size_t i = 0; i < type->n_fields; i++)
        if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED)
            invent_field(source, message, &type->fields[i]);
    for (size_t choice; (choice = invent_choice(source, type->n_fields + 1));)
        invent_field(source, message, &type->fields[choice - 1]);
    return message;
}
