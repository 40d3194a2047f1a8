/* What fedd gives to skerry-noded --conf-server: the nodes' login, and a copy of what a controller last sent of its
 * files, so that a large cluster's nodes do not all ask the controller. Both are for root alone. */
#pragma once

#include "federation/route/router.h"

struct node_files *node_files_new(const struct conf *conf, const router *routes);
void node_files_free(struct node_files *files);

/* The reply, in pool; NULL if the request is for a controller or dbd to answer. */
const Envelope *node_files_answer(const struct node_files *files, arena *pool, const Envelope *request);

/* For each reply that comes from one of those. */
void node_files_remember(struct node_files *files, const Envelope *request, const Envelope *reply);
