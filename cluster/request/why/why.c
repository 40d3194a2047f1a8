/* skerry why: gathers every cause for which a job waits, on each cluster that may run it. */

#include "cluster/admit/admit.h"
#include "cluster/base/part.h"
#include "cluster/federation/received_offer.h"
#include "cluster/federation/siblings.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/view.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/request/departure.h"
#include "cluster/request/filter.h"
#include "cluster/request/why/inquiry.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/select/shape.h"

static explainer *const for_the_job[] = {explain_hold, explain_dependency, explain_begin_time, explain_throttle};
static explainer *const for_each_cluster[] = {explain_licenses, explain_reservation};
static explainer *const for_each_partition[] = {explain_partition, explain_access, explain_limits, explain_allocation,
                                                explain_nodes};

#define EXPLAIN(inquiry, explainers) \
    for (size_t row = 0; row < G_N_ELEMENTS(explainers); row++) \
    (explainers)[row](inquiry)

static struct inquiry begin_prospect(struct inquiry inquiry, Explanation *answer, const char *cluster)
{
    inquiry.prospect = PB_NEW(inquiry.pool, prospect);
    inquiry.prospect->cluster = cluster;
    PB_ADD(inquiry.pool, answer, prospects, inquiry.prospect);
    return inquiry;
}

static bool has_lasting_cause(const Prospect *prospect, size_t from)
{
    for (size_t i = from; i < prospect->n_causes; i++)
        if (prospect->causes[i]->lasting)
            return true;
    return false;
}

/* The scheduler has the last word: whatever it stops at is listed, even if no explainer has found it. */
static void add_unexplained(const struct inquiry *inquiry, const char *reason)
{
    for (size_t i = 0; reason && i < inquiry->prospect->n_causes; i++)
        if (g_str_equal(inquiry->prospect->causes[i]->reason, reason))
            return;
    if (reason && !g_str_equal(reason, "JobArrayTaskLimit"))
        inquiry_add(inquiry, reason, PASSING, "the scheduler holds it back with the reason %s", reason);
}

/* Asks afresh for the refusal that this cluster gave when the job came, or gives since slurm.conf changed. */
static bool explain_refusal(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    const struct siblings *siblings = job->siblings;
    bool is_refused = siblings && !siblings->runs_here;
    g_autoptr(GError) refusal = NULL;
    if (is_refused)
        members_check_accepts(inquiry->core, siblings->asked[0]->message, &refusal);
    for (size_t i = 0; i < job->component_count && !refusal; i++) {
        if (is_refused)
            spec_release(inquiry->core, admit_spec(inquiry->core, job->owner, siblings->asked[i]->message, &refusal));
        else if (!job->components[i].spec->shape)
            spec_release(inquiry->core, spec_acquire(inquiry->core, job->components[i].spec->message, &refusal));
    }
    if (refusal || is_refused)
        inquiry_add(inquiry, "BadConstraints", LASTING, "it cannot run here: %s",
                    refusal ? refusal->message : "it was refused when it was submitted")
            ->remedy = "change the job with scontrol update, or submit it anew";
    return refusal || is_refused;
}

static void explain_here(struct inquiry inquiry, bool brief)
{
    const struct job *job = inquiry.job;
    Prospect *prospect = inquiry.prospect;
    PB_SET(prospect, hopeless, true);
    if (explain_refusal(&inquiry))
        return;
    EXPLAIN(&inquiry, for_each_cluster);
    EACH_PART (part, inquiry.core, explain_job)
        part->explain_job(&inquiry);
    if (departure_holds_back(inquiry.core, job))
        inquiry_add(&inquiry, SITE_LEAVING, PASSING,
                    "an allocation would pay for it, so it waits until this site has left the others");
    bool is_barred = has_lasting_cause(prospect, 0);
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        size_t first = prospect->n_causes;
        inquiry.partition = partition;
        EXPLAIN(&inquiry, for_each_partition);
        prospect->hopeless &= is_barred || has_lasting_cause(prospect, first);
        if (!brief && job->queued) {
            add_unexplained(&inquiry, limit_reason(inquiry.core, job, partition));
            explain_queue(&inquiry);
        }
    }
    inquiry.partition = NULL;
    if (prospect->n_causes == 0 && job->guest)
        add_unexplained(&inquiry, job->reason);
    const struct expectation *expected = backfill_expectation(inquiry.core, job);
    if (expected) {
        PB_SET(prospect, expected_start, MAX(expected->start, inquiry.core->now));
        prospect->expected_nodes = expected->nodes[0];
    }
}

