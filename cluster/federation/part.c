/* The federation as a part of the controller. request/peers.c takes in what the other members say. */
#include "cluster/base/part.h"
#include "cluster/federation/grant.h"
#include "cluster/federation/offer.h"
#include "cluster/federation/received_offer.h"
#include "cluster/job/federated.h"
#include "cluster/job/view.h"

static void init(struct core *core)
{
    core->fed = fed_new();
}

static void free_state(struct core *core)
{
    offers_free(core);
    fed_free(core->fed);
}

static void note_cluster_event(struct core *core, enum cluster_event event)
{
    if (event == CLUSTER_STOPPING)
        claimants_release_all(core);
    else if (event == CLUSTER_POLICY_CHANGED)
        received_offers_check_guests(core);
}

static const char *find_obstacle(struct core *core, const struct job *job)
{
    return job_is_offer(job) ? received_offer_obstacle(core, job) : siblings_obstacle(core, job);
}

static int64_t track(struct core *core, struct job *job)
{
    offers_note_change(core, job);
    return INT64_MAX;
}

static void note_job_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_CHANGED && job->guest) {
        guest_note_change(core, job);
    } else if (event == JOB_RECALLED) {
        grant_recall(core, job);
    } else if (event == JOB_REQUEUED && job->siblings) {
        siblings_set_claim(core, job, NULL);
    } else if (event == JOB_FREED) {
        siblings_free(core, job);
        guest_free(core, job);
    }
}

static void save(struct core *core, struct job *job, JobRecord *record)
{
    record->siblings = siblings_save(job, core->batch->pool);
    record->guest = guest_save(job, core->batch->pool);
}

static bool restore(struct core *core, struct job *job, const JobRecord *record, GError **err)
{
    guest_restore(core, job, record->guest);
    return siblings_restore(core, job, record->siblings, err);
}

static void describe(const struct core *core, const struct job *job, JobView *view, unsigned details, arena *pool)
{
    if (job->siblings && details & VIEW_CLUSTERS) {
        view->viable_clusters = siblings_viable(core, job, pool);
        view->active_clusters = siblings_active(core, job, pool);
    }
}

static const struct verb_row verbs[] = {
    {VERB__FED_OFFERS, handle_offers},
    {VERB__FED_GRANT, guest_handle_grant},
    {0},
};

const struct part federation_part = {
    .init = init,
    .free = free_state,
    .verbs = verbs,
    .next_wake = offers_next_wake,
    .cluster_event = note_cluster_event,
    .obstacle = find_obstacle,
    .track = track,
    .job_event = note_job_event,
    .save_job = save,
    .restore_job = restore,
    .split_job = siblings_copy,
    .describe_job = describe,
};
