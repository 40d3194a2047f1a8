/* Connections to an X11 display, carried inside a stream. The node opens them and srun completes them. */
#pragma once

#include "common/stream/stream.h"

typedef struct tunnels tunnels;

/* Returns a socket that is connected to the display, or -1. */
typedef int (*tunnel_opener)(void *context);

/* The opener is NULL on the node. The set must be freed before link is closed. */
tunnels *tunnels_new(uv_loop_t *loop, stream *link, tunnel_opener opener, void *context);
void tunnels_free(tunnels *set);

/* Takes a socket that a task has connected. */
void tunnels_add(tunnels *set, int descriptor);

/* Call these for each Frame with a tunnel, and whenever link has drained. */
void tunnels_receive(tunnels *set, const Tunnel *message);
void tunnels_resume(tunnels *set);
