#include "cluster/shell/payload_sender.h"

#include <inttypes.h>
#include <string.h>

#include "cluster/base/payload.h"
#include "cluster/shell/bulk_queue.h"
#include "common/base/bytes_cache.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/daemon/log.h"
#include "common/job/travel.h"
#include "proto/node.pb-c.h"
#include "proto/store.pb-c.h"

enum {
    SMALL_BYTES = 8 << 10,
    CACHE_BYTES = 32 << 20,
};

struct payload_sender {
    store *disk;
    bus *link;
    struct bulk_queue *queue;
    bytes_cache *large_blobs;
};

struct payload_sender *payload_sender_new(store *disk, bus *link)
{
    struct payload_sender *sender = g_new(struct payload_sender, 1);
    *sender = (struct payload_sender){disk, link, bulk_queue_start(link), bytes_cache_new(CACHE_BYTES)};
    return sender;
}

void payload_sender_free(struct payload_sender *sender)
{
    bulk_queue_stop(sender->queue);
    bytes_cache_free(sender->large_blobs);
    g_free(sender);
}

static GBytes *read_blob(struct payload_sender *sender, ProtobufCBinaryData key, GError **err)
{
    g_autofree char *name = g_base64_encode(key.data, key.len);
    GBytes *blob = bytes_cache_get(sender->large_blobs, name);
    if (blob)
        return blob;
    g_autoptr(GByteArray) content = g_byte_array_new();
    if (!store_read_blob(sender->disk, key, content, err))
        return NULL;
    blob = g_byte_array_free_to_bytes(g_steal_pointer(&content));
    if (g_bytes_get_size(blob) > SMALL_BYTES)
        bytes_cache_put(sender->large_blobs, name, blob);
    return blob;
}

static ProtobufCBinaryData join(arena *pool, ProtobufCBinaryData first, ProtobufCBinaryData second)
{
    const ProtobufCBinaryData joined = {first.len + second.len, arena_alloc(pool, first.len + second.len + 1)};
    if (first.len)
        memcpy(joined.data, first.data, first.len);
    if (second.len)
        memcpy(joined.data + first.len, second.data, second.len);
    return joined;
}

static ProtobufCBinaryData join_parts(const struct bulk_message *message)
{
    ProtobufCBinaryData payload = {0};
    EACH_ITEM (GBytes, part, message->parts)
        payload = join(message->pool, payload, pb_bytes(part));
    return payload;
}

/* Packed messages merge when they are joined, so a launch or a grant gets its payload by having more fields put after
 * it. The answer to a request for a script is the payload itself. */
static void attach(struct bulk_message *message, LaunchPayload rest)
{
    Envelope *envelope = message->envelope;
    PB_SET(envelope, body,
           envelope->is_reply ? rest.payload : join(message->pool, envelope->body, pb_pack_in(message->pool, &rest)));
}

static bool attach_payload(struct bulk_message *message)
{
    LaunchPayload rest = LAUNCH_PAYLOAD__INIT;
    rest.payload = join_parts(message);
    attach(message, rest);
    return true;
}

static bool attach_payload_for_other_site(struct bulk_message *message)
{
    g_autoptr(GError) err = NULL;
    LaunchPayload rest = LAUNCH_PAYLOAD__INIT;
    rest.payload = join_parts(message);
    if (!travel_payload(message->pool, &rest.payload, &err)) {
        log_error("could not send a job to cluster %s: %s", message->to.cluster, err->message);
        return false;
    }
    attach(message, rest);
    return true;
}

static bool attach_chunk(struct bulk_message *message)
{
    PayloadChunk *chunk = pb_unpack(message->pool, &payload_chunk__descriptor, message->envelope->body, NULL);
    if (message->parts->len > 0)
        PB_SET(chunk, data, pb_bytes(message->parts->pdata[0]));
    message->envelope->body = pb_pack_in(message->pool, chunk);
    return true;
}

typedef struct bulk_message unsent_message;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(unsent_message, bulk_message_free)

static struct bulk_message *message_new(const struct effect *effect)
{
    arena *pool = arena_new();
    struct bulk_message *message = ARENA_NEW(pool, struct bulk_message, 1);
    const struct address to = effect->to;
    *message = (struct bulk_message){
        .pool = pool,
        .to = {to.role, arena_strdup(pool, to.site), arena_strdup(pool, to.cluster), arena_strdup(pool, to.instance)},
        .envelope = pb_copy(pool, effect->envelope),
        .parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .complete = effect->leaves_site ? attach_payload_for_other_site : attach_payload,
    };
    return message;
}

