#include "noded/agent/payloads.h"

#include <string.h>

#include "common/base/bytes_cache.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/daemon/log.h"
#include "noded/agent/step_table.h"
#include "noded/spool/spool.h"

enum {
    CACHE_BYTES = 32 << 20,
    WINDOW_BYTES =
        2 * PAYLOAD_CHUNK_BYTES, /* asked for and not yet here, which the controller's orders may wait behind */
    REPEAT_MS = 3000,
};

struct payloads {
    uv_timer_t repeater; /* runs while there are fetches */
    struct agent *agent;
    void (*launch)(void *agent, struct message *message);
    bytes_cache *kept;
    GHashTable *fetches; /* by name */
    GSequence *unasked;  /* fetches, the nearest to their end first */
    GPtrArray *asked;
};

struct fetch {
    char *name; /* has the user and the key */
    PayloadPart *part;
    GByteArray *data;
    GHashTable *waiting; /* struct waiting_launch, by the step's name */
    uint64_t asked_at;
    arena *pool;
};

struct waiting_launch {
    struct message *message;
    GPtrArray *parts;  /* of GBytes: those that it has so far */
    GPtrArray *orders; /* of GBytes: packed, for when it has started */
};

static void waiting_launch_free(void *item)
{
    const struct waiting_launch *waiting = item;
    g_ptr_array_unref(waiting->parts);
    g_ptr_array_unref(waiting->orders);
    arena_free(waiting->message->pool);
}

static void fetch_free(void *item)
{
    struct fetch *fetch = item;
    g_clear_pointer(&fetch->data, g_byte_array_unref);
    g_hash_table_unref(fetch->waiting);
    arena_free(fetch->pool);
}

static size_t bytes_left(const struct fetch *fetch)
{
    return fetch->part->size - fetch->data->len;
}

static int nearest_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return (bytes_left(left) > bytes_left(right)) - (bytes_left(left) < bytes_left(right));
}

static void ask(const struct payloads *payloads, struct fetch *fetch)
{
    PayloadChunk wanted = PAYLOAD_CHUNK__INIT;
    wanted.key = fetch->part->key;
    wanted.offset = fetch->data->len;
    fetch->asked_at = uv_now(payloads->agent->loop);
    agent_tell(payloads->agent, VERB__PAYLOAD_GET, &wanted);
}

static void repeat(uv_timer_t *repeater)
{
    const struct payloads *payloads = (struct payloads *)repeater;
    EACH_ITEM (struct fetch, fetch, payloads->asked)
        if (fetch->asked_at + REPEAT_MS <= uv_now(repeater->loop))
            ask(payloads, fetch);
    if (payloads->asked->len == 0)
        uv_timer_stop(repeater);
}

static void ask_for_more(struct payloads *payloads)
{
    size_t bytes = 0;
    EACH_ITEM (const struct fetch, fetch, payloads->asked)
        bytes += MIN(bytes_left(fetch), PAYLOAD_CHUNK_BYTES);
    while (bytes < WINDOW_BYTES && !g_sequence_is_empty(payloads->unasked)) {
        GSequenceIter *first = g_sequence_get_begin_iter(payloads->unasked);
        struct fetch *fetch = g_sequence_get(first);
        g_sequence_remove(first);
        g_ptr_array_add(payloads->asked, fetch);
        bytes += MIN(bytes_left(fetch), PAYLOAD_CHUNK_BYTES);
        ask(payloads, fetch);
    }
    if (payloads->asked->len > 0 && !uv_is_active((uv_handle_t *)&payloads->repeater))
        uv_timer_start(&payloads->repeater, repeat, REPEAT_MS / 3, REPEAT_MS / 3);
}

static struct fetch *fetch_of(struct payloads *payloads, const char *name, const PayloadPart *part)
{
    struct fetch *fetch = g_hash_table_lookup(payloads->fetches, name);
    if (fetch)
        return fetch;
    arena *pool = arena_new_tight();
    fetch = ARENA_NEW(pool, struct fetch, 1);
    *fetch = (struct fetch){arena_strdup(pool, name), pb_copy(pool, part), g_byte_array_new(),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, waiting_launch_free), .pool = pool};
    g_hash_table_insert(payloads->fetches, fetch->name, fetch);
    g_sequence_insert_sorted(payloads->unasked, fetch, nearest_first, NULL);
    return fetch;
}

/* Packed messages merge when they are joined. */
static void launch_whole(const struct payloads *payloads, const struct waiting_launch *waiting)
{
    struct message *message = waiting->message;
    Launch *launch = arena_copy(message->pool, message->body, sizeof *launch);
    Envelope *envelope = arena_copy(message->pool, message->envelope, sizeof *envelope);
    g_autoptr(GByteArray) payload = g_byte_array_append(g_byte_array_new(), launch->payload.data, launch->payload.len);
    EACH_ITEM (GBytes, part, waiting->parts)
        g_byte_array_append(payload, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    g_ptr_array_unref(waiting->parts);
    PB_SET(launch, payload, ((ProtobufCBinaryData){payload->len, payload->data}));
    launch->n_payload_parts = 0;
    envelope->verb = VERB__STEP_LAUNCH;
    message->envelope = envelope;
    message->body = launch;
    payloads->launch(payloads->agent, message);
}

static void launch_and_send_orders(const struct payloads *payloads, const struct waiting_launch *waiting)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) orders = waiting->orders;
    const StepKey *key = pb_copy(pool, ((const Launch *)waiting->message->body)->key);
    launch_whole(payloads, waiting);
    EACH_ITEM (GBytes, order, orders)
        step_table_send_order(payloads->agent->steps, key, pb_unpack(pool, &order__descriptor, pb_bytes(order), NULL));
}

