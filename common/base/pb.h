/* Building, packing and unpacking protobuf messages. They live on the stack or in an arena, and their
 * fields may borrow anything that outlives them. CamelCase types without a G are messages from proto/. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"
#include "common/base/error.h"

/* An empty message: PB_NEW(pool, job_spec). */
#define PB_NEW(pool, type) pb_new(pool, &type##__descriptor)
void *pb_new(arena *pool, const ProtobufCMessageDescriptor *type);

/* Sets an optional number, flag, enumeration or bytes field. */
#define PB_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* That field's value, or fallback if it is unset. */
#define PB_GET(message, field, fallback) ((message)->has_##field ? (message)->field : (fallback))

/* Appends to a repeated field that is empty or was built by this macro alone. */
#define PB_ADD(pool, message, field, value) \
    do { \
        __typeof__(*(message)->field) added = (value); \
        (message)->field = arena_grow(pool, (message)->field, (message)->n_##field, sizeof added); \
        (message)->field[(message)->n_##field++] = added; \
    } while (0)

/* Appends to any repeated field, by copying it. */
#define PB_APPEND(pool, message, field, value) \
    do { \
        __typeof__((message)->field) earlier = (message)->field; \
        size_t earlier_count = (message)->n_##field; \
        (message)->n_##field = 0; \
        (message)->field = NULL; \
        for (size_t copied = 0; copied <= earlier_count; copied++) \
            PB_ADD(pool, message, field, copied < earlier_count ? earlier[copied] : (value)); \
    } while (0)

GBytes *pb_pack(const void *message);
ProtobufCBinaryData pb_pack_in(arena *pool, const void *message);

/* NULL, with err set, if the bytes are not a message of that type, or if it fails pb_check_known. */
void *pb_unpack(arena *pool, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData packed, GError **err);

/* Likewise, from the whole of a file. */
void *pb_read_file(arena *pool, const ProtobufCMessageDescriptor *type, const char *path, GError **err);

/* If packed begins with a field of that type that is a string, moves packed past it, points text at it and returns the
 * field. Otherwise returns NULL, and changes nothing. */
const ProtobufCFieldDescriptor *pb_take_string(ProtobufCBinaryData *packed, const ProtobufCMessageDescriptor *type,
                                               ProtobufCBinaryData *text);

/* For replies, in which a later release may say more than this one knows. Unknown fields are kept, and packed again. */
void *pb_unpack_lenient(arena *pool, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData packed, GError **err);

/* Fails with ERR__INCOMPATIBLE if the message, at any depth, has a field or an enumeration's value that this release
 * does not know. A message within a field of bytes is checked when that is unpacked. */
bool pb_check_known(const void *message, GError **err);

/* Removes the unknown fields, at any depth, of a message in an arena. */
void pb_drop_unknown(void *message);

/* A deep copy. NULL stays NULL. */
void *pb_copy(arena *pool, const void *message);

/* About how much of an arena that takes. */
size_t pb_copy_size(const void *message);

bool pb_is_set(const void *message, const ProtobufCFieldDescriptor *field);

/* Makes one field of target the same as in source, set or not, and borrows what it points to. */
void pb_copy_field(void *target, const void *source, const ProtobufCFieldDescriptor *field);

/* Points each field of target at the same field of changes, where that one is set. Both are of one type. */
void pb_overlay(void *target, const void *changes);

/* Unsets every field whose number is not listed. Required fields stay. */
void pb_project(void *message, const uint32_t *numbers, size_t count);

/* The type with only those fields. A message that is given it as its descriptor packs like a projected one, in a time
 * that depends on the fields kept. It is good for packing alone. */
const ProtobufCMessageDescriptor *pb_narrow(arena *pool, const ProtobufCMessageDescriptor *type,
                                            const uint32_t *numbers, size_t count);

/* Borrows the bytes. */
ProtobufCBinaryData pb_bytes(GBytes *bytes);
