/* Puts the core's questions to job_submit.lua, one at a time, on a thread of its own. */
#pragma once

#include <uv.h>

#include "cluster/shell/interpreter.h"

struct lua_thread;

/* Both are called on the loop's thread. */
struct lua_thread_listener {
    void (*answered)(void *context, const char *key, const JobSubmitAnswer *answer);
    void (*drained)(void *context); /* after each burst of those */
    void *context;
};

struct lua_thread *lua_thread_new(uv_loop_t *loop, struct lua_thread_listener listener);

/* Takes the script, which may be NULL, for the questions to come. */
void lua_thread_use(struct lua_thread *lua_thread, interpreter *script);

/* Takes a packed JobSubmitQuestion. Cases whose turn has not come within patience_ms are refused, since their command
 * may be about to give up. */
void lua_thread_ask(struct lua_thread *lua_thread, GBytes *question, int64_t patience_ms);

/* Drops the questions that are open. The loop must run once more to finish. */
void lua_thread_free(struct lua_thread *lua_thread);
