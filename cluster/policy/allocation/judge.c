/* Whether the allocations can pay for a job. Its draws are tried out as if all that is in reach were here, and undone.
 * A slice that this overdraws is what must be asked for. */
#include "cluster/policy/allocation/judge.h"

#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/need.h"
#include "cluster/select/shape.h"

/* Allocations may send a job from one QOS to the next, and so in a circle. */
#define MAX_DEMOTIONS 4

enum verdict {
    AFFORDABLE,
    ASKED_FOR,
    RESERVED,
    OUT_OF_REACH,
    NOT_STARTED,
    EXHAUSTED,
    EXPIRED,
    NO_TIME_LIMIT,
};

static const struct {
    const char *reason;
    const char *cause;
    const char *remedy;
    bool demotes;
    bool lasting;
} verdicts[] = {
    [ASKED_FOR] = {ALLOCATION_ASKED_FOR, "skerry-dbd has yet to send this cluster the hours"},
    [RESERVED] = {"AllocationReserved", "running jobs have reserved the hours",
                  "wait for them to end, or ask for less time"},
    [OUT_OF_REACH] = {"AllocationOutOfReach", "the hours lie with skerry-dbd or a cluster that is out of reach",
                      "wait for the link to come back (see skerry status), or ask for less time"},
    [NOT_STARTED] = {"AllocationNotStarted", "it has not started", "wait for its Start (see sacctmgr show allocation)",
                     .demotes = true},
    [EXHAUSTED] = {"AllocationExhausted", "too few hours are left",
                   "ask for less time or fewer resources, or apply for more hours (see cost)", true, true},
    [EXPIRED] = {"AllocationExpired", "it has expired", "apply for a new allocation, or use another account", true,
                 true},
    [NO_TIME_LIMIT] = {"AllocationNeedsTimeLimit", "the time limit, or OverTimeLimit, is unlimited",
                       "give it a time limit with scontrol update", .lasting = true},
};

struct trial {
    struct core *core;
    arena *pool;
    Placement drawer;
    GPtrArray *allocations; /* those that it might draw on */
    double needed;          /* billing seconds */
    enum verdict verdict;
    const char *exhausted_qos;
};

static struct trial trial_begin(struct core *core)
{
    return (struct trial){core, arena_new(), PLACEMENT__INIT, g_ptr_array_new()};
}

static int64_t drawn_from(const struct trial *trial, const Allocation *allocation)
{
    int64_t amount = 0;
    for (size_t i = 0; i < trial->drawer.n_draws; i++)
        if (trial->drawer.draws[i]->allocation == allocation->id)
            amount += trial->drawer.draws[i]->amount;
    return amount;
}

/* Why some seconds could not be covered, while the draws for the others still stand. */
static enum verdict explain(const struct trial *trial, const struct need *need, int64_t missing)
{
    struct core *core = trial->core;
    int64_t in_prospect = 0, unspent = 0;
    enum verdict closed = EXPIRED;
    EACH_ITEM (const Allocation, allocation, need->covering) {
        if (!allocation_is_open(allocation, core->now)) {
            closed = closed == EXPIRED && !allocation_has_opened(allocation, core->now) ? NOT_STARTED : closed;
            continue;
        }
        struct local_slice *local = slices_find(core, allocation->id);
        const int64_t drawn = drawn_from(trial, allocation);
        const int64_t unheard = local_slice_is_cut_off(local, core->now_ms) ? local->reserved_elsewhere : 0;
        local->is_short = true;
        closed = EXHAUSTED;
        in_prospect +=
            MIN(missing, allocation_seconds(need->rate, MIN(local_slice_obtainable_if_connected(local) + unheard,
                                                            allocation->total - drawn)));
        unspent +=
            MIN(missing, allocation_seconds(need->rate, MIN(local_slice_unspent(local), allocation->total) - drawn));
    }
    return in_prospect >= missing ? OUT_OF_REACH : unspent >= missing ? RESERVED : closed;
}

