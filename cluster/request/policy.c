/* The policy that dbd sends, and what sprio and scontrol show of it. */
#include "cluster/policy/policy.h"
#include "cluster/beacon/beacon.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/index.h"
#include "cluster/policy/members.h"
#include "cluster/policy/reservation/lifecycle.h"
#include "cluster/request/departure.h"
#include "cluster/request/handlers.h"
#include "cluster/request/paging.h"
#include "cluster/run/lost_run.h"
#include "cluster/run/segment.h"
#include "cluster/select/shape.h"

static const char *authority_of(const Policy *policy)
{
    return policy && policy->people ? policy->people->dbd_site : NULL;
}

static void carry_over_jobs(struct core *core, const people *before)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at)) {
        struct job *job = g_tree_node_value(at);
        if (job_is_pending(job) && job->guest)
            continue;
        const char *payer = job_is_pending(job)
                                ? job_owner(job)
                                : identity_carry_over(core, before, job->status.user, core->batch->pool);
        if (g_str_equal(job->status.user, payer))
            continue;
        job->status.user = g_intern_string(payer);
        if (job->run)
            segments_carry_over(job);
        job_changed(core, job);
    }
}

/* A site that joins others, or leaves them, goes by another dbd's map, in which the old names may be other people's.
 * A database that merely gains a map still knows those who were paying. */
static void follow_authority(struct core *core, const PeopleMap *map, bool is_same_database)
{
    if (map && is_same_database) /* its site has only been renamed */
        return;
    g_autoptr(people) before = people_new(map);
    reservations_carry_over(core, before);
    if (is_same_database)
        return;
    carry_over_jobs(core, before);
    lost_runs_carry_over(core, before);
}

/* The beacon tells dbd which version is here. */
bool handle_policy_put(struct core *core, struct request *request, GError **err)
{
    const Departure *before = members_departure(core) ? pb_copy(request->pool, members_departure(core)) : NULL;
    const Policy *old = policy_current(core), *offered = request->body;
    const PeopleMap *map = old && old->people ? pb_copy(request->pool, old->people) : NULL;
    const bool is_same_database = old && old->version->incarnation == offered->version->incarnation;
    if (!policy_update(core, offered, err))
        return false;
    if (g_strcmp0(map ? map->dbd_site : NULL, authority_of(policy_current(core))) != 0)
        follow_authority(core, map, is_same_database);
    departure_follow(core, before);
    beacon_send(core);
    return true;
}

static bool has_rank(const struct core *core, const struct job *job)
{
    return job_is_pending(job) && !job_is_away(job) && job->status.hold == JOB_STATUS__HOLD__NOT_HELD &&
           job->components[0].spec->shape &&
           (job->status.eligible_time != 0 || (core->conf->priority.flags & PRIORITY_ACCRUE_ALWAYS));
}

static void add_rows(struct core *core, struct request *request, const struct match *match, struct pager *pager,
                     void *rows)
{
    const JobFilter *filter = ((const JobQuery *)request->body)->filter;
    PriorityPage *page = rows;
    if (match->component > 0 || !has_rank(core, match->job))
        return;
    EACH_ITEM (const struct partition, partition, match->job->components[0].spec->shape->partitions) {
        const char *name = partition->conf->name;
        if ((filter->n_partitions && !names_include(filter->partitions, filter->n_partitions, name)) ||
            !pager_wants_row(pager))
            continue;
        PB_ADD(request->pool, page, jobs, policy_explain_priority(core, match->job, partition, request->pool));
        pager_count_row(pager, page->jobs[page->n_jobs - 1]);
    }
}

static bool require_multifactor(const struct core *core, GError **err)
{
    return core->conf->priority.type == PRIORITY_MULTIFACTOR ||
           error_set(err, ERR__UNSUPPORTED,
                     "cluster \"%s\" starts jobs in order of submission: its PriorityType is not priority/multifactor",
                     core->name);
}

bool handle_priority_list(struct core *core, struct request *request, GError **err)
{
    PriorityPage *page = PB_NEW(request->pool, priority_page);
    request->reply = page;
    return require_multifactor(core, err) && page_jobs(core, request, add_rows, page, err);
}

bool handle_priority_weights(struct core *core, struct request *request, GError **err)
{
    request->reply = policy_priority_weights(core, request->pool);
    return require_multifactor(core, err);
}

bool handle_member_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Policy *policy = policy_current(core);
    Policy *reply = PB_NEW(request->pool, policy);
    reply->version = policy ? policy->version : PB_NEW(request->pool, position);
    reply->cluster = core->name;
    if (policy) {
        reply->federation = policy->federation;
        reply->n_members = policy->n_members;
        reply->members = policy->members;
    }
    request->reply = reply;
    return true;
}
