#include "cluster/feature/guest_standing/guest_standing.h"

#include <signal.h>

#include "cluster/base/part.h"
#include "cluster/federation/received_offer.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/request/why/inquiry.h"
#include "cluster/run/run.h"

#define REASON "GuestStanding"

static bool check_job(const struct core *core, const struct job *job, GError **err)
{
    return policy_check_guest(core, job->owner, job_login(job), err);
}

static const char *prerequisite(struct core *core, struct job *job, int64_t *wake G_GNUC_UNUSED)
{
    return check_job(core, job, NULL) ? NULL : REASON;
}

static bool must_end(const struct core *core, const struct job *job)
{
    return job_is_active(job) && !job_is_ending(job) && !job_is_away(job) && !check_job(core, job, NULL);
}

static int64_t track(struct core *core, struct job *job)
{
    return must_end(core, job) ? core->now : INT64_MAX;
}

/* With SIGKILL, or it could use the standing while it ended. */
static bool wake(struct core *core, struct job *job)
{
    if (!must_end(core, job))
        return false;
    run_signal(core, job, SIGKILL, SIGNAL_EVERYTHING);
    run_end(core, job, JOB_STATE__CANCELLED);
    return true;
}

static void describe(const struct core *core, const struct job *job, JobView *view, unsigned details G_GNUC_UNUSED,
                     arena *pool)
{
    g_autoptr(GError) refusal = NULL;

    if (job->status.state == JOB_STATE__CANCELLED && !job->status.has_cancelled_by && !check_job(core, job, &refusal))
        view->system_comment = arena_strdup(pool, refusal->message);
}

static void explain(const struct inquiry *inquiry)
{
    g_autoptr(GError) refusal = NULL;

    if (!check_job(inquiry->core, inquiry->job, &refusal))
        inquiry_add(inquiry, REASON, LASTING, "%s", refusal->message)->remedy =
            "submit it at this site, or ask its administrator";
}

void guest_standing_take_grants(struct core *core, const char *sites)
{
    policy_set_granted_sites(core, sites);
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at)) {
        struct job *job = g_tree_node_value(at);

        if (job->owner->site && !job_is_finished(job))
            job_reconsider(core, job);
    }
    received_offers_check_guests(core);
}

const struct part guest_standing_part = {
    .prerequisite = prerequisite,
    .track = track,
    .wake = wake,
    .describe_job = describe,
    .explain_job = explain,
};
