#include "cluster/sched/preempt.h"

#include <signal.h>

#include "cluster/job/federated.h"
#include "cluster/policy/preempt_terms.h"
#include "cluster/run/run.h"
#include "cluster/sched/gang.h"
#include "cluster/sched/state.h"
#include "common/text/list.h"

bool preempt_is_open_to(const struct queued_job *queued_job)
{
    const struct core *core = queued_job->core;
    if (job_is_offer(queued_job->job) || bitmap_is_empty(core->timeline->contested))
        return false;
    if (core->conf->preempt_type == PREEMPT_BY_QOS)
        return queued_job->qos && (queued_job->qos->n_preempts || preempts_within(core, queued_job->qos));
    EACH_ITEM (const struct partition, other, core->machine->partitions)
        if (other->conf->priority_tier < queued_job->rank.tier)
            return true;
    return false;
}

static bool outranks(const struct queued_job *queued_job, const struct occupancy *occupancy)
{
    const Qos *qos = queued_job->qos;
    if (queued_job->core->conf->preempt_type == PREEMPT_BY_PARTITION)
        return queued_job->rank.tier > occupancy->rank.tier;
    if (g_str_equal(qos->name, occupancy->preemptibility.qos))
        return queued_job->rank.priority > occupancy->rank.priority && preempts_within(queued_job->core, qos);
    for (size_t i = 0; i < qos->n_preempts; i++)
        if (g_str_equal(qos->preempts[i], occupancy->preemptibility.qos))
            return true;
    return false;
}

/* Nobody is preempted for what a job that is ending is about to free. */
enum regard preempt_regard(const struct queued_job *queued_job, const struct occupancy *occupancy)
{
    if (occupancy->job && job_is_ending(occupancy->job))
        return REGARD_NOTHING;
    if (!occupancy->preemptibility.mode || !outranks(queued_job, occupancy))
        return REGARD_ALL;
    return occupancy->job && occupancy->preemptibility.mode == PREEMPT_SUSPEND ? REGARD_ALL_BUT_CPUS : REGARD_NOTHING;
}

/* Least for those that are out of the way already; then by worth, and the youngest first, which loses least. */
static uint64_t harm_to(const struct occupancy *occupancy, int64_t now)
{
    if (occupancy->preemptibility.leaving || occupancy->job->run->status.paused)
        return 1;
    return ((uint64_t)MIN(occupancy->preemptibility.worth, INT32_MAX) << 32) + 2 +
           CLAMP(now - occupancy->start, 0, INT32_MAX);
}

static bool is_preemptible(const struct queued_job *queued_job, const struct occupancy *occupancy)
{
    return occupancy->job && preempt_regard(queued_job, occupancy) != REGARD_ALL;
}

uint64_t preempt_cost(const struct queued_job *queued_job, const struct search *search, const struct node *node)
{
    struct lookahead modest = *search->lookahead;
    modest.preempts = false;
    modest.sweep = 0;
    struct search unaided = *search;
    unaided.lookahead = &modest;
    if (place_room(&unaided, node) == place_room(search, node))
        return 0;
    uint64_t least = UINT64_MAX;
    EACH_EDGE (edge, modest.timeline, node->index)
        if (is_preemptible(queued_job, edge->slot->occupancy))
            least = MIN(least, harm_to(edge->slot->occupancy, modest.now));
    return least;
}

struct preemption {
    const struct queued_job *queued_job;
    struct lookahead whole; /* the job's own */
    GHashTable *victims;    /* the set of their occupancies */
};

static enum regard regard_victims(const struct occupancy *occupancy, const void *viewer)
{
    const struct preemption *preemption = viewer;
    bool stays = occupancy->job && !g_hash_table_contains(preemption->victims, occupancy);
    return stays ? REGARD_ALL : preemption->whole.regard(occupancy, preemption->queued_job);
}

static int less_harm_first(const void *left, const void *right, void *core)
{
    int64_t now = ((const struct core *)core)->now;
    const struct occupancy *one = *(struct occupancy *const *)left, *other = *(struct occupancy *const *)right;
    if (harm_to(one, now) != harm_to(other, now))
        return harm_to(one, now) < harm_to(other, now) ? -1 : 1;
    return one->rank.serial > other->rank.serial ? -1 : 1;
}

