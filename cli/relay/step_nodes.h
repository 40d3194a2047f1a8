/* The nodes of a step, as they call a command back: one connection for each node of each component. */
#pragma once

#include "common/client/client.h"
#include "common/stream/stream.h"

struct caller_node {
    struct callers *callers;
    size_t component; /* an index in the page of views */
    const NodeShare *share;
    stream *link; /* NULL until it has called, and once it has finished */
    bool finished;
    bool said_end;
    char *trouble; /* the error in its End */
};

/* Only receive is required. */
struct callers_handler {
    /* Every frame, from the greeting to the end. */
    void (*receive)(void *context, struct caller_node *node, const Frame *frame);
    void (*drained)(void *context, struct caller_node *node);
    /* Called once for each node, while any link of its is still open. trouble is NULL if all went well. */
    void (*finished)(void *context, struct caller_node *node, const char *trouble);
    void *context;
};

typedef struct callers {
    uv_loop_t loop; /* for the command's own handles too */
    struct callers_handler handler;
    stream_listener *listener;
    GHashTable *expected;        /* "COMPONENT NODE" to each node that has not called */
    struct caller_node stranger; /* stands for a stream until its greeting */
    struct caller_node *nodes;
    size_t count;
    size_t unfinished;
    bool paused;
    uv_timer_t silence;
    uint64_t silence_ms;
} callers;

/* Starts to listen. */
callers *callers_new(const client *link, struct callers_handler handler, GError **err);

/* Closes every handle that is still on the loop, so their memory must be valid until then. */
void callers_free(callers *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(callers, callers_free)

/* What tells the nodes where to call, and why. In pool. */
StreamSetup *callers_setup(callers *all, StreamSetup__Purpose purpose, arena *pool);

/* Names the nodes that will call, before the loop first runs. Borrows the page. */
void callers_expect(callers *all, const StepPage *step);

/* Asks the nodes of a running step, or of a job, to call, and expects them. The reply is in pool. */
const StepPage *callers_summon(callers *all, client *link, const char *cluster, JobRef *step, StreamSetup *setup,
                               arena *pool, GError **err);

/* Gives up on the nodes that have not finished, once none has said anything for this long. 0 is never. */
void callers_limit_silence(callers *all, uint64_t milliseconds);

/* Runs the loop until every node has finished. */
void callers_run(callers *all);

/* These reach the nodes that are connected. */
void callers_send(callers *all, const Frame *frame);
void callers_pause(callers *all, bool paused);

#define CALLERS_SEND(all, ...) callers_send(all, &(Frame){PROTOBUF_C_MESSAGE_INIT(&frame__descriptor), __VA_ARGS__})

bool callers_all_called(const callers *all);

/* EACH_CALLER (node, all) */
#define EACH_CALLER(node, all) \
    for (struct caller_node *node = (all)->nodes; (node) < (all)->nodes + (all)->count; (node)++)
