/* While its site is leaving, a cluster goes on with its own work, and takes on none that would tie it to the others. */
#include "cluster/request/departure.h"

#include "cluster/base/part.h"
#include "cluster/depend/watch.h"
#include "cluster/federation/grant.h"
#include "cluster/federation/guest.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/members.h"
#include "cluster/policy/reservation/lifecycle.h"
#include "cluster/run/health.h"
#include "cluster/run/segment.h"
#include "common/job/state.h"
#include "common/policy/departure.h"
#include "proto/leave.pb-c.h"

enum {
    TIES_LISTED = 20
};

/* dbd ended all of this when the site left. */
static void repeat_unfinished(struct core *core)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at)) {
        struct job *job = g_tree_node_value(at);
        if (job_is_active(job))
            segments_repeat(core, job);
        if (!job_is_finished(job))
            job_changed(core, job);
    }
    reservations_repeat(core);
    health_repeat_outages(core);
}

/* A controller that was out of reach may learn only on its site's return that it has been away. */
void departure_follow(struct core *core, const Departure *before)
{
    const Departure *now = members_departure(core);
    const bool has_left = now && now->left_at != (before ? before->left_at : 0);
    if (has_left) {
        grants_forsake_foreign(core);
        guests_end_foreign(core);
    }
    grants_abandon_parted(core);
    if ((has_left || departure_is_done(before)) && !departure_is_done(now))
        repeat_unfinished(core);
}

static bool admit(const struct core *core, const struct request *request, const Submission *submission G_GNUC_UNUSED,
                  uint32_t count G_GNUC_UNUSED, GError **err)
{
    const Departure *departure = members_departure(core);
    if (!request->caller->site || !(departure_is_under_way(departure) || departure_is_done(departure)))
        return true;
    return error_set(err, ERR__DISABLED, "site \"%s\" is leaving, and takes no new jobs from other sites",
                     core->conf->site_name);
}

bool departure_holds_back(const struct core *core, const struct job *job)
{
    const Departure *departure = members_departure(core);
    if (!departure_is_under_way(departure) || job->owner->site || job->status.submit_time < departure->began_at)
        return false;
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < job->component_count; i++)
        if (allocation_quote(core, job, i, NULL, 1, pool))
            return true;
    return false;
}

static const char *find_obstacle(struct core *core, const struct job *job)
{
    return departure_holds_back(core, job) ? SITE_LEAVING : NULL;
}

static bool draws_on_allocation(const struct job *job)
{
    for (size_t i = 0; job_is_active(job) && i < job->component_count; i++)
        if (job->components[i].placement->n_draws > 0)
            return true;
    return false;
}

/* NULL if the job can do without the other sites, and they without it. */
static const char *find_tie(const struct core *core, const struct job *job, arena *pool)
{
    if (job->guest && !job->guest->settled && members_is_foreign(core, job->guest->origin))
        return arena_printf(pool, "belongs to cluster %s", job->guest->origin);
    if (job_is_finished(job))
        return NULL;
    if (job_is_away(job) && members_is_foreign(core, job_claim(job)->holder))
        return arena_printf(pool, "runs on cluster %s", job_claim(job)->holder);
    if (job->owner->site)
        return arena_printf(pool, "was submitted at site %s", job->owner->site);
    return draws_on_allocation(job) ? "draws on an allocation" : NULL;
}

static void add_tie(Ties *ties, const struct job *job, const char *cause, arena *pool)
{
    if (!job || !cause || ++ties->count > TIES_LISTED)
        return;
    Tie *tie = PB_NEW(pool, tie);
    tie->job = job_id(job);
    tie->state = job_state_name(job_true_state(job));
    if (job_is_pending(job) && !job_is_away(job) && job->reason)
        tie->state = arena_printf(pool, "%s, %s", tie->state, job->reason);
    tie->cause = cause;
    PB_ADD(pool, ties, ties, tie);
}

static void add_dependencies(const struct core *core, Ties *ties, const struct watch *watch, arena *pool)
{
    for (const GSList *link = watch->listeners; link; link = link->next)
        if (members_is_foreign(core, link->data))
            add_tie(ties, jobs_find(core, watch->target.job),
                    arena_printf(pool, "has a dependant on cluster %s", (const char *)link->data), pool);
    if (!watch->origin || !members_is_foreign(core, watch->origin) || watch->outcome.ended || watch->outcome.unknown)
        return;
    for (const GList *link = watch->dependants.head; link; link = link->next)
        add_tie(ties, link->data,
                arena_printf(pool, "depends on job %u of cluster %s", watch->target.job, watch->origin), pool);
}

static bool handle_tie_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    arena *pool = request->pool;
    Ties *ties = PB_NEW(pool, ties);
    request->reply = ties;
    ties->departure = (Departure *)members_departure(core);
    if (!departure_is_under_way(ties->departure))
        return true;
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        add_tie(ties, g_tree_node_value(at), find_tie(core, g_tree_node_value(at), pool), pool);
    EACH_VALUE (const struct job, job, core->fed->claims)
        if (job_is_claimant(job))
            add_tie(ties, job, find_tie(core, job, pool), pool);
    g_autoptr(GList) watches = watches_list(core);
    for (const GList *link = watches; link; link = link->next)
        add_dependencies(core, ties, link->data, pool);
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__TIE_LIST, handle_tie_list},
    {0},
};

const struct part departure_part = {
    .verbs = verbs,
    .admit = admit,
    .obstacle = find_obstacle,
};
