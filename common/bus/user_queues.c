#include "common/bus/user_queues.h"

#include "common/base/limits.h"

enum {
    MAX_WAITING_MESSAGES = 1024,
    MAX_WAITING_BYTES = 4 * MAX_MESSAGE_BYTES,
};

struct user_queues {
    void (*admit)(void *context, struct message *message);
    void *context;
    GThreadPool *threads;

    GMutex lock; /* over the rest */
    GHashTable *by_user;
    bool is_closing;
};

struct user_queue {
    char *user;
    GQueue messages;
    size_t bytes;
};

static void discard(void *message)
{
    arena_free(((struct message *)message)->pool);
}

static void queue_free(void *item)
{
    struct user_queue *queue = item;

    g_queue_clear_full(&queue->messages, discard);
    g_free(queue->user);
    g_free(queue);
}

/* With none left, it frees the queue. */
static struct message *take_next(user_queues *queues, struct user_queue *queue)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&queues->lock);
    struct message *message = queues->is_closing ? NULL : g_queue_pop_head(&queue->messages);

    if (message)
        queue->bytes -= message->envelope->body.len;
    else
        g_hash_table_remove(queues->by_user, queue->user);
    return message;
}

static void serve(void *queue, void *context)
{
    user_queues *queues = context;

    for (struct message *message; (message = take_next(queues, queue));)
        queues->admit(queues->context, message);
}

user_queues *user_queues_new(void (*admit)(void *context, struct message *message), void *context)
{
    user_queues *queues = g_new(user_queues, 1);

    *queues = (user_queues){admit, context, g_thread_pool_new(serve, queues, -1, false, NULL),
                            .by_user = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, queue_free)};
    g_mutex_init(&queues->lock);
    return queues;
}

void user_queues_free(user_queues *queues)
{
    g_mutex_lock(&queues->lock);
    queues->is_closing = true;
    g_mutex_unlock(&queues->lock);
    g_thread_pool_free(queues->threads, false, true);
    g_hash_table_unref(queues->by_user);
    g_mutex_clear(&queues->lock);
    g_free(queues);
}

bool user_queues_is_busy(user_queues *queues, const char *user)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&queues->lock);

    return g_hash_table_contains(queues->by_user, user);
}

void user_queues_add(user_queues *queues, const char *user, struct message *message)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&queues->lock);
    struct user_queue *queue = g_hash_table_lookup(queues->by_user, user);

    if (!queue) {
        queue = g_new0(struct user_queue, 1);
        queue->user = g_strdup(user);
        g_hash_table_insert(queues->by_user, queue->user, queue);
        g_thread_pool_push(queues->threads, queue, NULL);
    }
    if (queue->messages.length >= MAX_WAITING_MESSAGES || queue->bytes >= MAX_WAITING_BYTES) {
        discard(message);
        return;
    }
    g_queue_push_tail(&queue->messages, message);
    queue->bytes += message->envelope->body.len;
}
