/* A child process whose end is reported on a libuv loop. */
#pragma once

#include <uv.h>

#include "common/process/spawn.h"

typedef struct child_watch child_watch;

/* status is as wait gives it. The child has been reaped, and its watch must no longer be used. */
typedef void (*child_ended)(void *context, int status);

/* Starts a program as spawn_start does. NULL, with err set, if it cannot. */
child_watch *child_watch_start(uv_loop_t *loop, const struct spawn_spec *spec, child_ended ended, void *context,
                               GError **err);

/* Kills the process group of a child that was given a new session. Its end is reported as usual. */
void child_watch_kill(const child_watch *watch);

/* The child runs on and is reaped, but its end is not reported, and the loop does not wait for it. */
void child_watch_forget(child_watch *watch);