/* Takes victims on the node until the share fits, and then spares those that turn out not to be needed. */
static void choose_victims(struct preemption *preemption, const struct search *search, const NodeShare *share)
{
    const struct node *node = machine_node(search->machine, share->node);
    g_autoptr(GPtrArray) preemptible = g_ptr_array_new();
    EACH_EDGE (edge, preemption->whole.timeline, node->index)
        if (is_preemptible(preemption->queued_job, edge->slot->occupancy) &&
            !g_hash_table_contains(preemption->victims, edge->slot->occupancy))
            g_ptr_array_add(preemptible, edge->slot->occupancy);
    g_ptr_array_sort_with_data(preemptible, less_harm_first, preemption->queued_job->core);
    size_t taken = 0;
    while (taken < preemptible->len && !fit_has_room_for(search, node, share))
        g_hash_table_add(preemption->victims, preemptible->pdata[taken++]);
    while (taken-- > 0) {
        g_hash_table_remove(preemption->victims, preemptible->pdata[taken]);
        if (!fit_has_room_for(search, node, share))
            g_hash_table_add(preemption->victims, preemptible->pdata[taken]);
    }
}

static int older_first(const void *left, const void *right)
{
    return (*(struct job *const *)left)->status.serial < (*(struct job *const *)right)->status.serial ? -1 : 1;
}

/* The caller frees the list of jobs. */
static GPtrArray *find_victims(const struct queued_job *queued_job, const Placement *const *placements)
{
    g_autoptr(GHashTable) occupancies = g_hash_table_new(NULL, NULL);
    struct preemption preemption = {queued_job, queued_job_lookahead(queued_job, queued_job->core->now), occupancies};
    struct lookahead lookahead = preemption.whole;
    lookahead.regard = regard_victims;
    lookahead.viewer = &preemption;
    for (size_t i = 0; i < queued_job->job->component_count; i++) {
        struct search search = queued_job_search(queued_job, &lookahead, i);
        search.partition = machine_partition(search.machine, placements[i]->partition);
        for (size_t j = 0; j < placements[i]->n_shares; j++)
            choose_victims(&preemption, &search, placements[i]->shares[j]);
    }
    GPtrArray *victims = g_ptr_array_new();
    EACH_VALUE (const struct occupancy, occupancy, occupancies)
        g_ptr_array_add(victims, occupancy->job);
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

static void send_user_signal(struct core *core, struct job *job)
{
    const JobSpec *spec = job_spec(job);
    bool is_wanted = list_contains_any_case(core->conf->preempt_parameters, "send_user_signal") ||
                     list_contains_any_case(core->conf->controller_parameters, "preempt_send_user_signal");
    if (!is_wanted || !spec->warning_signal || job->run->status.warned)
        return;
    job->run->status.warned = true;
    run_signal(core, job, spec->warning_signal, spec->warn_batch_only ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS);
}

static void give_notice(struct core *core, struct job *job)
{
    struct preempt_terms terms = preempt_terms_of_run(core, job);
    RunStatus *run = &job->run->status;
    run->requeue = terms.mode == PREEMPT_REQUEUE && job_may_requeue(core, job);
    PB_SET(run, grace_end, core->now + (job->status.state == JOB_STATE__RUNNING ? terms.grace : 0));
    core->sched->stats.preempted++;
    send_user_signal(core, job);
    if (preempt_end_grace(core, job))
        return;
    run_signal(core, job, SIGTERM, SIGNAL_STEPS);
    job_changed(core, job);
}

bool preempt_make_room(const struct queued_job *queued_job, const Placement *const *placements)
{
    struct core *core = queued_job->core;
    g_autoptr(GPtrArray) victims = find_victims(queued_job, placements);
    bool is_free = true;
    EACH_ITEM (struct job, victim, victims) {
        struct preemptibility preemptibility = victim->run->occupancy->preemptibility;
        is_free &= !preemptibility.leaving && preemptibility.mode == PREEMPT_SUSPEND;
        if (!preemptibility.leaving && preemptibility.mode != PREEMPT_SUSPEND)
            give_notice(core, victim);
    }
    /* Suspending takes no time, so it can wait until the others have gone. */
    EACH_ITEM (struct job, victim, victims) {
        if (is_free && victim->status.state == JOB_STATE__RUNNING) {
            gang_pause(core, victim);
            core->sched->stats.preempted++;
        }
    }
    return is_free;
}
