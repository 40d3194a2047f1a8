#include "cluster/sched/queued_job.h"

#include "cluster/job/place.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/preempt.h"
#include "cluster/sched/state.h"

/* Placing a job handles a few sets of nodes, whatever it finds. */
enum {
    STEPS_PER_PLACING = 10,
    NODES_PER_STEP = 2000,
};

struct seeker seeker_of(struct core *core, const struct job *job, struct rank rank, bool plans)
{
    struct seeker seeker = {core, job, core->machine->partitions->pdata[rank.partition], rank, .plans = plans};
    seeker.minutes = MIN(job_time_limit(job), PB_GET(job_spec(job), time_min, UNLIMITED));
    seeker.minutes = MAX(seeker.minutes, 1);
    if (core->conf->preempt_type == PREEMPT_BY_QOS)
        seeker.qos = policy_qos(core, job_spec(job)->qos);
    seeker.preempts = plans && preempt_is_open_to(&seeker);
    return seeker;
}

bool seeker_is_plain(const struct seeker *seeker)
{
    const struct search search = seeker_search(seeker, NULL, 0);
    return seeker->job->component_count == 1 && !seeker->preempts && !seeker->rank.in_reservation &&
           !job_spec(seeker->job)->switches && !fit_shares_with_own_user_only(&search);
}

uint32_t seeker_most_minutes(const struct seeker *seeker)
{
    const JobSpec *spec = job_spec(seeker->job);
    int64_t most = MIN(job_time_limit(seeker->job), seeker->partition->conf->max_time);
    if (spec->deadline)
        most = MIN(most, (spec->deadline - seeker->core->now) / 60);
    return MAX(most, seeker->minutes);
}

static enum regard regard(const struct stay *stay, const void *viewer)
{
    const struct seeker *seeker = viewer;
    if (!stay->job) {
        bool is_own = stay->rank.serial == seeker->rank.serial &&
                      (stay->rank.partition != seeker->rank.partition || stay->firm_until_ms);
        bool is_respected = seeker->plans || (seeker->respects_firm && firm_holds(seeker->core, stay));
        if (!is_respected || is_own || rank_compare(&stay->rank, &seeker->rank) > 0)
            return REGARD_NOTHING;
    }
    return seeker->preempts ? preempt_regard(seeker, stay) : REGARD_ALL;
}

struct outlook seeker_outlook(const struct seeker *seeker, int64_t start)
{
    const struct core *core = seeker->core;
    int64_t end = seeker->minutes == UNLIMITED ? INT64_MAX : start + (int64_t)seeker->minutes * 60;
    end = MIN(end, calendar_end_of_use(core, seeker->job, start));
    return (struct outlook){core->timeline, core->now, start, end, regard, seeker, seeker->preempts};
}

static uint64_t cost_of_node(const struct search *search, const struct node *node)
{
    return preempt_cost(search->outlook->viewer, search, node);
}

struct search seeker_search(const struct seeker *seeker, const struct outlook *outlook, size_t component)
{
    const struct shape *shape = seeker->job->components[component].spec->shape;
    return (struct search){
        .machine = seeker->core->machine,
        .shape = shape,
        .partition = component == 0 ? seeker->partition : shape->partitions->pdata[0],
        .outlook = outlook,
        .uid = seeker->job->status.uid,
        .fewest_nodes = seeker->fewest_nodes || seeker->preempts,
        .max_switches = outlook && outlook->start < seeker_patience(seeker) ? job_spec(seeker->job)->switches : 0,
        .cost = outlook && outlook->preempts ? cost_of_node : NULL,
    };
}

static bitmap *nodes_of_component(const struct seeker *seeker, size_t component)
{
    const struct shape *shape = seeker->job->components[component].spec->shape;
    bool named_suffice =
        shape->required && bitmap_count(shape->required) >= shape->least->n_shares && !shape->spec->has_max_nodes;
    bitmap *nodes = bitmap_new(seeker->core->machine->node_count);
    EACH_ITEM (const struct partition, partition, shape->partitions)
        if (component > 0 || partition == seeker->partition)
            bitmap_or(nodes, partition->nodes);
    bitmap_and(nodes, named_suffice ? shape->required : shape->suitable);
    return nodes;
}

bitmap *seeker_wanted_nodes(const struct seeker *seeker)
{
    bitmap *all = nodes_of_component(seeker, 0);
    for (size_t i = 1; i < seeker->job->component_count; i++) {
        g_autoptr(bitmap) more = nodes_of_component(seeker, i);
        bitmap_or(all, more);
    }
    const struct reservation *own = calendar_find(seeker->core, job_spec(seeker->job)->reservation);
    if (own)
        bitmap_and(all, own->nodes);
    return all;
}

bitmap *seeker_open_nodes(const struct seeker *seeker)
{
    const struct core *core = seeker->core;
    bitmap *open = bitmap_copy(core->machine->unfilled);
    struct search search = seeker_search(seeker, NULL, 0);
    if (fit_sharing_ways(&search) > 1)
        bitmap_or(open, core->timeline->shared);
    if (seeker->preempts)
        bitmap_or(open, core->timeline->contested);
    bitmap_and(open, core->machine->usable);
    return open;
}

const Placement **seeker_place(const struct seeker *seeker, struct outlook outlook, const bitmap *candidates,
                               arena *pool)
{
    const struct core *core = seeker->core;
    core->timeline->work += STEPS_PER_PLACING + core->machine->node_count / NODES_PER_STEP;
    g_autoptr(bitmap) allowed = bitmap_copy(candidates);
    calendar_restrict(core, seeker->job, outlook.start, outlook.end, allowed);
    if (bitmap_is_empty(allowed) || !outlook_has_licenses(&outlook, seeker->job))
        return NULL;
    struct search search = seeker_search(seeker, &outlook, 0);
    search.candidates = allowed;
    return place_job(seeker->job, search, pool);
}

bool seeker_could_use(const struct seeker *seeker, const bitmap *nodes)
{
    g_autoptr(arena) pool = arena_new();
    struct search search = seeker_search(seeker, NULL, 0);
    search.candidates = nodes;
    search.fewest_nodes = true;
    return place_job(seeker->job, search, pool) != NULL;
}

int64_t seeker_patience(const struct seeker *seeker)
{
    const JobSpec *spec = job_spec(seeker->job);
    uint32_t most = seeker->core->conf->scheduler.max_switch_wait;
    int64_t since = seeker->job->status.eligible_time ? seeker->job->status.eligible_time : seeker->core->now;
    return spec->switches ? since + MIN(PB_GET(spec, switch_wait, most), most) : 0;
}

bool seeker_may_book(const struct seeker *seeker)
{
    struct core *core = seeker->core;
    const struct scheduler_conf *conf = &core->conf->scheduler;
    if (seeker->rank.has_victims)
        return true;
    if (!policy_may_claim(core, seeker->job, seeker->partition, seeker->rank.priority))
        return false;
    if (core->conf->scheduler_type != SCHEDULER_BACKFILL || (!conf->min_priority_to_book && !conf->min_age_to_book))
        return true;
    return (conf->min_priority_to_book && seeker->rank.priority >= conf->min_priority_to_book) ||
           (conf->min_age_to_book && core->now >= seeker->job->status.eligible_time + conf->min_age_to_book);
}
