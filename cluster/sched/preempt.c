#include "cluster/sched/preempt.h"

#include <signal.h>

#include "cluster/federation/guest.h"
#include "cluster/job/federated.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/preempt_terms.h"
#include "cluster/run/run.h"
#include "cluster/sched/gang.h"
#include "cluster/sched/state.h"

bool preempt_is_open_to(const struct seeker *seeker)
{
    const struct core *core = seeker->core;
    if (job_is_offer(seeker->job) || bitmap_is_empty(core->timeline->contested))
        return false;
    if (core->conf->preempt_type == PREEMPT_BY_QOS)
        return seeker->qos && (seeker->qos->n_preempts || preempts_within(core, seeker->qos));
    EACH_ITEM (const struct partition, other, core->machine->partitions)
        if (other->conf->priority_tier < seeker->rank.tier)
            return true;
    return false;
}

static bool outranks(const struct seeker *seeker, const struct stay *stay)
{
    const Qos *qos = seeker->qos;
    if (seeker->core->conf->preempt_type == PREEMPT_BY_PARTITION)
        return seeker->rank.tier > stay->rank.tier;
    if (g_str_equal(qos->name, stay->exposure.qos))
        return seeker->rank.priority > stay->rank.priority && preempts_within(seeker->core, qos);
    for (size_t i = 0; i < qos->n_preempts; i++)
        if (g_str_equal(qos->preempts[i], stay->exposure.qos))
            return true;
    return false;
}

/* Nobody is preempted for what a job that is ending is about to free. */
enum regard preempt_regard(const struct seeker *seeker, const struct stay *stay)
{
    if (stay->job && job_is_ending(stay->job))
        return REGARD_NOTHING;
    if (!stay->exposure.mode || !outranks(seeker, stay))
        return REGARD_ALL;
    return stay->job && stay->exposure.mode == PREEMPT_SUSPEND ? REGARD_ALL_BUT_CPUS : REGARD_NOTHING;
}

/* Least for those that are out of the way already; then by worth, and the youngest first, which loses least. */
static uint64_t harm_to(const struct stay *stay, int64_t now)
{
    if (stay->exposure.leaving || stay->job->run->status.paused)
        return 1;
    return ((uint64_t)MIN(stay->exposure.worth, INT32_MAX) << 32) + 2 + CLAMP(now - stay->start, 0, INT32_MAX);
}

static bool is_prey(const struct seeker *seeker, const struct stay *stay)
{
    return stay->job && preempt_regard(seeker, stay) != REGARD_ALL;
}

uint64_t preempt_cost(const struct seeker *seeker, const struct search *search, const struct node *node)
{
    struct outlook modest = *search->outlook;
    modest.preempts = false;
    modest.sweep = 0;
    struct search unaided = *search;
    unaided.outlook = &modest;
    if (place_room(&unaided, node) == place_room(search, node))
        return 0;
    uint64_t least = UINT64_MAX;
    EACH_EDGE (edge, modest.timeline, node->index)
        if (is_prey(seeker, edge->slot->stay))
            least = MIN(least, harm_to(edge->slot->stay, modest.now));
    return least;
}

struct eviction {
    const struct seeker *seeker;
    struct outlook whole; /* the seeker's own */
    GHashTable *victims;  /* the set of their stays */
};

static enum regard regard_victims(const struct stay *stay, const void *viewer)
{
    const struct eviction *eviction = viewer;
    bool stays = stay->job && !g_hash_table_contains(eviction->victims, stay);
    return stays ? REGARD_ALL : eviction->whole.regard(stay, eviction->seeker);
}

static int less_harm_first(const void *left, const void *right, void *core)
{
    int64_t now = ((const struct core *)core)->now;
    const struct stay *one = *(struct stay *const *)left, *other = *(struct stay *const *)right;
    if (harm_to(one, now) != harm_to(other, now))
        return harm_to(one, now) < harm_to(other, now) ? -1 : 1;
    return one->rank.serial > other->rank.serial ? -1 : 1;
}

