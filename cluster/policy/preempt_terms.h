/* Whether a job may be preempted, and what then happens to it. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/timeline.h"
#include "proto/policy.pb-c.h"

/* What its QOS, or its partition, or else the cluster says is to happen to a job that is preempted. */
struct preempt_terms {
    unsigned mode;
    uint32_t grace;
    uint32_t exemption;
    uint32_t worth;
};

struct preempt_terms preempt_terms_of_run(const struct core *core, const struct job *job);

/* Of a job, pending or not, in that partition, which may be NULL. */
struct preemptibility preemptibility_of(const struct core *core, const struct job *job,
                                        const struct partition *partition);

/* When a job's exemption or grace will run out; INT64_MAX if neither will. */
int64_t preempt_next_change(const struct core *core, const struct job *job);

/* Whether jobs of that QOS may preempt one another. */
bool preempts_within(const struct core *core, const Qos *qos);