static void wait_for_fetch(struct fetch *fetch, struct waiting_launch *waiting)
{
    char *step = spool_name(((const Launch *)waiting->message->body)->key);
    const struct waiting_launch *earlier = g_hash_table_lookup(fetch->waiting, step);
    if (earlier)
        EACH_ITEM (GBytes, order, earlier->orders)
            g_ptr_array_add(waiting->orders, g_bytes_ref(order));
    g_hash_table_insert(fetch->waiting, step, waiting);
}

/* Takes the launch, and starts it or leaves it with the fetch of the next part that it lacks. */
static void proceed(struct payloads *payloads, struct waiting_launch *waiting)
{
    const Launch *launch = waiting->message->body;
    while (waiting->parts->len < launch->n_payload_parts) {
        const PayloadPart *part = launch->payload_parts[waiting->parts->len];
        g_autofree char *key = g_base64_encode(part->key.data, part->key.len);
        g_autofree char *name = g_strdup_printf("%u %s", launch->components[0]->uid, key);
        GBytes *kept = bytes_cache_get(payloads->kept, name);
        if (!kept) {
            wait_for_fetch(fetch_of(payloads, name, part), waiting);
            return;
        }
        g_ptr_array_add(waiting->parts, kept);
    }
    launch_and_send_orders(payloads, waiting);
}

void payloads_add_launch(struct payloads *payloads, struct message *message, arena *pool)
{
    struct waiting_launch *waiting = ARENA_NEW(pool, struct waiting_launch, 1);
    *waiting = (struct waiting_launch){message, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                                       g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    proceed(payloads, waiting);
    ask_for_more(payloads);
}

void payloads_hold_order(struct payloads *payloads, const StepKey *key, const Order *order)
{
    g_autofree char *step = spool_name(key);
    EACH_VALUE (const struct fetch, fetch, payloads->fetches) {
        const struct waiting_launch *waiting = g_hash_table_lookup(fetch->waiting, step);
        if (waiting) {
            g_ptr_array_add(waiting->orders, pb_pack(order));
            return;
        }
    }
}

static void finish_fetch(struct payloads *payloads, struct fetch *fetch)
{
    g_autoptr(GBytes) part = g_byte_array_free_to_bytes(g_steal_pointer(&fetch->data));
    GHashTableIter each;
    char *step;
    struct waiting_launch *waiting;
    log_debug("fetched %u bytes of a script or an environment, for %u steps", fetch->part->size,
              g_hash_table_size(fetch->waiting));
    bytes_cache_put(payloads->kept, fetch->name, part);
    for (g_hash_table_iter_init(&each, fetch->waiting);
         g_hash_table_iter_next(&each, (void **)&step, (void **)&waiting);) {
        g_hash_table_iter_steal(&each);
        g_free(step);
        g_ptr_array_add(waiting->parts, g_bytes_ref(part));
        proceed(payloads, waiting);
    }
}

static gboolean awaits(const void *item, const void *wanted)
{
    const struct fetch *fetch = item;
    const PayloadChunk *chunk = wanted;
    return fetch->data->len == chunk->offset && fetch->part->key.len == chunk->key.len &&
           memcmp(fetch->part->key.data, chunk->key.data, chunk->key.len) == 0;
}

/* Without data, the part's jobs have all ended, and so their launches are dropped. */
static void advance(struct payloads *payloads, struct fetch *fetch, ProtobufCBinaryData data)
{
    const bool is_sound = data.len > 0 && data.len <= bytes_left(fetch);
    if (is_sound)
        g_byte_array_append(fetch->data, data.data, data.len);
    if (is_sound && bytes_left(fetch) > 0) {
        g_sequence_insert_sorted(payloads->unasked, fetch, nearest_first, NULL);
        return;
    }
    if (is_sound)
        finish_fetch(payloads, fetch);
    g_hash_table_remove(payloads->fetches, fetch->name);
}

/* Two users may be waiting for the same, and the controller answers like questions once. */
void payloads_take_chunk(struct payloads *payloads, const PayloadChunk *chunk)
{
    for (guint index; g_ptr_array_find_with_equal_func(payloads->asked, chunk, awaits, &index);)
        advance(payloads, g_ptr_array_steal_index(payloads->asked, index), chunk->data);
    ask_for_more(payloads);
}

struct payloads *payloads_new(struct agent *agent, void (*launch)(void *agent, struct message *message))
{
    struct payloads *payloads = g_new(struct payloads, 1);
    *payloads = (struct payloads){.agent = agent,
                                  .launch = launch,
                                  .kept = bytes_cache_new(CACHE_BYTES),
                                  .fetches = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, fetch_free),
                                  .unasked = g_sequence_new(NULL),
                                  .asked = g_ptr_array_new()};
    uv_timer_init(agent->loop, &payloads->repeater);
    return payloads;
}

void payloads_free(struct payloads *payloads)
{
    g_ptr_array_unref(payloads->asked);
    g_sequence_free(payloads->unasked);
    g_hash_table_unref(payloads->fetches);
    bytes_cache_free(payloads->kept);
    uv_close((uv_handle_t *)&payloads->repeater, (uv_close_cb)g_free);
}
