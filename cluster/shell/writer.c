#include "cluster/shell/writer.h"

#include "cluster/shell/failover.h"
#include "cluster/shell/feed.h"
#include "cluster/shell/payload_sender.h"
#include "common/base/each.h"
#include "common/daemon/daemon.h"

#define MAX_WAITING_BATCHES 1024

struct writer {
    store *disk;
    bus *link;
    struct runner *runner;
    struct payload_sender *payloads;
    struct feed feed;
    struct event_readers event_readers;
    int64_t now;     /* the core's, in the last batch */
    GError *failure; /* once a write has failed, the core is ahead of the store, and nothing of it counts */
    GThread *thread;

    GMutex lock; /* over the rest */
    GCond changed;
    GPtrArray *batches;
    GQueue readers;       /* who have yet to be admitted */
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

/* Enough of the request that an effect answers to refuse it instead. */
static struct message request_of(const struct effect *reply)
{
    return (struct message){.from = reply->to, .envelope = reply->envelope};
}

/* The core only agrees to a copy. It is made here, before the answer leaves. */
static void send_after_copying(struct writer *writer, const struct effect *reply)
{
    g_autoptr(GError) err = NULL;
    const struct message request = request_of(reply);
    if (store_copy(writer->disk, &err))
        bus_answer(writer->link, &request, NULL);
    else
        bus_refuse(writer->link, &request, err);
}

static void release_effects(struct writer *writer, const struct batch *batch)
{
    for (size_t i = 0; i < batch->effects->len; i++) {
        const struct effect *effect = &g_array_index(batch->effects, struct effect, i);
        g_autoptr(GError) err = NULL;
        if (effect->envelope->verb == VERB__STORE_COPY && !effect->envelope->failure)
            send_after_copying(writer, effect);
        else if (effect->blob_count == 0)
            bus_send(writer->link, effect->to, effect->envelope);
        /* A blob is missing only if its step or job ended within this same commit. */
        else if (!payload_sender_send(writer->payloads, effect, &err) && error_code(err) != ERR__NOT_FOUND)
            daemon_abort(err);
    }
}

static void refuse_all(struct writer *writer, const GPtrArray *batches)
{
    failover_resign(writer->failure);
    EACH_ITEM (const struct batch, batch, batches) {
        for (size_t i = 0; i < batch->effects->len; i++) {
            const struct message request = request_of(&g_array_index(batch->effects, struct effect, i));
            if (request.envelope->is_reply)
                failover_refuse(writer->link, &request, writer->failure);
        }
    }
}

static void work(struct writer *writer, const GPtrArray *batches, const struct message *pull)
{
    if (writer->failure || !store_commit(writer->disk, batches, &writer->failure)) {
        refuse_all(writer, batches);
        return;
    }
    EACH_ITEM (const struct batch, batch, batches) {
        release_effects(writer, batch);
        EACH_ITEM (const ScriptCall, script_call, batch->script_calls)
            runner_add(writer->runner, script_call);
        writer->now = batch->now;
    }
    if (pull->pool)
        feed_take_pull(&writer->feed, pull, writer->now);
    if (!feed_serve(&writer->feed, writer->now, &writer->failure))
        failover_resign(writer->failure);
}

static void serve_audience(struct writer *writer, GQueue *newcomers)
{
    if (writer->failure) {
        g_queue_clear_full(newcomers, event_reader_free);
        event_readers_dismiss(&writer->event_readers);
        return;
    }
    while (newcomers->length > 0)
        event_readers_admit(&writer->event_readers, g_queue_pop_head(newcomers));
    event_readers_serve(&writer->event_readers);
}

static void *serve(void *context)
{
    struct writer *writer = context;
    for (bool stopping = false; !stopping;) {
        g_mutex_lock(&writer->lock);
        writer->working = false;
        writer->unconfirmed = store_head(writer->disk) - MIN(writer->feed.after, store_head(writer->disk));
        g_cond_broadcast(&writer->changed);
        bool has_readers = event_readers_is_behind(&writer->event_readers) && !writer->pausing;
        int64_t due = has_readers ? 0 : feed_due(&writer->feed, writer->now);
        while (writer->batches->len == 0 && !writer->stopping &&
               g_cond_wait_until(&writer->changed, &writer->lock, due))
            continue;
        g_autoptr(GPtrArray) batches = writer->batches;
        writer->batches = new_batch_list();
        struct message pull = writer->pull;
        writer->pull.pool = NULL;
        GQueue newcomers = writer->readers;
        g_queue_init(&writer->readers);
        writer->working = true;
        stopping = writer->stopping;
        g_cond_broadcast(&writer->changed);
        g_mutex_unlock(&writer->lock);

        work(writer, batches, &pull);
        arena_free(pull.pool);
        serve_audience(writer, &newcomers);
    }
    return NULL;
}

struct writer *writer_start(store *disk, bus *link, struct runner *runner)
{
    struct writer *writer = g_new0(struct writer, 1);
    writer->disk = writer->feed.disk = writer->event_readers.disk = disk;
    writer->link = writer->feed.link = writer->event_readers.link = link;
    writer->runner = runner;
    writer->payloads = payload_sender_new(disk, link);
    writer->batches = new_batch_list();
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->changed);
    writer->thread = g_thread_new("writer", serve, writer);
    return writer;
}

void writer_add(struct writer *writer, struct batch *batch, struct message *pull)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&writer->lock);
    /* Much of what a federation says, such as its beacons, leads to nothing that is worth waking a thread for. */
    if (batch_is_empty(batch) && !pull->pool && writer->readers.length == 0) {
        batch_free(batch);
        return;
    }
    while (writer->batches->len >= MAX_WAITING_BATCHES)
        g_cond_wait(&writer->changed, &writer->lock);
    g_ptr_array_add(writer->batches, batch);
    if (pull->pool) {
        arena_free(writer->pull.pool);
        writer->pull = *pull;
        pull->pool = NULL;
    }
    g_cond_broadcast(&writer->changed);
}

void writer_add_reader(struct writer *writer, struct event_reader *reader)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&writer->lock);
    g_queue_push_tail(&writer->readers, reader);
}

void writer_measure(struct writer *writer, uint64_t *batches, uint64_t *changes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&writer->lock);
    *batches = writer->batches->len;
    *changes = writer->unconfirmed;
}

void writer_pause(struct writer *writer)
{
    g_mutex_lock(&writer->lock);
    writer->pausing = true;
    while (writer->batches->len > 0 || writer->working)
        g_cond_wait(&writer->changed, &writer->lock);
    writer->pausing = false;
}

void writer_resume(struct writer *writer)
{
    g_mutex_unlock(&writer->lock);
}

void writer_stop(struct writer *writer)
{
    g_mutex_lock(&writer->lock);
    writer->stopping = true;
    g_cond_broadcast(&writer->changed);
    g_mutex_unlock(&writer->lock);
    g_thread_join(writer->thread);

    event_readers_dismiss(&writer->event_readers);
    payload_sender_free(writer->payloads);
    g_ptr_array_unref(writer->batches);
    g_clear_error(&writer->failure);
    g_mutex_clear(&writer->lock);
    g_cond_clear(&writer->changed);
    g_free(writer);
}
