#include "federation/protocol/window.h"

void window_leave(struct window_entry *entry)
{
    if (entry->queue)
        g_queue_unlink(entry->queue, &entry->link);
    entry->queue = NULL;
}

static void move(struct window_entry *entry, GQueue *queue)
{
    window_leave(entry);
    entry->link.data = entry;
    entry->queue = queue;
    g_queue_push_tail_link(queue, &entry->link);
}

void window_enter(struct window *window, struct window_entry *entry)
{
    bool has_room = window->offered.length < WINDOW_OFFERS && window->backlog.length == 0;
    move(entry, has_room ? &window->offered : &window->backlog);
}

struct window_entry *window_admit(struct window *window)
{
    struct window_entry *next = window->offered.length < WINDOW_OFFERS ? g_queue_peek_head(&window->backlog) : NULL;
    if (next)
        move(next, &window->offered);
    return next;
}

void window_refuse(struct window *window, struct window_entry *entry)
{
    move(entry, &window->refused);
}

void window_retry_refused(struct window *window)
{
    for (struct window_entry *entry; (entry = g_queue_peek_head(&window->refused));)
        move(entry, &window->backlog);
}