/* Whether to go on to the next component. */
static bool trial_add(struct trial *trial, const struct need *need)
{
    if (!need_has_allocation(need))
        return true;
    EACH_ITEM (Allocation, allocation, need->covering)
        if (!g_ptr_array_find(trial->allocations, allocation, NULL))
            g_ptr_array_add(trial->allocations, allocation);
    if (need->seconds == ALLOCATION_UNBOUNDED) {
        trial->verdict = NO_TIME_LIMIT;
        return false;
    }
    trial->needed += need->rate * (double)need->seconds;
    const int64_t missing = need_draw(trial->core, need, DRAW_IN_REACH, &trial->drawer, trial->pool);
    if (missing == 0)
        return true;
    trial->verdict = explain(trial, need, missing);
    EACH_ITEM (const Allocation, allocation, need->covering)
        if (verdicts[trial->verdict].demotes && !trial->exhausted_qos)
            trial->exhausted_qos = g_intern_string(allocation->exhausted_qos);
    return false;
}

/* Every cluster gathers slices in the same order, and claims none beyond the first that it lacks, so two never wait for
 * each other. While one job is being asked for, no other takes from under it. */
static void ask_if_short(struct trial *trial)
{
    g_autoptr(GPtrArray) drawn_on = g_ptr_array_new();
    size_t claimed = 0;
    g_ptr_array_sort(trial->allocations, allocation_compare);
    EACH_ITEM (Allocation, allocation, trial->allocations) {
        if (!drawn_from(trial, allocation))
            continue;
        const Slice *slice = &slices_find(trial->core, allocation->id)->slice;
        g_ptr_array_add(drawn_on, allocation);
        if (slice->wanted)
            trial->verdict = ASKED_FOR;
        if (slice_idle(slice) < 0 && !claimed)
            claimed = drawn_on->len;
    }
    if (trial->verdict == ASKED_FOR || !claimed)
        return;
    trial->verdict = ASKED_FOR;
    for (size_t i = 0; i < claimed; i++) {
        const Allocation *allocation = drawn_on->pdata[i];
        slices_find(trial->core, allocation->id)->slice.wanted = drawn_from(trial, allocation);
    }
}

static enum verdict trial_end(struct trial *trial, bool asks)
{
    if (asks && trial->verdict == AFFORDABLE)
        ask_if_short(trial);
    need_undo(trial->core, &trial->drawer);
    g_ptr_array_unref(trial->allocations);
    arena_free(trial->pool);
    return trial->verdict;
}

const char *allocation_blocks(struct core *core, const struct job *job, const struct partition *partition,
                              const Placement *const *placements)
{
    if (!core->allocations->policy)
        return NULL;
    struct trial trial = trial_begin(core);
    const char *leading = partition->conf->name;
    size_t component = 0;
    for (; component < job->component_count; component++) {
        const Placement *placement = placements[component];
        g_auto(allocation_need) need =
            need_to_start(core, job, component, leading, component ? placement->partition : leading, placement);
        if (!trial_add(&trial, &need))
            break;
    }
    if (trial.exhausted_qos && job->queued)
        g_array_append_vals(core->allocations->demotions,
                            &(struct demotion){job->status.serial, component, trial.exhausted_qos}, 1);
    const bool has_room = placements[0] != job->components[0].spec->shape->least;
    return verdicts[trial_end(&trial, has_room)].reason;
}

bool allocation_affords_limit(struct core *core, const struct job *job, GError **err)
{
    struct trial trial = trial_begin(core);
    for (size_t i = 0; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        if (placement->n_draws == 0)
            continue;
        g_auto(allocation_need) need = need_to_finish(core, job, i);
        if (need.seconds != ALLOCATION_UNBOUNDED)
            need.seconds = MAX(need.seconds - draws_seconds(placement, need.rate), 0);
        if (!trial_add(&trial, &need))
            break;
    }
    const enum verdict verdict = trial_end(&trial, true);
    return verdict == AFFORDABLE ||
           error_set(err, verdict == ASKED_FOR ? ERR__UNREACHABLE : ERR__ACCOUNTING_POLICY,
                     "the allocation of job %u cannot pay for more time: %s", job_id(job), verdicts[verdict].cause);
}

bool allocation_affords_growth(struct core *core, const struct job *job, size_t component, struct tres_list resources)
{
    const Placement *placement = job->components[component].placement;
    if (placement->n_draws == 0)
        return true;
    struct trial trial = trial_begin(core);
    g_auto(allocation_need) need = need_to_grow(core, job, component, resources);
    trial_add(&trial, &need);
    return trial_end(&trial, true) == AFFORDABLE;
}

