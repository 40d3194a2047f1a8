/* Keeps the Launch that goes to each of a step's nodes from growing with their number. A node needs its own shares in
 * full, but of the other nodes only the names, counts and ranks. Those mostly follow a pattern, so they are sent as a
 * short Outline, which the node unfolds. */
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
