/* For measuring a controller: "skerry-noded --pretend" takes launches, runs nothing, and stores nothing.
 *
 * A script whose last line begins "sleep SECONDS" lasts that long, and any other succeeds at once. Each node says its
 * own hello, as often as a real one would. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/node.pb-c.h"

struct pretend_steps *pretend_new(const struct agent *agent);
void pretend_free(struct pretend_steps *pretend);

void pretend_launch(struct pretend_steps *pretend, const Launch *launch, arena *pool);
void pretend_end(struct pretend_steps *pretend, const StepKey *key);
void pretend_forget(struct pretend_steps *pretend, const StepKey *key);

/* Adds a node's steps to hello, which borrows them, and repeats their results. */
void pretend_list(struct pretend_steps *pretend, const char *node, NodeHello *hello, arena *pool);
