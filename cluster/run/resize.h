/* Changing the nodes of a job while it runs. */
#pragma once

#include "cluster/job/job.h"

/* Adds a node, which comes last, to a component. The share has no CPU or device ids yet. */
void resize_add_node(struct core *core, struct job *job, size_t component, NodeShare *share);

/* These end the steps on some of a job's nodes, the extern one last, and then resize it. They do nothing to a job that
 * is ending, and must leave it its first node. */
void resize_cancel_component(struct core *core, struct job *job, size_t component, uint32_t uid);
void resize_drop_node(struct core *core, struct job *job, const char *node);

/* For step.c: a node step that was dismissed has ended. */
void resize_proceed(struct core *core, struct job *job);
