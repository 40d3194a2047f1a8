#include "federation/protocol/window.h"

void window_leave(struct seat *seat)
{
    if (seat->row)
        g_queue_unlink(seat->row, &seat->link);
    seat->row = NULL;
}

static void move(struct seat *seat, GQueue *row)
{
    window_leave(seat);
    seat->link.data = seat;
    seat->row = row;
    g_queue_push_tail_link(row, &seat->link);
}

void window_enter(struct window *window, struct seat *seat)
{
    bool has_room = window->offered.length < WINDOW_OFFERS && window->backlog.length == 0;
    move(seat, has_room ? &window->offered : &window->backlog);
}

struct seat *window_admit(struct window *window)
{
    struct seat *next = window->offered.length < WINDOW_OFFERS ? g_queue_peek_head(&window->backlog) : NULL;
    if (next)
        move(next, &window->offered);
    return next;
}

void window_refuse(struct window *window, struct seat *seat)
{
    move(seat, &window->refused);
}

void window_forgive(struct window *window)
{
    for (struct seat *seat; (seat = g_queue_peek_head(&window->refused));)
        move(seat, &window->backlog);
}
