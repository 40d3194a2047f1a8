/* A node that does not know a job's user is at fault, unless no node does. So the first few are drained, in doubt, and
 * the job is tried elsewhere. If the user's jobs then start somewhere, those nodes stay drained. If yet another node
 * does not know the user, the job fails and they return to service. */
#pragma once

#include "cluster/node/machine.h"

/* Whether the node is taken to be at fault, and so has been drained. */
bool unknown_user_blames_node(struct core *core, struct node *node, uint32_t uid, size_t partition_size);

/* Some node knew the user at that time. */
void unknown_user_note_known(struct core *core, uint32_t uid, int64_t time);
