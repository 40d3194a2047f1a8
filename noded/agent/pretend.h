/* For measuring a controller: "skerry-noded --pretend" takes launches, runs nothing, and stores nothing.
 *
 * A script whose last line begins "sleep SECONDS" lasts that long, and any other succeeds at once. Each node says its
 * own hello, as often as a real one would. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/node.pb-c.h"

struct pretence *pretence_new(const struct agent *agent);
void pretence_free(struct pretence *pretence);

void pretence_launch(struct pretence *pretence, const Launch *launch, arena *pool);
void pretence_end(struct pretence *pretence, const StepKey *key);
void pretence_forget(struct pretence *pretence, const StepKey *key);

/* Adds a node's steps to hello, which borrows them, and repeats their results. */
void pretence_list(struct pretence *pretence, const char *node, NodeHello *hello, arena *pool);
