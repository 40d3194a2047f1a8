#include "cluster/base/payload.h"

#include <sodium.h>
#include <string.h>

#include "cluster/base/part.h"
#include "common/base/limits.h"
#include "proto/node.pb-c.h"

#define HASH_BYTES 28

/* Its key in the store is its birth and its hash, so that the blobs of one commit lie on the same pages. */
struct blob {
    uint8_t birth[sizeof(uint64_t)]; /* the next serial at the time, most significant byte first */
    uint8_t hash[HASH_BYTES];
    unsigned users;
};

#define KEY_BYTES offsetof(struct blob, users)

struct blobs {
    GHashTable *known; /* a set */
};

static guint hash_blob(const void *item)
{
    guint prefix;
    memcpy(&prefix, ((const struct blob *)item)->hash, sizeof prefix);
    return prefix;
}

static gboolean same_blob(const void *left, const void *right)
{
    return memcmp(((const struct blob *)left)->hash, ((const struct blob *)right)->hash, HASH_BYTES) == 0;
}

static ProtobufCBinaryData key_of(struct blob *blob)
{
    return (ProtobufCBinaryData){KEY_BYTES, (uint8_t *)blob};
}

static struct blob *acquire(struct core *core, const struct blob *wanted)
{
    struct blob *blob = g_hash_table_lookup(core->blobs->known, wanted);
    if (!blob) {
        blob = g_memdup2(wanted, sizeof *wanted);
        g_hash_table_add(core->blobs->known, blob);
    }
    blob->users++;
    return blob;
}

static struct blob *store(struct core *core, const Payload *part)
{
    g_autoptr(GBytes) packed = pb_pack(part);
    ProtobufCBinaryData bytes = pb_bytes(packed);
    struct blob wanted = {0};
    memcpy(wanted.birth, &(uint64_t){GUINT64_TO_BE(core->record.next_serial)}, sizeof wanted.birth);
    crypto_generichash(wanted.hash, sizeof wanted.hash, bytes.data, bytes.len, NULL, 0);

    struct blob *blob = acquire(core, &wanted);
    if (blob->users == 1)
        batch_put_bytes(core->batch, RECORD_BLOB, key_of(blob), bytes);
    return blob;
}

static bool check_size(const char *what, size_t size, size_t limit, GError **err)
{
    return size <= limit ||
           error_set(err, ERR__TOO_LARGE, "%s of %zu bytes exceeds the %zu allowed", what, size, limit);
}

const Payload *payload_check(arena *pool, ProtobufCBinaryData packed, GError **err)
{
    const Payload *content = pb_unpack(pool, &payload__descriptor, packed, err);
    if (!content || !check_size("script", content->script.len, MAX_SCRIPT_BYTES, err) ||
        !check_size("environment and command line", packed.len - content->script.len, MAX_ENVIRONMENT_BYTES, err))
        return NULL;
    return content;
}

struct payload payload_store(struct core *core, const Payload *content)
{
    Payload environment = PAYLOAD__INIT;
    PB_SET(&environment, environment, content->environment);
    Payload program = *content;
    program.has_environment = false;
    return (struct payload){{
        [PAYLOAD_PROGRAM] = store(core, &program),
        [PAYLOAD_ENVIRONMENT] = store(core, &environment),
    }};
}

struct payload payload_share(const struct payload *payload)
{
    for (size_t i = 0; i < PAYLOAD_PARTS && payload->parts[i]; i++)
        payload->parts[i]->users++;
    return *payload;
}

struct payload payload_restore(struct core *core, const ProtobufCBinaryData *hashes, size_t count)
{
    struct payload payload = {0};
    for (size_t i = 0; i < MIN(count, PAYLOAD_PARTS); i++) {
        struct blob wanted = {0};
        memcpy(&wanted, hashes[i].data, MIN(hashes[i].len, KEY_BYTES));
        payload.parts[i] = acquire(core, &wanted);
    }
    return payload;
}

void payload_release(struct core *core, struct payload *payload)
{
    for (size_t i = 0; i < PAYLOAD_PARTS; i++) {
        struct blob *blob = g_steal_pointer(&payload->parts[i]);
        if (blob && --blob->users == 0) {
            batch_delete(core->batch, RECORD_BLOB, key_of(blob));
            g_hash_table_remove(core->blobs->known, blob);
        }
    }
}

size_t payload_hashes(const struct payload *payload, arena *pool, ProtobufCBinaryData **hashes)
{
    *hashes = ARENA_NEW(pool, ProtobufCBinaryData, PAYLOAD_PARTS);
    size_t count = 0;
    for (; count < PAYLOAD_PARTS && payload->parts[count]; count++) {
        ProtobufCBinaryData key = key_of(payload->parts[count]);
        (*hashes)[count] = (ProtobufCBinaryData){key.len, arena_copy(pool, key.data, key.len)};
    }
    return count;
}

static bool handle_payload_get(struct core *core, struct request *request, GError **err)
{
    const PayloadChunk *wanted = request->body;
    if (wanted->key.len != KEY_BYTES || wanted->has_data)
        return error_set(err, ERR__BAD_INPUT, "malformed request for a payload");
    struct effect *effect = batch_send(core->batch, request->from, VERB__PAYLOAD_CHUNK, wanted);
    effect->blobs = ARENA_NEW(core->batch->pool, ProtobufCBinaryData, 1);
    effect->blobs[effect->blob_count++] =
        (ProtobufCBinaryData){KEY_BYTES, arena_copy(core->batch->pool, wanted->key.data, KEY_BYTES)};
    return true;
}

static void init(struct core *core)
{
    struct blobs *blobs = core->blobs = g_new0(struct blobs, 1);
    blobs->known = g_hash_table_new_full(hash_blob, same_blob, g_free, NULL);
}

static void free_state(struct core *core)
{
    struct blobs *blobs = core->blobs;
    g_hash_table_unref(blobs->known);
    g_free(blobs);
}

static const struct verb_row verbs[] = {
    {VERB__PAYLOAD_GET, handle_payload_get},
    {0},
};

const struct part payload_part = {
    .init = init,
    .free = free_state,
    .verbs = verbs,
};