static void explain_elsewhere(const struct inquiry *inquiry, const Member *member, const struct peer_cluster *peer)
{
    const char *refusal = siblings_refusal(inquiry->job, peer);
    if (member->state != MEMBER__STATE__ACTIVE)
        inquiry_add(inquiry, "ClusterDraining", LASTING, "it takes no new jobs");
    else if (refusal)
        inquiry_add(inquiry, "BadConstraints", LASTING, "it cannot run there: %s", refusal);
    else if (!peer->reachable)
        inquiry_add(inquiry, "ClusterUnreachable", PASSING, "its controller is out of reach");
    else if (!inquiry->job->status.eligible_time)
        inquiry_add(inquiry, "NotOffered", PASSING, "the job will be offered there once it is free to start");
    else
        PB_SET(inquiry->prospect, ask_there, siblings_offered_as(inquiry->job, peer));
    PB_SET(inquiry->prospect, hopeless, has_lasting_cause(inquiry->prospect, 0));
}

/* The causes that belong to no cluster's queue. */
static void explain_own_causes(struct inquiry inquiry, Explanation *answer)
{
    inquiry.prospect = PB_NEW(inquiry.pool, prospect);
    if (job_is_pending(inquiry.job))
        EXPLAIN(&inquiry, for_the_job);
    else if (inquiry.job->status.state == JOB_STATE__SUSPENDED)
        explain_suspension(&inquiry);
    answer->causes = inquiry.prospect->causes;
    answer->n_causes = inquiry.prospect->n_causes;
}

static void explain_at_origin(struct inquiry inquiry, Explanation *answer, bool brief)
{
    struct core *core = inquiry.core;
    const struct job *job = inquiry.job;
    if (!job->siblings || members_permitted(core, job->siblings->asked[0]->message, core->name, true))
        explain_here(begin_prospect(inquiry, answer, core->name), brief);
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; job->siblings && i < count; i++) {
        const char *name = g_intern_string(members[i]->cluster);
        const struct peer_cluster *peer = name == core->name ? NULL : fed_peer(core, name);
        if (!peer ||
            !members_permitted(core, job->siblings->asked[0]->message, name, peer->at_this_site || !peer->epoch))
            continue;
        const struct inquiry there = begin_prospect(inquiry, answer, name);
        explain_elsewhere(&there, members[i], peer);
    }
}

/* Of an array, a task that waits, if there is one. */
static const struct job *find_job(const struct core *core, const Caller *caller, const JobRef *ref)
{
    const struct job *found = received_offer_find(core, ref->id);
    if (found)
        return found;
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = (JobRef *[]){(JobRef *)ref};
    filter.n_jobs = 1;
    g_autoptr(selection) matches = selection_new(core, caller, &filter, 0, NULL);
    for (const struct match *match; matches && (match = selection_next(matches));)
        if (!found || (!job_is_pending(found) && job_is_pending(match->job)))
            found = match->job;
    return found;
}

static bool why_handle(struct core *core, struct request *request, GError **err)
{
    const WhyQuery *query = request->body;
    const struct job *job = find_job(core, request->caller, query->job);
    if (!job || !policy_may_see(core, request->caller, job))
        return error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, query->job->id);
    if (job->queued && !query->brief && backfill_await(core, request, false))
        return true;

    Explanation *answer = PB_NEW(request->pool, explanation);
    const struct inquiry inquiry = {core, job, request->caller, .pool = request->pool};
    request->reply = answer;
    if (job_is_offer(job)) {
        explain_here(begin_prospect(inquiry, answer, core->name), query->brief);
        return true;
    }
    answer->job = job_view(core, job, 0, VIEW_WAITS, request->pool);
    if (job_is_away(job))
        return true;
    explain_own_causes(inquiry, answer);
    if (job_is_pending(job))
        explain_at_origin(inquiry, answer, query->brief);
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__JOB_WHY, why_handle},
    {0},
};

const struct part why_part = {
    .verbs = verbs,
};
