/* Bounds the offers that an origin has out with one other cluster, so that a long queue is not copied everywhere. The
 * rest wait their turn, oldest first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WINDOW_OFFERS 1000

struct window {
    GQueue backlog; /* each a queue of struct window_entry */
    GQueue offered;
    GQueue refused;
};

/* An offer's place in a window. It begins zeroed. */
struct window_entry {
    GList link;
    GQueue *queue; /* NULL outside the window */
};

/* The entry counts as offered if there is room and none waits for it; otherwise it goes to the end of the backlog. */
void window_enter(struct window *window, struct window_entry *entry);
void window_leave(struct window_entry *entry);

/* The next entry whose offer may go out, which counts as offered from now on; or NULL. */
struct window_entry *window_admit(struct window *window);

/* A refused offer makes room for another, until window_retry_refused puts them all back in the backlog. */
void window_refuse(struct window *window, struct window_entry *entry);
void window_retry_refused(struct window *window);

static inline bool window_is_offered(const struct window *window, const struct window_entry *entry)
{
    return entry->queue == &window->offered;
}

static inline bool window_is_refused(const struct window *window, const struct window_entry *entry)
{
    return entry->queue == &window->refused;
}
