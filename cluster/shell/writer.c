#include "cluster/shell/writer.h"

#include "cluster/shell/failover.h"
#include "cluster/shell/feed.h"
#include "common/base/each.h"
#include "common/daemon/daemon.h"
#include "common/job/travel.h"
#include "proto/store.pb-c.h"

#define MAX_WAITING_BATCHES 1024

struct writer {
    store *disk;
    bus *link;
    runner *crew;
    struct feed feed;
    struct audience audience;
    int64_t now;     /* the core's, in the last batch */
    GError *failure; /* once a write has failed, the core is ahead of the store, and nothing of it counts */
    GThread *thread;

    GMutex lock; /* over the rest */
    GCond changed;
    GPtrArray *batches;
    GQueue readers;       /* who have yet to join the audience */
    struct message pull;  /* if it has a pool */
    uint64_t unconfirmed; /* changes that dbd has not said that it has */
    bool working;
    bool pausing; /* so readers who are behind must not keep it working */
    bool stopping;
};

static GPtrArray *new_batch_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)batch_free);
}

/* Packed messages merge when they are joined, so a launch or a grant gets its payload by having one more field put
 * after it. The answer to a request for a script is the payload itself. */
static bool send_with_payload(writer *scribe, const struct effect *effect, arena *pool, GError **err)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();
    for (size_t i = 0; i < effect->blob_count; i++)
        if (!store_read_blob(scribe->disk, effect->blobs[i], payload, err))
            return false;
    Envelope envelope = *effect->envelope;
    PB_SET(&envelope, body, ((ProtobufCBinaryData){payload->len, payload->data}));

    if (effect->leaves_site && !travel_payload(pool, &envelope.body, err))
        return false;

    g_autoptr(GByteArray) joined = g_byte_array_new();
    if (!envelope.is_reply) {
        LaunchPayload rest = LAUNCH_PAYLOAD__INIT;
        rest.payload = envelope.body;
        ProtobufCBinaryData packed = pb_pack_in(pool, &rest);
        g_byte_array_append(joined, effect->envelope->body.data, effect->envelope->body.len);
        g_byte_array_append(joined, packed.data, packed.len);
        envelope.body = (ProtobufCBinaryData){joined->len, joined->data};
    }
    bus_send(scribe->link, effect->to, &envelope);
    return true;
}

/* Enough of the request that an effect answers to refuse it instead. */
static struct message request_of(const struct effect *reply)
{
    return (struct message){.from = reply->to, .envelope = reply->envelope};
}

/* The core only agrees to a copy. It is made here, before the answer leaves. */
static void send_after_copying(writer *scribe, const struct effect *reply)
{
    g_autoptr(GError) err = NULL;
    const struct message request = request_of(reply);
    if (store_copy(scribe->disk, &err))
        bus_answer(scribe->link, &request, NULL);
    else
        bus_refuse(scribe->link, &request, err);
}

static void release_effects(writer *scribe, const struct batch *batch)
{
    for (size_t i = 0; i < batch->effects->len; i++) {
        const struct effect *effect = &g_array_index(batch->effects, struct effect, i);
        g_autoptr(GError) err = NULL;
        g_autoptr(arena) pool = effect->blob_count ? arena_new() : NULL;
        if (effect->envelope->verb == VERB__STORE_COPY && !effect->envelope->failure)
            send_after_copying(scribe, effect);
        else if (effect->blob_count == 0)
            bus_send(scribe->link, effect->to, effect->envelope);
        /* A blob is missing only if its step or job ended within this same commit. */
        else if (!send_with_payload(scribe, effect, pool, &err) && error_code(err) != ERR__NOT_FOUND)
            daemon_abort(err);
    }
}

static void refuse_all(writer *scribe, const GPtrArray *batches)
{
    tenure_resign(scribe->failure);
    EACH_ITEM (const struct batch, batch, batches) {
        for (size_t i = 0; i < batch->effects->len; i++) {
            const struct message request = request_of(&g_array_index(batch->effects, struct effect, i));
            if (request.envelope->is_reply)
                tenure_refuse(scribe->link, &request, scribe->failure);
        }
    }
}

static void work(writer *scribe, const GPtrArray *batches, const struct message *pull)
{
    if (scribe->failure || !store_commit(scribe->disk, batches, &scribe->failure)) {
        refuse_all(scribe, batches);
        return;
    }
    EACH_ITEM (const struct batch, batch, batches) {
        release_effects(scribe, batch);
        EACH_ITEM (const Chore, chore, batch->chores)
            runner_add(scribe->crew, chore);
        scribe->now = batch->now;
    }
    if (pull->pool)
        feed_take_pull(&scribe->feed, pull, scribe->now);
    if (!feed_serve(&scribe->feed, scribe->now, &scribe->failure))
        tenure_resign(scribe->failure);
}

