/* This cluster's slices. Private to this folder. */
#pragma once

#include "cluster/policy/allocation/allocation.h"
#include "common/allocation/lease.h"

struct held_slice {
    struct local_slice local;
    Slice stored;
};

struct demotion {
    uint64_t serial; /* of the job */
    size_t component;
    const char *qos; /* interned */
};

struct allocations {
    const Policy *policy; /* NULL if it has no allocations */
    allocation_index *index;
    GHashTable *held_slices; /* by allocation */
    GHashTable *touched;     /* the set of those to look at in the next flush */
    GArray *demotions;
};

/* Begins one if need be. Whatever the caller changes in it is stored and reported at the next flush. */
struct local_slice *slices_find(struct core *core, uint64_t allocation);
