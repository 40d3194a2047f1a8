/* skerry node: adding a node to slurm.conf on the controller's host, and setting up the node's own. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row node_join_options[];

bool node_add(const struct request *request, GError **err);
bool node_join(const struct request *request, GError **err);
