/* A launch goes to each of a step's nodes, so it must not grow with their number. A node needs its own shares in full,
 * and of the others only names, counts and ranks, which mostly follow a pattern. */
#pragma once

#include "common/base/pb.h"
#include "proto/node.pb-c.h"

typedef struct outliner outliner;

/* Borrows all that whole points to. What it makes is in pool, and outlasts it. */
outliner *outliner_new(const Launch *whole, arena *pool);
void outliner_free(outliner *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outliner, outliner_free)

/* The launch to send to that node. */
Launch outliner_launch(const outliner *source, const char *node);

/* Gives a launch that has arrived its shares back. Those of other nodes may lack their CPU ids and GRES. */
bool outline_unfold(Launch *launch, arena *pool, GError **err);
