#include "cluster/base/batch.h"

#include <string.h>

struct batch *batch_new(void)
{
    struct batch *batch = g_new0(struct batch, 1);
    batch->pool = arena_new();
    batch->writes = g_array_new(false, false, sizeof(struct write));
    batch->changes = g_array_new(false, false, sizeof(ProtobufCBinaryData));
    batch->effects = g_array_new(false, false, sizeof(struct effect));
    batch->script_calls = g_ptr_array_new();
    batch->notes = g_ptr_array_new();
    return batch;
}

void batch_free(struct batch *batch)
{
    arena_free(batch->pool);
    g_array_unref(batch->writes);
    g_array_unref(batch->changes);
    g_array_unref(batch->effects);
    g_ptr_array_unref(batch->script_calls);
    g_ptr_array_unref(batch->notes);
    g_free(batch);
}

bool batch_is_empty(const struct batch *batch)
{
    return !batch->writes->len && !batch->changes->len && !batch->effects->len && !batch->script_calls->len;
}

ProtobufCBinaryData batch_number_key(struct batch *batch, uint64_t number)
{
    uint64_t sortable = GUINT64_TO_BE(number);
    return (ProtobufCBinaryData){sizeof sortable, arena_copy(batch->pool, &sortable, sizeof sortable)};
}

ProtobufCBinaryData batch_name_key(const char *name)
{
    return (ProtobufCBinaryData){strlen(name), (uint8_t *)name};
}

static ProtobufCBinaryData copy(struct batch *batch, ProtobufCBinaryData bytes)
{
    return (ProtobufCBinaryData){bytes.len, arena_copy(batch->pool, bytes.data, bytes.len)};
}

static void add_write(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value)
{
    struct write write = {.kind = kind, .key = copy(batch, key), .value = value};
    g_array_append_val(batch->writes, write);
}

void batch_put(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key, const void *message)
{
    add_write(batch, kind, key, pb_pack_in(batch->pool, message));
}

void batch_put_bytes(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value)
{
    add_write(batch, kind, key, copy(batch, value));
}

void batch_delete(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key)
{
    add_write(batch, kind, key, (ProtobufCBinaryData){0});
}

void batch_record(struct batch *batch, const Change *change)
{
    ProtobufCBinaryData packed = pb_pack_in(batch->pool, change);
    g_array_append_val(batch->changes, packed);
}

struct effect *batch_send(struct batch *batch, struct address to, Verb verb, const void *body)
{
    struct effect effect = {.to = to, .envelope = PB_NEW(batch->pool, envelope)};
    effect.envelope->verb = verb;
    if (body)
        PB_SET(effect.envelope, body, pb_pack_in(batch->pool, body));
    g_array_append_val(batch->effects, effect);
    return &g_array_index(batch->effects, struct effect, batch->effects->len - 1);
}