/* Takes victims on the node until the share fits, and then spares those that turn out not to be needed. */
static void choose_victims(struct eviction *eviction, const struct search *search, const NodeShare *share)
{
    const struct node *node = machine_node(search->machine, share->node);
    g_autoptr(GPtrArray) prey = g_ptr_array_new();
    EACH_EDGE (edge, eviction->whole.timeline, node->index)
        if (is_prey(eviction->seeker, edge->slot->stay) && !g_hash_table_contains(eviction->victims, edge->slot->stay))
            g_ptr_array_add(prey, edge->slot->stay);
    g_ptr_array_sort_with_data(prey, less_harm_first, eviction->seeker->core);
    size_t taken = 0;
    while (taken < prey->len && !fit_has_room_for(search, node, share))
        g_hash_table_add(eviction->victims, prey->pdata[taken++]);
    while (taken-- > 0) {
        g_hash_table_remove(eviction->victims, prey->pdata[taken]);
        if (!fit_has_room_for(search, node, share))
            g_hash_table_add(eviction->victims, prey->pdata[taken]);
    }
}

static int older_first(const void *left, const void *right)
{
    return (*(struct job *const *)left)->status.serial < (*(struct job *const *)right)->status.serial ? -1 : 1;
}

/* The caller frees the list of jobs. */
static GPtrArray *find_victims(const struct seeker *seeker, const Placement *const *placements)
{
    g_autoptr(GHashTable) stays = g_hash_table_new(NULL, NULL);
    struct eviction eviction = {seeker, seeker_outlook(seeker, seeker->core->now), stays};
    struct outlook outlook = eviction.whole;
    outlook.regard = regard_victims;
    outlook.viewer = &eviction;
    for (size_t i = 0; i < seeker->job->component_count; i++) {
        struct search search = seeker_search(seeker, &outlook, i);
        search.partition = machine_partition(search.machine, placements[i]->partition);
        for (size_t j = 0; j < placements[i]->n_shares; j++)
            choose_victims(&eviction, &search, placements[i]->shares[j]);
    }
    GPtrArray *victims = g_ptr_array_new();
    EACH_VALUE (const struct stay, stay, stays)
        g_ptr_array_add(victims, stay->job);
    g_ptr_array_sort(victims, older_first);
    return victims;
}

bool preempt_end_grace(struct core *core, struct job *job)
{
    const RunStatus *run = &job->run->status;
    if (!run->has_grace_end || run->grace_end > core->now)
        return false;
    (run->requeue ? run_requeue : run_end)(core, job, JOB_STATE__PREEMPTED);
    return true;
}

static void give_notice(struct core *core, struct job *job)
{
    struct preempt_terms terms = preempt_terms_of_run(core, job);
    RunStatus *run = &job->run->status;
    run->requeue = terms.mode == PREEMPT_REQUEUE && job_may_requeue(core, job);
    PB_SET(run, grace_end, core->now + (job->status.state == JOB_STATE__RUNNING ? terms.grace : 0));
    core->sched->stats.preempted++;
    if (preempt_end_grace(core, job))
        return;
    run_signal(core, job, SIGTERM, SIGNAL_STEPS);
    job_changed(core, job);
}

bool preempt_make_room(const struct seeker *seeker, const Placement *const *placements)
{
    struct core *core = seeker->core;
    g_autoptr(GPtrArray) victims = find_victims(seeker, placements);
    bool is_free = true;
    EACH_ITEM (struct job, victim, victims) {
        struct exposure exposure = victim->run->stay->exposure;
        is_free &= !exposure.leaving && exposure.mode == PREEMPT_SUSPEND;
        if (!exposure.leaving && exposure.mode != PREEMPT_SUSPEND)
            give_notice(core, victim);
    }
    /* Suspending takes no time, so it can wait until the others have gone. */
    EACH_ITEM (struct job, victim, victims) {
        if (is_free && victim->status.state == JOB_STATE__RUNNING) {
            turns_pause(core, victim);
            core->sched->stats.preempted++;
        }
    }
    return is_free;
}
