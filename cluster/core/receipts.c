#include "cluster/core/receipts.h"

#include <string.h>

enum {
    KEEP_SECONDS = 3600, /* far longer than any command retries */
    SWEEP_SECONDS = 60,
};

struct key {
    uint8_t random[16];
    uint32_t uid;
};

struct receipt {
    struct key key;
    uint32_t size;
    int64_t time;
    uint8_t reply[];
};

struct receipts {
    GHashTable *kept; /* a set */
    int64_t next_sweep;
};

static guint hash_key(const void *key)
{
    guint hash = 0;
    for (size_t i = 0; i < sizeof(struct key); i++)
        hash = hash * 31 + ((const uint8_t *)key)[i];
    return hash;
}

static gboolean same_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct key)) == 0;
}

struct receipts *receipts_new(void)
{
    struct receipts *receipts = g_new0(struct receipts, 1);
    receipts->kept = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    return receipts;
}

void receipts_free(struct receipts *receipts)
{
    g_hash_table_unref(receipts->kept);
    g_free(receipts);
}

static struct key key_of(const Envelope *request)
{
    struct key key = {.uid = request->caller->uid};
    memcpy(key.random, request->key.data, MIN(request->key.len, sizeof key.random));
    return key;
}

static ProtobufCBinaryData key_bytes(struct key *key)
{
    return (ProtobufCBinaryData){sizeof *key, (uint8_t *)key};
}

static void keep(struct core *core, struct key key, const Receipt *record)
{
    struct receipt *receipt = g_malloc(sizeof *receipt + record->reply.len);
    *receipt = (struct receipt){.key = key, .size = record->reply.len, .time = record->time};
    if (receipt->size)
        memcpy(receipt->reply, record->reply.data, receipt->size);
    g_hash_table_add(core->receipts->kept, receipt);
}

bool receipts_find(const struct core *core, const Envelope *request, ProtobufCBinaryData *reply)
{
    struct key key = key_of(request);
    struct receipt *receipt = g_hash_table_lookup(core->receipts->kept, &key);
    if (receipt)
        *reply = (ProtobufCBinaryData){receipt->size, receipt->reply};
    return receipt != NULL;
}

void receipts_add(struct core *core, const Envelope *request, ProtobufCBinaryData reply)
{
    struct key key = key_of(request);
    Receipt record = RECEIPT__INIT;
    record.time = core->now;
    record.reply = reply;
    keep(core, key, &record);
    batch_put(core->batch, RECORD_RECEIPT, key_bytes(&key), &record);
}

static gboolean delete_if_old(void *item, void *value G_GNUC_UNUSED, void *context)
{
    struct core *core = context;
    struct receipt *receipt = item;
    if (receipt->time + KEEP_SECONDS > core->now)
        return false;
    batch_delete(core->batch, RECORD_RECEIPT, key_bytes(&receipt->key));
    return true;
}

void receipts_expire(struct core *core)
{
    if (core->now < core->receipts->next_sweep)
        return;
    core->receipts->next_sweep = core->now + SWEEP_SECONDS;
    g_hash_table_foreach_remove(core->receipts->kept, delete_if_old, core);
}

bool receipts_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const Receipt *record = pb_unpack(pool, &receipt__descriptor, value, err);
    if (!record)
        return false;
    struct key restored = {0};
    memcpy(&restored, key.data, MIN(key.len, sizeof restored));
    keep(core, restored, record);
    return true;
}
