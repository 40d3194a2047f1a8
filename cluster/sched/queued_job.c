#include "cluster/sched/queued_job.h"

#include "cluster/job/place.h"
#include "cluster/job/spec.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/preempt.h"

/* Placing a job handles a few sets of nodes, whatever it finds. */
enum {
    STEPS_PER_PLACING = 10,
    NODES_PER_STEP = 2000,
};

struct queued_job queued_job_of(struct core *core, const struct job *job, struct rank rank, bool plans)
{
    struct queued_job queued_job = {core, job, core->machine->partitions->pdata[rank.partition], rank, .plans = plans};
    queued_job.minutes = MIN(job_time_limit(job), PB_GET(job_spec(job), time_min, UNLIMITED));
    queued_job.minutes = MAX(queued_job.minutes, 1);
    if (core->conf->preempt_type == PREEMPT_BY_QOS)
        queued_job.qos = policy_qos(core, job_spec(job)->qos);
    queued_job.preempts = plans && preempt_is_open_to(&queued_job);
    return queued_job;
}

bool queued_job_is_plain(const struct queued_job *queued_job)
{
    const struct search search = queued_job_search(queued_job, NULL, 0);
    return queued_job->job->component_count == 1 && !queued_job->preempts &&
           !spec_has(queued_job->job->components[0].spec, SPEC_NARROWS_FIT) && !fit_shares_with_own_user_only(&search);
}

uint32_t queued_job_most_minutes(const struct queued_job *queued_job)
{
    const JobSpec *spec = job_spec(queued_job->job);
    int64_t most = MIN(job_time_limit(queued_job->job), queued_job->partition->conf->max_time);
    if (spec->deadline)
        most = MIN(most, (spec->deadline - queued_job->core->now) / 60);
    return MAX(most, queued_job->minutes);
}

static enum regard regard(const struct occupancy *occupancy, const void *viewer)
{
    const struct queued_job *queued_job = viewer;
    if (!occupancy->job) {
        bool is_own = occupancy->rank.serial == queued_job->rank.serial &&
                      (occupancy->rank.partition != queued_job->rank.partition || occupancy->firm_until_ms);
        bool is_respected = queued_job->plans || (queued_job->respects_firm && firm_holds(queued_job->core, occupancy));
        if (!is_respected || is_own || rank_compare(&occupancy->rank, &queued_job->rank) > 0)
            return REGARD_NOTHING;
    }
    return queued_job->preempts ? preempt_regard(queued_job, occupancy) : REGARD_ALL;
}

struct lookahead queued_job_lookahead(const struct queued_job *queued_job, int64_t start)
{
    const struct core *core = queued_job->core;
    int64_t end = queued_job->minutes == UNLIMITED ? INT64_MAX : start + (int64_t)queued_job->minutes * 60;
    end = MIN(end, calendar_end_of_use(core, queued_job->job, start));
    return (struct lookahead){core->timeline, core->now, start, end, regard, queued_job, queued_job->preempts};
}

static uint64_t cost_of_node(const struct search *search, const struct node *node)
{
    return preempt_cost(search->lookahead->viewer, search, node);
}

struct search queued_job_search(const struct queued_job *queued_job, const struct lookahead *lookahead,
                                size_t component)
{
    const struct shape *shape = queued_job->job->components[component].spec->shape;
    return (struct search){
        .machine = queued_job->core->machine,
        .shape = shape,
        .partition = component == 0 ? queued_job->partition : shape->partitions->pdata[0],
        .lookahead = lookahead,
        .uid = queued_job->job->status.uid,
        .fewest_nodes = queued_job->fewest_nodes || queued_job->preempts,
        .max_switches =
            lookahead && lookahead->start < queued_job_patience(queued_job) ? job_spec(queued_job->job)->switches : 0,
        .cost = lookahead && lookahead->preempts ? cost_of_node : NULL,
    };
}

