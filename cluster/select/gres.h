/* Requests for generic resources: "gpu", "gpu:2", "gpu:a100:2,nic". */
#pragma once

#include "cluster/select/shape.h"

/* Fills shape->gres from its spec, typed needs first. */
bool gres_apply(const struct conf *conf, struct shape *shape, GError **err);

/* False too for a spec whose lists are malformed. */
bool gres_wants_gpus(const struct conf *conf, const JobSpec *spec);

/* The need that is counted for the whole job, or NULL. There is at most one. */
const struct gres_need *gres_spread_need(const struct shape *shape);

/* How much of a need falls on a node that runs this many tasks and has this much of what is spread. */
uint64_t gres_amount(const struct gres_need *need, uint32_t tasks, uint64_t spread);
