#include "cluster/core/receipts.h"

#include <string.h>

#include "cluster/base/part.h"
#include "common/base/envelope.h"

enum {
    KEEP_SECONDS = 3600,
    KEEP_AFTER_START_SECONDS = 6 * KEEP_SECONDS,
    MAX_REASON_BYTES = 200,
    MOST_EXPIRED_AT_ONCE = 20000,
};

struct key {
    uint8_t random[16];
    uint32_t uid;
};

struct receipt {
    struct key key;
    uint32_t size : 31;
    bool is_failure : 1;
    int64_t time_ms;
    struct receipt *younger;
    uint8_t reply[]; /* the answer's body, or a packed Failure */
};

struct receipts {
    GHashTable *kept; /* a set */
    struct receipt *oldest;
    struct receipt *youngest;
};

/* The time comes first, so that the receipts of one commit lie on the same pages, and are restored in order. */
struct stored_key {
    uint64_t time_ms; /* most significant byte first */
    struct key key;
    uint8_t is_failure; /* left off if it is not */
} __attribute__((packed));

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

static struct key key_of(const Envelope *request)
{
    struct key key = {.uid = request->caller->uid};
    memcpy(key.random, request->key.data, MIN(request->key.len, sizeof key.random));
    return key;
}

static ProtobufCBinaryData stored_key_of(const struct receipt *receipt, arena *pool)
{
    const struct stored_key stored = {GUINT64_TO_BE(receipt->time_ms), receipt->key, true};
    return (ProtobufCBinaryData){sizeof stored - !receipt->is_failure, arena_copy(pool, &stored, sizeof stored)};
}

static struct receipt *keep(struct receipts *receipts, struct key key, int64_t time_ms, ProtobufCBinaryData reply)
{
    struct receipt *receipt = g_malloc(sizeof *receipt + reply.len);
    *receipt = (struct receipt){.key = key, .size = reply.len, .time_ms = time_ms};
    if (receipt->size)
        memcpy(receipt->reply, reply.data, receipt->size);
    *(receipts->oldest ? &receipts->youngest->younger : &receipts->oldest) = receipt;
    receipts->youngest = receipt;
    g_hash_table_add(receipts->kept, receipt);
    return receipt;
}

const Envelope *receipts_find(struct core *core, const Envelope *request)
{
    struct key key = key_of(request);
    const struct receipt *receipt = g_hash_table_lookup(core->receipts->kept, &key);
    if (!receipt)
        return NULL;
    arena *pool = core->batch->pool;
    Envelope *answer = PB_NEW(pool, envelope);
    const ProtobufCBinaryData reply = {receipt->size, arena_copy(pool, receipt->reply, receipt->size)};
    if (receipt->is_failure)
        answer->failure = pb_unpack_lenient(pool, &failure__descriptor, reply, NULL);
    else
        PB_SET(answer, body, reply);
    return answer;
}

bool receipts_reach_back(const Envelope *request, GError **err)
{
    return envelope_check_age(request, KEEP_SECONDS, err);
}

/* A reason may quote what the user typed, and no limit on jobs bounds refusals. Only a repeat sees it cut short. */
static ProtobufCBinaryData pack_failure(Failure failure, arena *pool)
{
    failure.message = arena_printf(pool, "%.*s", MAX_REASON_BYTES, failure.message);
    return pb_pack_in(pool, &failure);
}

void receipts_add(struct core *core, const Envelope *request, const Envelope *answer)
{
    arena *pool = core->batch->pool;
    const ProtobufCBinaryData reply = answer->failure ? pack_failure(*answer->failure, pool) : answer->body;
    struct receipt *receipt = keep(core->receipts, key_of(request), core->now_ms, reply);
    receipt->is_failure = answer->failure != NULL;
    batch_put_bytes(core->batch, RECORD_RECEIPT, stored_key_of(receipt, pool), reply);
}

/* A new core keeps them for longer, since commands may have waited all through an outage. */
static void receipts_expire(struct core *core)
{
    struct receipts *receipts = core->receipts;
    /* Those from before the clock was put forward look older than they are. */
    if (core->clock_step_ms > 0 && core->now < core->started_at + KEEP_SECONDS)
        return;
    const int64_t kept = core->now < core->started_at + KEEP_SECONDS ? KEEP_AFTER_START_SECONDS : KEEP_SECONDS;
    for (size_t count = 0; count < MOST_EXPIRED_AT_ONCE; count++) {
        struct receipt *receipt = receipts->oldest;
        if (!receipt || receipt->time_ms / 1000 + kept > core->now)
            return;
        batch_delete(core->batch, RECORD_RECEIPT, stored_key_of(receipt, core->batch->pool));
        g_hash_table_remove(receipts->kept, receipt);
        receipts->oldest = receipt->younger;
        g_free(receipt);
    }
}

static bool receipts_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    struct stored_key stored = {0};
    if (key.len != sizeof stored && key.len != offsetof(struct stored_key, is_failure))
        return error_set(err, ERR__STORAGE, "malformed key of a receipt");
    memcpy(&stored, key.data, key.len);
    keep(core->receipts, stored.key, (int64_t)GUINT64_FROM_BE(stored.time_ms), value)->is_failure = stored.is_failure;
    return true;
}

static void init(struct core *core)
{
    struct receipts *receipts = core->receipts = g_new0(struct receipts, 1);
    receipts->kept = g_hash_table_new(hash_key, same_key);
}

static void free_state(struct core *core)
{
    struct receipts *receipts = core->receipts;
    for (struct receipt *receipt; (receipt = receipts->oldest); g_free(receipt))
        receipts->oldest = receipt->younger;
    g_hash_table_unref(receipts->kept);
    g_free(receipts);
}

static const struct record_row records[] = {
    {RECORD_RECEIPT, receipts_restore},
    {0},
};

const struct part receipt_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .tick = receipts_expire,
};
