/* A job's state in its federation, for every layer to read. Only federation/ changes it. */
#pragma once

#include "cluster/job/job.h"

/* What an origin keeps for a job that other clusters may run. While another does, the job is away: it stays pending
 * here, out of the queue, and shows what its holder last reported. */
struct siblings {
    bool runs_here; /* whether this cluster accepted it too */
    uint64_t revision;

    ClaimRecord *claim; /* malloc's; NULL unless this run was granted to another cluster */

    struct lot *lot;      /* NULL unless it is ready, and has been since the last batch */
    GSequenceIter *place; /* in the lot */
    GList unoffered_link; /* without data while it is in no queue */

    struct spec *asked[]; /* each component as it was asked for, before this cluster's defaults */
};

static inline const ClaimRecord *job_claim(const struct job *job)
{
    return job->siblings ? job->siblings->claim : NULL;
}

static inline bool job_is_away(const struct job *job)
{
    return job_claim(job) && !job_is_finished(job);
}

/* What the holder last said of a component in this run, or NULL. */
const JobView *job_remote_view(const struct job *job, size_t component);

/* The job's state, wherever it is. */
JobState job_true_state(const struct job *job);

/* Fails with ERR__MOVED, and the holder's name as the message, if the job is away. Commands follow it there. */
bool job_check_is_here(const struct job *job, GError **err);

/* Another cluster's job on this one. It passes through up to three forms, each a job of its own kind:
 *
 *   an offer        queues here like any job, for a whole lot (see federation/lot.h), but never starts and is not
 * stored; a claimant   is a copy that holds the nodes found for the offer while its claim is on the way, in no
 * table; a guest         is a claimant that was granted. It is stored, runs, is charged here, and reports to its
 * origin.
 */
enum guest_form {
    GUEST_OFFER,
    GUEST_CLAIMANT,
    GUEST_GRANTED,
};

struct guest {
    enum guest_form form;
    const char *origin; /* interned */
    int64_t since;      /* when the offer was last heard, or the claim was made */

    uint64_t lot;

    /* Of an offer. */
    uint64_t revision;
    int64_t placed_at; /* when it took its place in the queue */
    uint32_t count;    /* how many more claims it is good for */
    uint32_t claims_out;

    uint64_t token;
    ArrayView *array;  /* of a task */
    uint64_t sequence; /* of the last report */
    bool acknowledged; /* that report has been */
    bool settled;      /* the origin needs to hear no more, so the job may be purged; a restart only reports it again */
    GList unreported_link; /* in fed->unanswered if it is an offer */
};

static inline bool job_is_offer(const struct job *job)
{
    return job->guest && job->guest->form == GUEST_OFFER;
}

static inline bool job_is_claimant(const struct job *job)
{
    return job->guest && job->guest->form == GUEST_CLAIMANT;
}
