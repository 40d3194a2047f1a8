/* Puts the core's questions to job_submit.lua, one at a time, on a thread of its own. */
#pragma once

#include <uv.h>

#include "cluster/shell/interpreter.h"

typedef struct screener screener;

/* Both are called on the loop's thread. */
struct screener_listener {
    void (*answered)(void *context, const char *key, const ScreenAnswer *answer);
    void (*drained)(void *context); /* after each burst of those */
    void *context;
};

screener *screener_new(uv_loop_t *loop, struct screener_listener listener);

/* Takes the script, which may be NULL, for the questions to come. */
void screener_use(screener *desk, interpreter *script);

/* Takes a packed ScreenQuestion. Cases whose turn has not come within patience_ms are refused, since their command may
 * be about to give up. */
void screener_ask(screener *desk, GBytes *question, int64_t patience_ms);

/* Drops the questions that are open. The loop must run once more to finish. */
void screener_free(screener *desk);