static bitmap *nodes_of_component(const struct queued_job *queued_job, size_t component)
{
    const struct shape *shape = queued_job->job->components[component].spec->shape;
    bool named_suffice =
        shape->required && bitmap_count(shape->required) >= shape->least->n_shares && !shape->spec->has_max_nodes;
    bitmap *nodes = bitmap_new(queued_job->core->machine->node_count);
    EACH_ITEM (const struct partition, partition, shape->partitions)
        if (component > 0 || partition == queued_job->partition)
            bitmap_or(nodes, partition->nodes);
    bitmap_and(nodes, named_suffice ? shape->required : shape->suitable);
    return nodes;
}

bitmap *queued_job_wanted_nodes(const struct queued_job *queued_job)
{
    bitmap *all = nodes_of_component(queued_job, 0);
    for (size_t i = 1; i < queued_job->job->component_count; i++) {
        g_autoptr(bitmap) more = nodes_of_component(queued_job, i);
        bitmap_or(all, more);
    }
    const struct reservation *own = calendar_find(queued_job->core, job_spec(queued_job->job)->reservation);
    if (own)
        bitmap_and(all, own->nodes);
    return all;
}

bitmap *queued_job_open_nodes(const struct queued_job *queued_job)
{
    const struct core *core = queued_job->core;
    bitmap *open = bitmap_copy(core->machine->unfilled);
    struct search search = queued_job_search(queued_job, NULL, 0);
    if (fit_sharing_ways(&search) > 1)
        bitmap_or(open, core->timeline->shared);
    if (queued_job->preempts)
        bitmap_or(open, core->timeline->contested);
    bitmap_and(open, core->machine->usable);
    return open;
}

const Placement **queued_job_place(const struct queued_job *queued_job, struct lookahead lookahead,
                                   const bitmap *candidates, arena *pool)
{
    const struct core *core = queued_job->core;
    core->timeline->work += STEPS_PER_PLACING + core->machine->node_count / NODES_PER_STEP;
    g_autoptr(bitmap) allowed = bitmap_copy(candidates);
    calendar_restrict(core, queued_job->job, lookahead.start, lookahead.end, allowed);
    if (bitmap_is_empty(allowed) || !lookahead_has_licenses(&lookahead, queued_job->job))
        return NULL;
    struct search search = queued_job_search(queued_job, &lookahead, 0);
    search.candidates = allowed;
    return place_job(queued_job->job, search, pool);
}

bool queued_job_could_use(const struct queued_job *queued_job, const bitmap *nodes)
{
    g_autoptr(arena) pool = arena_new();
    struct search search = queued_job_search(queued_job, NULL, 0);
    search.candidates = nodes;
    search.fewest_nodes = true;
    return place_job(queued_job->job, search, pool) != NULL;
}

int64_t queued_job_patience(const struct queued_job *queued_job)
{
    const JobSpec *spec = job_spec(queued_job->job);
    uint32_t most = queued_job->core->conf->scheduler.max_switch_wait;
    int64_t since =
        queued_job->job->status.eligible_time ? queued_job->job->status.eligible_time : queued_job->core->now;
    return spec->switches ? since + MIN(PB_GET(spec, switch_wait, most), most) : 0;
}

bool queued_job_may_book(const struct queued_job *queued_job)
{
    struct core *core = queued_job->core;
    const struct scheduler_conf *conf = &core->conf->scheduler;
    if (queued_job->rank.has_victims)
        return true;
    if (!policy_may_keep_nodes(core, queued_job->job, queued_job->partition, queued_job->rank.priority))
        return false;
    if (core->conf->scheduler_type != SCHEDULER_BACKFILL || (!conf->min_priority_to_book && !conf->min_age_to_book))
        return true;
    return (conf->min_priority_to_book && queued_job->rank.priority >= conf->min_priority_to_book) ||
           (conf->min_age_to_book && core->now >= queued_job->job->status.eligible_time + conf->min_age_to_book);
}