/* A launch shows its job as it is now, so only its key is the same in each repeat. */
static bool is_wanted(const struct payload_sender *sender, struct bulk_message *message)
{
    const Envelope *envelope = message->envelope;
    const Launch *launch = envelope->verb == VERB__STEP_LAUNCH
                               ? pb_unpack(message->pool, &launch__descriptor, envelope->body, NULL)
                               : NULL;
    const ProtobufCBinaryData subject = launch ? pb_pack_in(message->pool, launch->key) : envelope->body;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, subject.data, subject.len);
    message->name = arena_printf(message->pool, "%s %s %" PRIu64 " %s", message->to.cluster ? message->to.cluster : "",
                                 message->to.instance ? message->to.instance : "", envelope->id, digest);
    return bulk_queue_wants(sender->queue, message->name, message->size);
}

static bool queue_chunk(struct payload_sender *sender, const struct effect *effect, GError **err)
{
    g_autoptr(unsent_message) message = message_new(effect);
    const PayloadChunk *wanted = pb_unpack(message->pool, &payload_chunk__descriptor, effect->envelope->body, NULL);
    size_t size = 0;
    if (!store_measure_blob(sender->disk, wanted->key, &size, err))
        return false;
    message->size = MIN(size - MIN(wanted->offset, size), PAYLOAD_CHUNK_BYTES);
    message->was_asked_for = true;
    message->complete = attach_chunk;
    if (!is_wanted(sender, message))
        return true;
    g_autoptr(GBytes) blob = message->size ? read_blob(sender, wanted->key, err) : NULL;
    if (message->size && !blob)
        return false;
    if (blob)
        g_ptr_array_add(message->parts, g_bytes_new(pb_bytes(blob).data + wanted->offset, message->size));
    bulk_queue_add(sender->queue, g_steal_pointer(&message));
    return true;
}

static bool add_part(struct payload_sender *sender, struct bulk_message *message, ProtobufCBinaryData key, GError **err)
{
    GBytes *blob = read_blob(sender, key, err);
    if (blob)
        g_ptr_array_add(message->parts, blob);
    return blob != NULL;
}

static bool send_in_parts(struct payload_sender *sender, const struct effect *effect, const size_t *sizes, GError **err)
{
    g_autoptr(unsent_message) message = message_new(effect);
    LaunchPayload rest = LAUNCH_PAYLOAD__INIT;
    for (size_t i = 0; i < effect->blob_count; i++) {
        if (sizes[i] > SMALL_BYTES) {
            const PayloadPart part = {PROTOBUF_C_MESSAGE_INIT(&payload_part__descriptor), effect->blobs[i], sizes[i]};
            PB_ADD(message->pool, &rest, payload_parts, arena_copy(message->pool, &part, sizeof part));
            message->envelope->verb = VERB__STEP_LAUNCH_IN_PARTS;
        } else if (!add_part(sender, message, effect->blobs[i], err)) {
            return false;
        }
    }
    rest.payload = join_parts(message);
    attach(message, rest);
    bus_send(sender->link, message->to, message->envelope);
    return true;
}

static bool send_whole(struct payload_sender *sender, const struct effect *effect, size_t size, GError **err)
{
    g_autoptr(unsent_message) message = message_new(effect);
    const bool is_large = size > (size_t)PAYLOAD_PARTS * SMALL_BYTES;
    message->size = size;
    if (is_large && !is_wanted(sender, message))
        return true;
    for (size_t i = 0; i < effect->blob_count; i++)
        if (!add_part(sender, message, effect->blobs[i], err))
            return false;
    if (is_large)
        bulk_queue_add(sender->queue, g_steal_pointer(&message));
    else if (message->complete(message))
        bus_send(sender->link, message->to, message->envelope);
    return true;
}

bool payload_sender_send(struct payload_sender *sender, const struct effect *effect, GError **err)
{
    size_t sizes[PAYLOAD_PARTS] = {0}, total = 0;
    if (effect->envelope->verb == VERB__PAYLOAD_CHUNK)
        return queue_chunk(sender, effect, err);
    for (size_t i = 0; i < effect->blob_count; total += sizes[i++])
        if (!store_measure_blob(sender->disk, effect->blobs[i], &sizes[i], err))
            return false;
    return effect->is_kept ? send_in_parts(sender, effect, sizes, err) : send_whole(sender, effect, total, err);
}
