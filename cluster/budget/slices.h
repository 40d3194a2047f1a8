/* This cluster's slices. Private to this folder. */
#pragma once

#include "cluster/budget/budget.h"
#include "common/budget/lease.h"

struct holding {
    struct tenant tenant;
    Slice stored;
};

struct demotion {
    uint32_t job;
    size_t component;
    const char *qos; /* interned */
};

struct budgets {
    const Policy *policy; /* NULL if it has no budgets */
    budget_index *index;
    GHashTable *holdings; /* by budget */
    GHashTable *touched;  /* the set of those to look at in the next flush */
    GArray *demotions;
    int64_t last_tick;
};

/* Begins one if need be. Whatever the caller changes in it is stored and reported at the next flush. */
struct tenant *slices_tenant(struct core *core, uint64_t budget);
