/* Does something to each job that a filter matches and that the caller may manage. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"

struct target {
    struct job *job;
    const JobRef *ref; /* the one that named it, or NULL */
    bool whole;        /* all of its components are meant, */
    size_t component;  /* or else only this one */
};

typedef bool job_action(struct core *core, struct request *request, const struct target *target, GError **err);

/* Answers the request with JobFailures. Array tasks that are named get jobs of their own first. */
bool targets_act(struct core *core, struct request *request, const JobFilter *filter, job_action *act, GError **err);

/* Whether the caller owns or oversees the job. */
bool targets_check_rights(const struct core *core, const Caller *caller, const struct job *job, GError **err);
