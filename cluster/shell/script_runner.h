/* Runs the core's script calls on threads, each with a clean environment and a time limit. */
#pragma once

#include <uv.h>

#include "proto/script_call.pb-c.h"

struct runner;

/* Both are called on the loop's thread. */
struct runner_listener {
    void (*finished)(void *context, uint64_t number, const char *failure); /* failure is NULL after a success */
    void (*drained)(void *context);                                        /* after each burst of those */
    void *context;
};

struct runner *runner_new(uv_loop_t *loop, struct runner_listener listener);

/* Copies the script call, unless it has had it already, from a core that a new one has replaced. Safe on any thread. */
void runner_add(struct runner *runner, const ScriptCall *script_call);

/* Gives the programs that are running a moment to end, and kills the rest. Calls finished for those that did end.
 * ScriptCalls that are added later are dropped. */
void runner_stop(struct runner *runner);

/* The loop must run once more to finish. */
void runner_free(struct runner *runner);
