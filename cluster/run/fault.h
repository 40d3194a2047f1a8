/* What becomes of jobs when a node fails them. */
#pragma once

#include "cluster/run/step.h"

/* Requeues it if it allows that, or else ends it as NODE_FAIL. */
void fault_fail_job(struct core *core, struct job *job);

/* The node is down, or has forgotten what it was running: nothing more will be heard of it. */
void fault_lose_node(struct core *core, struct node *node);

/* For step.c, while it takes in any result: acts if the node step was lost, or its node may be at fault. */
void fault_note(struct core *core, const struct node_step *node_step, const StepResult *result);

/* A node step from before the store was restored, which its node does not hold, may have run: it must not run again.
 * Ends the node's jobs that have one. */
void fault_drop_doubtful_node_steps(struct core *core, struct node *node, GHashTable *held);

/* After a restart: fails the jobs on nodes that slurm.conf no longer has. */
void fault_drop_vanished_nodes(struct core *core);
