/* How far a reader has got in the events of each cluster, and that as one word: "alpha:5f3a.1c,beta@1767225600". */
#pragma once

#include "common/base/pb.h"
#include "proto/event.pb-c.h"

struct place {
    const char *cluster;
    Position position; /* with incarnation 0 until the cluster has answered, */
    int64_t since;     /* and until then, the time from which its events are wanted; 0 for all that it keeps */
};

/* These take an array of struct place. */
bool cursor_parse(const char *text, GPtrArray *places, arena *pool, GError **err);
char *cursor_format(const GPtrArray *places); /* the caller frees it */

/* The cluster's place, which is added, in pool, if it has none. */
struct place *cursor_place(GPtrArray *places, const char *cluster, arena *pool);
