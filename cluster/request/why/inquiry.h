/* Why a job waits, cause by cause, in words for its owner. The scheduler stops at the first obstacle; an inquiry
 * finds them all. A new kind of cause is an explainer, and a row in why.c or a feature's explain_job. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/why.pb-c.h"

struct inquiry {
    struct core *core;
    const struct job *job;
    const Caller *asker;
    const struct partition *partition; /* the one that is being looked at, or NULL */
    Prospect *prospect;                /* gathers the causes */
    arena *pool;
};

typedef void explainer(const struct inquiry *inquiry);

enum persistence {
    PASSING,
    LASTING, /* waiting alone will not mend it */
};

/* The caller adds the remedy and the figures. */
Cause *inquiry_add(const struct inquiry *inquiry, const char *reason, enum persistence persistence, const char *format,
                   ...) G_GNUC_PRINTF(4, 5);

/* Whether PrivateData keeps from the asker things of any of those kinds (enum private_flag) that belong to others. */
bool inquiry_hides(const struct inquiry *inquiry, uint32_t kinds);

/* Where a component would run, when the job's first runs in the inquiry's partition. */
const struct partition *inquiry_partition_of(const struct inquiry *inquiry, size_t component);

/* Words for a cause, in the inquiry's pool. */
const char *inquiry_time(const struct inquiry *inquiry, int64_t when);
const char *inquiry_minutes(const struct inquiry *inquiry, uint32_t minutes);
const char *inquiry_count(const struct inquiry *inquiry, uint64_t count, const char *noun); /* "1 job", "2 jobs" */
const char *inquiry_label(const struct inquiry *inquiry);                                   /* the job's id */

explainer explain_hold, explain_dependency, explain_begin_time, explain_throttle; /* terms.c */
explainer explain_partition, explain_licenses, explain_reservation;               /* terms.c */
explainer explain_suspension;                                                     /* terms.c */
explainer explain_access, explain_limits, explain_allocation;                     /* limits.c */
explainer explain_nodes, explain_queue;                                           /* room.c */
