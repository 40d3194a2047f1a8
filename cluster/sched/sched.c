/* Rations the scheduler's work, so that requests never wait long behind it.
 */
#include "cluster/sched/sched.h"

#include "cluster/policy/policy.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/gang.h"
#include "cluster/sched/pass.h"
#include "cluster/sched/refresh.h"
#include "cluster/sched/state.h"

/* A step of work takes about a tenth of a microsecond. So a slice takes some 2 ms, and planning up to half of the time:
 * less while quick passes are keeping the nodes busy. */
enum {
    STEPS_PER_SLICE = 20000,
    STEPS_PER_MS = 5000,
    LONGER_REST_WHILE_BUSY = 16,
};

#define NEVER INT64_MAX

struct sched *sched_new(const struct core *core)
{
    struct sched *sched = g_new0(struct sched, 1);
    sched->queue = queue_new(core->machine);

    sched->alarm = NEVER;
    sched->backfill = backfill_new(core);
    sched->firm = firm_new();
    sched->gang = gang_new();
    return sched;
}

void sched_free(struct sched *sched)
{
    g_clear_pointer(&sched->round, pass_free);
    gang_free(sched->gang);
    g_hash_table_unref(sched->firm);
    backfill_free(sched->backfill);

    queue_free(sched->queue);
    g_free(sched);
}

uint32_t sched_priority(struct core *core, const struct job *job, const struct partition *partition)
{
    return job_spec(job)->priority ? job_spec(job)->priority : policy_priority(core, job, partition);
}

const char *sched_reason(const struct core *core, const struct job *job)
{
    const char *reason = NULL;
    for (const struct entry *entry = job->queued; entry; entry = entry->sibling) {
        const struct lane *lane = entry->lane;
        if (!lane->reason && lane->led_pass == core->sched->stats.passes && lane->led_pass && entry_is_head(entry))
            return "Resources";
        reason = !lane->reason ? "Priority" : reason ? reason : lane->reason;
    }
    return reason ? reason : job->reason;
}

static bool run_quick_pass(struct core *core)
{
    struct sched *sched = core->sched;
    if ((sched->passed == core->sched_needs.changes && sched->alarm > core->now) || core->now_ms < sched->next_pass_ms)
        return false;
    if (sched->alarm <= core->now) {
        sched->alarm = NEVER;
        core_need_pass(core);
    }
    sched->passed = core->sched_needs.changes;
    uint64_t started = sched->stats.started;
    enum pass_ending ending = pass_run_quick(core);
    sched->is_busy |= sched->stats.started > started;
    sched->round_due |= ending == PASS_NEEDS_ROUND;
    if (ending == PASS_CUT_SHORT) {
        core_need_pass(core);
        sched->next_pass_ms = core->now_ms + 1;
    }
    if (!sched->round && !sched->round_due)
        firm_clear_others(core);
    return true;
}

static bool has_planning_to_do(const struct sched *sched)
{
    return sched->round || sched->round_due || backfill_is_awaited(sched->backfill);
}

static bool run_slice(struct core *core)
{
    struct sched *sched = core->sched;
    if (!has_planning_to_do(sched) || core->now_ms < sched->resting_until_ms)
        return false;
    if (!sched->round) {
        sched->round_due = false;
        backfill_begin(core);
        sched->round = pass_new_round(core);
    }
    uint64_t before = core->timeline->work, until = before + STEPS_PER_SLICE;
    bool is_over = pass_continue(sched->round, until) && backfill_conclude(core, until);
    int64_t rest_ms = (int64_t)(core->timeline->work - before) / STEPS_PER_MS;
    bool can_wait = sched->is_busy && !backfill_is_awaited(sched->backfill);
    sched->resting_until_ms = core->now_ms + rest_ms * (can_wait ? LONGER_REST_WHILE_BUSY : 1);
    sched->is_busy = false;
    sched->stats.slices++;
    if (is_over)
        g_clear_pointer(&sched->round, pass_free);
    return true;
}

bool sched_run(struct core *core)
{
    refresh_run(core);
    bool passed = run_quick_pass(core);
    bool planned = run_slice(core);
    return gang_run(core, passed) || passed || planned;
}

int64_t sched_next_wake(const struct core *core)
{
    const struct sched *sched = core->sched;
    int64_t wake = MIN(sched->alarm, gang_next_rotation(core));
    wake = wake > NEVER / 1000 ? NEVER : wake * 1000;
    if (has_planning_to_do(sched))
        wake = MIN(wake, sched->resting_until_ms);
    if (sched->next_pass_ms && sched->passed != core->sched_needs.changes)
        wake = MIN(wake, sched->next_pass_ms);
    return MIN(wake, refresh_next_wake(core));
}
