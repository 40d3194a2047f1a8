/* srun or sattach, joined to a running step: it passes on output, input and signals until the tasks have ended. */
#pragma once

#include "cli/relay/allgather.h"
#include "cli/relay/input.h"
#include "cli/relay/tasks.h"
#include "common/stream/tunnel.h"

/* This end of a standard stream. */
struct local_stream {
    int descriptor; /* -1 if it does not come here */
    uint32_t rank;  /* the only one that uses it, or EVERY_RANK */
};

struct task_streams {
    struct local_stream input; /* all components that take input share the first one's descriptor */
    struct local_stream output;
    struct local_stream error;
    bool label;
};

struct relay_plan {
    const struct task_streams *streams; /* one for each component */
    bool terminal;
    bool x11;
    bool kill_on_bad_exit;
    bool outlive_nodes;
    bool is_attached;                  /* as sattach is: after an error it leaves, and the step runs on */
    uint32_t seconds_after_first_exit; /* until the other tasks are killed; 0 is never */
};

typedef struct relay {
    step_nodes *nodes;
    struct relay_plan plan;
    const char *step_name;
    struct tasks tasks;
    output *out;
    input *in;                    /* NULL if no task takes input */
    struct label *last_labels[2]; /* of the tasks that last wrote output, and errors */
    allgather *rounds;
    tunnels **displays; /* in the order of the nodes */
    uv_timer_t report_timer;
    uv_timer_t kill_timer;
    uv_signal_t resize_watch;

    bool killing;
    bool streams_failed; /* at this end */
    bool has_failed;     /* something other than a task has failed */
    bool abandoned;      /* ends relay_run at once */
    int forced_status;   /* in place of the tasks', unless it is 0 */
} relay;

/* Listens for the nodes. */
relay *relay_new(const client *link, GError **err);

/* Also closes any handle that the command has put on the loop. */
void relay_free(relay *io);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(relay, relay_free)

/* After step_nodes_expect. Borrows the name and the streams. */
void relay_begin(relay *io, const char *step_name, struct relay_plan plan);

/* Returns the exit status, when every node has finished and the output is written. */
int relay_run(relay *io);
