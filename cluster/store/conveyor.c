/* A few crates go round between the two threads, so the reader never gets far ahead. */
#include "cluster/store/conveyor.h"

enum {
    CRATES = 4,
    CRATE_BYTES = 256 << 10,
};

/* In a crate, each is followed by its key and its value. */
struct label {
    enum record_kind kind;
    uint32_t key_size;
    uint32_t value_size;
};

struct conveyor {
    record_source *read;
    void *source;
    GAsyncQueue *spare;
    GAsyncQueue *loaded; /* an empty crate ends them */
    GByteArray *filling;
    int has_failed;
};

static void dispatch(struct conveyor *belt)
{
    g_async_queue_push(belt->loaded, belt->filling);
    belt->filling = g_async_queue_pop(belt->spare);
}

static bool load(void *context, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                 GError **err G_GNUC_UNUSED)
{
    struct conveyor *belt = context;
    const struct label label = {kind, key.len, value.len};
    g_byte_array_append(belt->filling, (const uint8_t *)&label, sizeof label);
    g_byte_array_append(belt->filling, key.data, key.len);
    g_byte_array_append(belt->filling, value.data, value.len);
    if (belt->filling->len >= CRATE_BYTES)
        dispatch(belt);
    return !g_atomic_int_get(&belt->has_failed);
}

static void *load_all(void *context)
{
    struct conveyor *belt = context;
    belt->filling = g_async_queue_pop(belt->spare);
    GError *failure = belt->read(belt->source, load, belt);
    if (belt->filling->len > 0)
        dispatch(belt);
    g_async_queue_push(belt->loaded, belt->filling);
    return failure;
}

static bool unload(const GByteArray *crate, record_visitor *visit, void *context, GError **fault)
{
    for (uint8_t *at = crate->data; at < crate->data + crate->len;) {
        struct label label;
        memcpy(&label, at, sizeof label);
        const ProtobufCBinaryData key = {label.key_size, at + sizeof label};
        const ProtobufCBinaryData value = {label.value_size, key.data + key.len};
        if (!visit(context, label.kind, key, value, fault))
            return false;
        at = value.data + value.len;
    }
    return true;
}

bool conveyor_run(record_source *read, void *source, record_visitor *visit, void *context, GError **fault, GError **err)
{
    g_autoptr(GAsyncQueue) spare = g_async_queue_new_full((GDestroyNotify)g_byte_array_unref);
    g_autoptr(GAsyncQueue) loaded = g_async_queue_new();
    struct conveyor belt = {read, source, spare, loaded};
    for (int i = 0; i < CRATES; i++)
        g_async_queue_push(spare, g_byte_array_new());

    GThread *reader = g_thread_new("reader", load_all, &belt);
    for (bool is_last = false; !is_last;) {
        GByteArray *crate = g_async_queue_pop(loaded);
        is_last = crate->len == 0;
        if (!belt.has_failed && !unload(crate, visit, context, fault))
            g_atomic_int_set(&belt.has_failed, true);
        g_async_queue_push(spare, g_byte_array_set_size(crate, 0));
    }
    GError *failure = g_thread_join(reader);
    if (failure)
        g_propagate_error(err, failure);
    return !failure;
}
