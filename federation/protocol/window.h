/* Bounds the offers that an origin has out with one other cluster, so that a long queue is not copied everywhere. The
 * rest wait their turn, oldest first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WINDOW_OFFERS 1000

struct window {
    GQueue backlog; /* each a queue of struct seat */
    GQueue offered;
    GQueue refused;
};

/* One offer's place. It begins zeroed. */
struct seat {
    GList link;
    GQueue *row; /* NULL outside the window */
};

/* The seat counts as offered if there is room and none waits for it; otherwise it goes to the end of the backlog. */
void window_enter(struct window *window, struct seat *seat);
void window_leave(struct seat *seat);

/* The next seat whose offer may go out, which counts as offered from now on; or NULL. */
struct seat *window_admit(struct window *window);

/* A refused offer makes room for another, until window_forgive puts them all back in the backlog. */
void window_refuse(struct window *window, struct seat *seat);
void window_forgive(struct window *window);

static inline bool window_is_offered(const struct window *window, const struct seat *seat)
{
    return seat->row == &window->offered;
}

static inline bool window_is_refused(const struct window *window, const struct seat *seat)
{
    return seat->row == &window->refused;
}