static void serve_audience(writer *scribe, GQueue *newcomers)
{
    if (scribe->failure) {
        g_queue_clear_full(newcomers, event_reader_free);
        audience_dismiss(&scribe->audience);
        return;
    }
    while (newcomers->length > 0)
        audience_admit(&scribe->audience, g_queue_pop_head(newcomers));
    audience_serve(&scribe->audience, scribe->now);
}

static void *serve(void *context)
{
    writer *scribe = context;
    for (bool stopping = false; !stopping;) {
        g_mutex_lock(&scribe->lock);
        scribe->working = false;
        scribe->unconfirmed = store_head(scribe->disk) - MIN(scribe->feed.after, store_head(scribe->disk));
        g_cond_broadcast(&scribe->changed);
        bool has_readers = audience_is_behind(&scribe->audience) && !scribe->pausing;
        int64_t due = has_readers ? 0 : feed_due(&scribe->feed, scribe->now);
        while (scribe->batches->len == 0 && !scribe->stopping &&
               g_cond_wait_until(&scribe->changed, &scribe->lock, due))
            continue;
        g_autoptr(GPtrArray) batches = scribe->batches;
        scribe->batches = new_batch_list();
        struct message pull = scribe->pull;
        scribe->pull.pool = NULL;
        GQueue newcomers = scribe->readers;
        g_queue_init(&scribe->readers);
        scribe->working = true;
        stopping = scribe->stopping;
        g_cond_broadcast(&scribe->changed);
        g_mutex_unlock(&scribe->lock);

        work(scribe, batches, &pull);
        arena_free(pull.pool);
        serve_audience(scribe, &newcomers);
    }
    return NULL;
}

writer *writer_start(store *disk, bus *link, runner *crew)
{
    writer *scribe = g_new0(writer, 1);
    scribe->disk = scribe->feed.disk = scribe->audience.disk = disk;
    scribe->link = scribe->feed.link = scribe->audience.link = link;
    scribe->crew = crew;
    scribe->batches = new_batch_list();
    g_mutex_init(&scribe->lock);
    g_cond_init(&scribe->changed);
    scribe->thread = g_thread_new("writer", serve, scribe);
    return scribe;
}

void writer_add(writer *scribe, struct batch *batch, struct message *pull)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scribe->lock);
    /* Much of what a federation says, such as its beacons, leads to nothing that is worth waking a thread for. */
    if (batch_is_empty(batch) && !pull->pool && scribe->readers.length == 0) {
        batch_free(batch);
        return;
    }
    while (scribe->batches->len >= MAX_WAITING_BATCHES)
        g_cond_wait(&scribe->changed, &scribe->lock);
    g_ptr_array_add(scribe->batches, batch);
    if (pull->pool) {
        arena_free(scribe->pull.pool);
        scribe->pull = *pull;
        pull->pool = NULL;
    }
    g_cond_broadcast(&scribe->changed);
}

void writer_add_reader(writer *scribe, struct event_reader *reader)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scribe->lock);
    g_queue_push_tail(&scribe->readers, reader);
}

void writer_measure(writer *scribe, uint64_t *batches, uint64_t *changes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scribe->lock);
    *batches = scribe->batches->len;
    *changes = scribe->unconfirmed;
}

void writer_pause(writer *scribe)
{
    g_mutex_lock(&scribe->lock);
    scribe->pausing = true;
    while (scribe->batches->len > 0 || scribe->working)
        g_cond_wait(&scribe->changed, &scribe->lock);
    scribe->pausing = false;
}

void writer_resume(writer *scribe)
{
    g_mutex_unlock(&scribe->lock);
}

void writer_stop(writer *scribe)
{
    g_mutex_lock(&scribe->lock);
    scribe->stopping = true;
    g_cond_broadcast(&scribe->changed);
    g_mutex_unlock(&scribe->lock);
    g_thread_join(scribe->thread);

    audience_dismiss(&scribe->audience);
    g_ptr_array_unref(scribe->batches);
    g_clear_error(&scribe->failure);
    g_mutex_clear(&scribe->lock);
    g_cond_clear(&scribe->changed);
    g_free(scribe);
}