bool allocations_demote(struct core *core)
{
    if (core->allocations->demotions->len == 0)
        return false;
    g_autoptr(GArray) demotions = core->allocations->demotions;
    core->allocations->demotions = g_array_new(false, false, sizeof(struct demotion));
    bool any = false;
    for (size_t i = 0; i < demotions->len; i++) {
        const struct demotion *demotion = &g_array_index(demotions, struct demotion, i);
        struct job *job = g_tree_lookup(core->jobs->by_serial, &demotion->serial);
        if (!job || !job->queued || demotion->component >= job->component_count ||
            g_strcmp0(job->components[demotion->component].spec->message->qos, demotion->qos) == 0 ||
            job->demotions >= MAX_DEMOTIONS * job->component_count)
            continue;
        job->demotions++;
        JobSpec changes = JOB_SPEC__INIT;
        changes.qos = demotion->qos;
        spec_amend(core, &job->components[demotion->component], &changes);
        (job_is_offer(job) ? job_reconsider : job_changed)(core, job);
        any = true;
    }
    return any;
}

static struct need need_if_started(const struct core *core, const struct job *job, size_t component,
                                   const char *partition)
{
    const Placement *least = job->components[component].spec->shape->least;
    return need_to_start(core, job, component, partition, component ? least->partition : partition, least);
}

struct shortage judge_shortage(struct core *core, const struct job *job, const struct partition *partition, arena *pool)
{
    struct trial trial = trial_begin(core);
    for (size_t i = 0; core->allocations->policy && i < job->component_count; i++) {
        g_auto(allocation_need) need = need_if_started(core, job, i, partition->conf->name);
        if (!trial_add(&trial, &need))
            break;
    }
    struct shortage shortage = {.needed = trial.needed / 3600};
    EACH_ITEM (const Allocation, allocation, trial.allocations) {
        shortage.allocations = shortage.allocations
                                   ? arena_printf(pool, "%s,%s", shortage.allocations, allocation->name)
                                   : arena_strdup(pool, allocation->name);
        shortage.obtainable += allocation_hours(drawn_from(&trial, allocation));
    }
    const enum verdict verdict = trial_end(&trial, false);
    shortage.reason = verdicts[verdict].reason;
    shortage.cause = verdicts[verdict].cause;
    shortage.remedy = verdicts[verdict].remedy;
    shortage.lasting = verdicts[verdict].lasting;
    return shortage;
}

bool allocation_admit(struct core *core, const struct job *job, GError **err)
{
    const struct partition *first = job->components[0].spec->shape->partitions->pdata[0];
    for (size_t i = 0; core->allocations->policy && job_time_limit(job) == UNLIMITED && i < job->component_count; i++) {
        g_auto(allocation_need) need = need_if_started(core, job, i, first->conf->name);
        if (need_has_allocation(&need) && need.seconds == ALLOCATION_UNBOUNDED)
            return error_set(err, ERR__INVALID_TIME_LIMIT, "a job that allocation \"%s\" pays for needs a time limit",
                             ((const Allocation *)need.covering->pdata[0])->name);
    }
    return true;
}

Quote *allocation_quote(const struct core *core, const struct job *job, size_t component, const char *partition,
                        uint32_t count, arena *pool)
{
    const struct shape *leading = job->components[0].spec->shape;
    if (!core->allocations->policy || !leading || !job->components[component].spec->shape)
        return NULL;
    if (!partition || !machine_partition(core->machine, partition))
        partition = ((const struct partition *)leading->partitions->pdata[0])->conf->name;
    g_auto(allocation_need) need = need_if_started(core, job, component, partition);
    if (!need_has_allocation(&need) || job_time_limit(job) == UNLIMITED)
        return NULL;
    Quote *quote = PB_NEW(pool, quote);
    quote->hours = count * need.rate * job_time_limit(job) / 60;
    quote->worst_hours = need.rate * (double)need.seconds / 3600;
    EACH_ITEM (const Allocation, allocation, need.covering)
        PB_ADD(pool, quote, allocations, allocation->id);
    return quote;
}
