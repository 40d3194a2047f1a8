/* What an origin keeps for a job that other clusters may run. While another does, the job is away: it stays pending
 * here, out of the queue, and shows what its holder last reported. */
#pragma once

#include "cluster/federation/fed.h"
#include "cluster/job/job.h"

struct roam {
    const Caller *caller; /* its owner, as fedd knew them at submission */
    bool runs_here;       /* whether this cluster accepted it too */
    uint64_t revision;

    ClaimRecord *claim; /* malloc's; NULL unless this run was granted to another cluster */

    struct lot *lot;      /* NULL unless it is ready, and has been since the last batch */
    GSequenceIter *place; /* in the lot */
    GList unoffered_link; /* without data while it is in no queue */

    struct spec *asked[]; /* each component as it was asked for, before this cluster's defaults */
};

/* Gives the job a roam. */
void roam_begin(struct core *core, struct job *job, const Caller *caller, JobSpec *const *asked, bool runs_here);

/* For a task that leaves its array's remainder, which may have none. */
void roam_copy(struct core *core, struct job *task, const struct job *remainder);

void roam_free(struct core *core, struct job *job);

/* Replaces what one component asks of other clusters. job_changed must follow. */
void roam_revise(struct core *core, struct job *job, size_t component, const JobSpec *asked);

/* Copies the claim, which may be NULL. */
void roam_set_claim(struct core *core, struct job *job, const ClaimRecord *claim);

static inline const ClaimRecord *job_claim(const struct job *job)
{
    return job->roam ? job->roam->claim : NULL;
}

static inline bool job_is_away(const struct job *job)
{
    return job_claim(job) && !job_is_finished(job);
}

/* What the holder last said of a component in this run, or NULL. */
const JobView *roam_mirror(const struct job *job, size_t component);

/* The job's state, wherever it is. */
JobState roam_true_state(const struct job *job);

/* Fails with ERR__MOVED, and the holder's name as the message, if the job is away. Commands follow it there. */
bool roam_check_at_home(const struct job *job, GError **err);

/* Why a pending job may not start on this cluster, or NULL. */
const char *roam_obstacle(struct core *core, const struct job *job);

RoamRecord *roam_save(const struct job *job, arena *pool);
bool roam_restore(struct core *core, struct job *job, const RoamRecord *record, GError **err);
