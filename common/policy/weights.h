/* Weights by resource, as in TRESBillingWeights and PriorityWeightTRES: "CPU=1.0,Mem=0.25G,GRES/gpu=2". */
#pragma once

#include "common/policy/tres.h"

struct weight {
    const char *resource;
    double each; /* for a unit: a megabyte, in the case of memory */
};

struct weights {
    size_t count;
    struct weight *items;
};

/* In pool. NULL text gives no weights. A suffix K, M, G, T or P says how many units a weight is for. */
bool weights_parse(arena *pool, const char *text, struct weights *weights, GError **err);

/* What a second of these resources costs, never less than 0: without weights, the CPUs. With largest_only
 * (PriorityFlags=MAX_TRES), only the dearest of those that nodes have counts, and the others are added to it. */
double weights_bill(struct weights weights, struct tres_list resources, bool largest_only);
