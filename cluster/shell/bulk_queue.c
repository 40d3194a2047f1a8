#include "cluster/shell/bulk_queue.h"

enum {
    MAX_QUEUED_BYTES = 256 << 20,
    MAX_WAIT_SECONDS = 60,      /* well within the time for which a noded remembers a step that has ended */
    BYTES_PER_MICROSECOND = 50, /* of messages that were not asked for */
};

struct bulk_queue {
    bus *link;
    GThread *thread;

    GMutex lock; /* over the rest */
    GCond changed;
    GSequence *waiting;
    GHashTable *names; /* a set */
    size_t bytes;
    bool stopping;
};

void bulk_message_free(struct bulk_message *message)
{
    g_ptr_array_unref(message->parts);
    arena_free(message->pool);
}

static int smallest_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct bulk_message *one = left, *other = right;
    if (one->size != other->size)
        return one->size < other->size ? -1 : 1;
    return (one->queued_at > other->queued_at) - (one->queued_at < other->queued_at);
}

static struct bulk_message *pop(struct bulk_queue *queue)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue->waiting);
    struct bulk_message *message = g_sequence_get(first);
    g_sequence_remove(first);
    g_hash_table_remove(queue->names, message->name);
    queue->bytes -= message->size;
    return message;
}

/* NULL once it is stopping. */
static struct bulk_message *take_next(struct bulk_queue *queue, int64_t not_before)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->lock);
    while (!queue->stopping && g_get_monotonic_time() < not_before)
        g_cond_wait_until(&queue->changed, &queue->lock, not_before);
    while (!queue->stopping && g_sequence_is_empty(queue->waiting))
        g_cond_wait(&queue->changed, &queue->lock);
    return queue->stopping ? NULL : pop(queue);
}

static void *serve(void *context)
{
    struct bulk_queue *queue = context;
    int64_t not_before = 0;
    for (struct bulk_message *message; (message = take_next(queue, not_before)); bulk_message_free(message)) {
        const int64_t now = g_get_monotonic_time();
        if (now > message->queued_at + MAX_WAIT_SECONDS * G_TIME_SPAN_SECOND || !message->complete(message))
            continue;
        bus_send(queue->link, message->to, message->envelope);
        bus_flush(queue->link);
        not_before = message->was_asked_for ? 0 : now + (int64_t)(message->size / BYTES_PER_MICROSECOND);
    }
    return NULL;
}

struct bulk_queue *bulk_queue_start(bus *link)
{
    struct bulk_queue *queue = g_new0(struct bulk_queue, 1);
    queue->link = link;
    queue->waiting = g_sequence_new(NULL);
    queue->names = g_hash_table_new(g_str_hash, g_str_equal);
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    queue->thread = g_thread_new("bulk", serve, queue);
    return queue;
}

/* Larger messages keep no smaller one out. */
bool bulk_queue_wants(struct bulk_queue *queue, const char *name, size_t size)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->lock);
    if (g_hash_table_contains(queue->names, name))
        return false;
    if (queue->bytes < MAX_QUEUED_BYTES)
        return true;
    const struct bulk_message *largest = g_sequence_get(g_sequence_iter_prev(g_sequence_get_end_iter(queue->waiting)));
    return size < largest->size / 2;
}

void bulk_queue_add(struct bulk_queue *queue, struct bulk_message *message)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->lock);
    message->queued_at = g_get_monotonic_time();
    g_sequence_insert_sorted(queue->waiting, message, smallest_first, NULL);
    g_hash_table_add(queue->names, (char *)message->name);
    queue->bytes += message->size;
    g_cond_signal(&queue->changed);
}

void bulk_queue_stop(struct bulk_queue *queue)
{
    g_mutex_lock(&queue->lock);
    queue->stopping = true;
    g_cond_signal(&queue->changed);
    g_mutex_unlock(&queue->lock);
    g_thread_join(queue->thread);

    while (!g_sequence_is_empty(queue->waiting))
        bulk_message_free(pop(queue));
    g_sequence_free(queue->waiting);
    g_hash_table_unref(queue->names);
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->changed);
    g_free(queue);
}
