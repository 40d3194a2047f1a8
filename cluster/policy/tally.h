/* What was last counted for a job, so that it can be taken back. policy_track and policy_forget are defined here. */
#pragma once

#include "cluster/policy/binding.h"

struct tally_part {
    const struct binding *binding;
    struct footprint *footprint; /* while it has resources */
    struct charge *charge;       /* while it runs */
};

/* Of a job that the accrue limits hold back, or once did. */
struct delay {
    struct meter *held_back_by; /* NULL if they no longer do */
    GList place_in_line;
    int64_t until;
};

struct tally {
    uint32_t edition;          /* of the index that the bindings and meters are in */
    uint32_t submitted : 31;   /* how many jobs it is counted as */
    bool accruing : 1;         /* a pending job accrues age while it holds a place under the accrue limits */
    struct delay *delay;       /* or NULL */
    struct tally_part parts[]; /* one for each component */
};

/* The binding of a job's component in one partition. */
const struct binding *tally_binding(const struct core *core, const struct job *job, size_t component,
                                    const char *partition);

/* When the job began to accrue age, or 0 if it is not accruing. */
int64_t tally_accrual_start(const struct core *core, const struct job *job);
