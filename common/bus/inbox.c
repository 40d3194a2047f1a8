/* A bounded queue that wakes the loop. */
#include "common/bus/inbox.h"

enum {
    MAX_WAITING = 16384
};

struct inbox {
    struct bus_listener listener;
    uv_async_t wake;
    int connected;
    int peers_changed;

    GMutex lock;
    GCond has_room;
    GPtrArray *waiting;
    bool shut; /* only the loop's thread changes it */
};

static void discard(void *message)
{
    arena_free(((struct message *)message)->pool);
}

static GPtrArray *take_waiting(inbox *box)
{
    g_mutex_lock(&box->lock);
    GPtrArray *burst = box->waiting;
    box->waiting = g_ptr_array_new();
    g_cond_broadcast(&box->has_room);
    g_mutex_unlock(&box->lock);
    return burst;
}

static void deliver(const inbox *box, struct message *message)
{
    const struct bus_listener *listener = &box->listener;

    if (!box->shut && message->envelope && envelope_check_protocol(message->envelope, NULL)) {
        listener->receive(listener->context, message);
        return;
    }
    if (!box->shut && message->envelope && listener->mismatched)
        listener->mismatched(listener->context, message);
    if (!box->shut && !message->envelope && listener->absent && message->from.instance)
        listener->absent(listener->context, message->from, g_ascii_strtoull(message->from.instance, NULL, 10));
    discard(message);
}

static void on_wake(uv_async_t *wake)
{
    inbox *box = wake->data;
    const struct bus_listener *listener = &box->listener;
    g_autoptr(GPtrArray) burst = take_waiting(box);

    if (g_atomic_int_exchange(&box->peers_changed, false) && !box->shut && listener->peers_changed)
        listener->peers_changed(listener->context);
    if (g_atomic_int_exchange(&box->connected, false) && listener->connected)
        listener->connected(listener->context);
    for (unsigned i = 0; i < burst->len; i++)
        deliver(box, burst->pdata[i]);
    if (!box->shut && listener->drained)
        listener->drained(listener->context);
}

inbox *inbox_new(uv_loop_t *loop, struct bus_listener listener)
{
    inbox *box = g_new0(inbox, 1);

    box->listener = listener;
    box->waiting = g_ptr_array_new();
    g_mutex_init(&box->lock);
    g_cond_init(&box->has_room);
    uv_async_init(loop, &box->wake, on_wake);
    box->wake.data = box;
    return box;
}

void inbox_set_listener(inbox *box, struct bus_listener listener)
{
    box->listener = listener;
}

void inbox_add(inbox *box, struct message *message)
{
    g_mutex_lock(&box->lock);
    while (box->waiting->len >= MAX_WAITING && !box->shut)
        g_cond_wait(&box->has_room, &box->lock);
    g_ptr_array_add(box->waiting, message);
    g_mutex_unlock(&box->lock);
    uv_async_send(&box->wake);
}

void inbox_note_connection(inbox *box)
{
    g_atomic_int_set(&box->connected, true);
    uv_async_send(&box->wake);
}

void inbox_note_peers(inbox *box)
{
    g_atomic_int_set(&box->peers_changed, true);
    uv_async_send(&box->wake);
}

void inbox_shut(inbox *box)
{
    g_mutex_lock(&box->lock);
    box->shut = true;
    g_cond_broadcast(&box->has_room);
    g_mutex_unlock(&box->lock);
}

static void on_closed(uv_handle_t *wake)
{
    inbox *box = wake->data;

    g_ptr_array_set_free_func(box->waiting, discard);
    g_ptr_array_unref(box->waiting);
    g_cond_clear(&box->has_room);
    g_mutex_clear(&box->lock);
    g_free(box);
}

void inbox_free(inbox *box)
{
    uv_close((uv_handle_t *)&box->wake, on_closed);
}
