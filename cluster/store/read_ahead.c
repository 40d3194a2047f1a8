/* A few buffers go round between the two threads, so the reader never gets far ahead. */
#include "cluster/store/read_ahead.h"

enum {
    BUFFERS = 4,
    BUFFER_BYTES = 256 << 10,
};

/* In a buffer, each is followed by its key and its value. */
struct header {
    enum record_kind kind;
    uint32_t key_size;
    uint32_t value_size;
};

struct reader {
    record_source *read;
    void *source;
    GAsyncQueue *spare;
    GAsyncQueue *filled; /* an empty buffer ends them */
    GByteArray *filling;
    int has_failed;
};

static void hand_over(struct reader *reader)
{
    g_async_queue_push(reader->filled, reader->filling);
    reader->filling = g_async_queue_pop(reader->spare);
}

static bool append_record(void *context, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                          GError **err G_GNUC_UNUSED)
{
    struct reader *reader = context;
    const struct header header = {kind, key.len, value.len};
    g_byte_array_append(reader->filling, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(reader->filling, key.data, key.len);
    g_byte_array_append(reader->filling, value.data, value.len);
    if (reader->filling->len >= BUFFER_BYTES)
        hand_over(reader);
    return !g_atomic_int_get(&reader->has_failed);
}

static void *read_all(void *context)
{
    struct reader *reader = context;
    reader->filling = g_async_queue_pop(reader->spare);
    GError *failure = reader->read(reader->source, append_record, reader);
    if (reader->filling->len > 0)
        hand_over(reader);
    g_async_queue_push(reader->filled, reader->filling);
    return failure;
}

static bool visit_buffer(const GByteArray *buffer, record_visitor *visit, void *context, GError **fault)
{
    for (uint8_t *at = buffer->data; at < buffer->data + buffer->len;) {
        struct header header;
        memcpy(&header, at, sizeof header);
        const ProtobufCBinaryData key = {header.key_size, at + sizeof header};
        const ProtobufCBinaryData value = {header.value_size, key.data + key.len};
        if (!visit(context, header.kind, key, value, fault))
            return false;
        at = value.data + value.len;
    }
    return true;
}

bool read_ahead(record_source *read, void *source, record_visitor *visit, void *context, GError **fault, GError **err)
{
    g_autoptr(GAsyncQueue) spare = g_async_queue_new_full((GDestroyNotify)g_byte_array_unref);
    g_autoptr(GAsyncQueue) filled = g_async_queue_new();
    struct reader reader = {read, source, spare, filled};
    for (int i = 0; i < BUFFERS; i++)
        g_async_queue_push(spare, g_byte_array_new());

    GThread *thread = g_thread_new("reader", read_all, &reader);
    for (bool is_last = false; !is_last;) {
        GByteArray *buffer = g_async_queue_pop(filled);
        is_last = buffer->len == 0;
        if (!reader.has_failed && !visit_buffer(buffer, visit, context, fault))
            g_atomic_int_set(&reader.has_failed, true);
        g_async_queue_push(spare, g_byte_array_set_size(buffer, 0));
    }
    GError *failure = g_thread_join(thread);
    if (failure)
        g_propagate_error(err, failure);
    return !failure;
}
