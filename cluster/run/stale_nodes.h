/* Keeps jobs off nodes that do not have the controller's configuration.
 *
 * After a change, a node takes no job until it reports the new files, which is a matter of moments and is not recorded.
 * It counts as drained only once it has tried and failed, or has not answered in time. */
#pragma once

#include "cluster/node/machine.h"
#include "proto/conf.pb-c.h"

/* report is NULL for a simulated node, which has no files. */
void stale_nodes_note_hello(struct core *core, struct node *node, const ConfReport *report);
