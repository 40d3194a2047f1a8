/* The roll of steps: every launch that this noded has taken, until the controller has committed its result. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/shepherd.pb-c.h"

/* Finds the steps in the spool again: running, ended or lost. */
struct roll *roll_open(const struct agent *agent, GError **err);

/* Leaves the steps running. */
void roll_close(struct roll *roll);

/* Does nothing if the key is on the roll, or lately was. */
void roll_launch(struct roll *roll, const Launch *launch);

/* An order to end a step that was never launched ends it there and then. */
void roll_order(struct roll *roll, const StepKey *key, const Order *order);

void roll_forget(struct roll *roll, const StepKey *key);

/* Adds every key to hello, which borrows them. */
void roll_list(const struct roll *roll, NodeHello *hello, arena *pool);

/* Results are sent as steps end, and again with each call until they are forgotten. */
void roll_repeat_results(struct roll *roll);
