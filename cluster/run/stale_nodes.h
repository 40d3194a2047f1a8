/* Keeps jobs off nodes that do not have the controller's configuration.
 *
 * After a change, a node takes no job until it reports the new files, which is a matter of moments and is not recorded.
 * It counts as drained only once it has tried and failed, or has not answered in time. */
#pragma once

#include "cluster/run/step.h"
#include "proto/conf.pb-c.h"

/* report is NULL for a simulated node, which has no files. */
void stale_nodes_note_hello(struct core *core, struct node *node, const ConfReport *report);

/* For a node step that its node does not hold: whether its job must not begin there, having been placed before the node
 * was known to have other files. */
bool stale_nodes_bar_launch(const struct node_step *node_step);

/* Once it is certain that the node has other files, fails those jobs. held has the node steps that it holds. */
void stale_nodes_fail_barred_jobs(struct core *core, const struct node *node, GHashTable *held);
