/* The connections from a step's nodes. The command listens, the controller tells the nodes where, and they connect:
 * once for each node of each component. */
#pragma once

#include "common/client/client.h"
#include "common/stream/stream.h"

struct step_node {
    struct step_nodes *step_nodes;
    size_t component; /* an index in the page of views */
    const NodeShare *share;
    stream *link; /* NULL until it has called, and once it has finished */
    bool finished;
    bool sent_end;
    char *error_text; /* the error in its End */
};

/* Only receive is required. */
struct step_nodes_handler {
    /* Every frame, from the greeting to the end. */
    void (*receive)(void *context, struct step_node *node, const Frame *frame);
    void (*drained)(void *context, struct step_node *node);
    /* Called once for each node, while any link of its is still open. trouble is NULL if all went well. */
    void (*finished)(void *context, struct step_node *node, const char *error_text);
    void *context;
};

typedef struct step_nodes {
    uv_loop_t loop; /* for the command's own handles too */
    struct step_nodes_handler handler;
    stream_listener *listener;
    GHashTable *expected;          /* "COMPONENT NODE" to each node that has not called */
    struct step_node unidentified; /* stands for a stream until its greeting */
    struct step_node *nodes;
    size_t count;
    size_t unfinished;
    bool paused;
    uv_timer_t silence;
    uint64_t silence_ms;
} step_nodes;

/* Starts to listen. */
step_nodes *step_nodes_new(const client *link, struct step_nodes_handler handler, GError **err);

/* Closes every handle that is still on the loop, so their memory must be valid until then. */
void step_nodes_free(step_nodes *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_nodes, step_nodes_free)

/* What tells the nodes where to call, and why. In pool. */
StreamSetup *step_nodes_setup(step_nodes *all, StreamSetup__Purpose purpose, arena *pool);

/* Names the nodes that will call, before the loop first runs. Borrows the page. */
void step_nodes_expect(step_nodes *all, const StepPage *step);

/* Asks the nodes of a running step, or of a job, to call, and expects them. The reply is in pool. */
const StepPage *step_nodes_attach(step_nodes *all, client *link, const char *cluster, JobRef *step, StreamSetup *setup,
                                  arena *pool, GError **err);

/* Gives up on the nodes that have not finished, once none has said anything for this long. 0 is never. */
void step_nodes_limit_silence(step_nodes *all, uint64_t milliseconds);

/* Runs the loop until every node has finished. */
void step_nodes_run(step_nodes *all);

/* These reach the nodes that are connected. */
void step_nodes_send(step_nodes *all, const Frame *frame);
void step_nodes_pause(step_nodes *all, bool paused);

#define STEP_NODES_SEND(all, ...) \
    step_nodes_send(all, &(Frame){PROTOBUF_C_MESSAGE_INIT(&frame__descriptor), __VA_ARGS__})

bool step_nodes_all_connected(const step_nodes *all);

/* EACH_STEP_NODE (node, all) */
#define EACH_STEP_NODE(node, all) \
    for (struct step_node *node = (all)->nodes; (node) < (all)->nodes + (all)->count; (node)++)
