/* There are two ways to keep a job that finds no room from being delayed. In order, it closes all the nodes that it
 * could use. With backfill, it is booked on the timeline, once a job behind it could start. Either way a pass leaves a
 * partition as soon as nothing there is open, so a full cluster costs the same however long its queue is. */
#include "cluster/sched/pass.h"

#include "cluster/federation/received_offer.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/spec.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/run/run.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/backfill_limits.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/preempt.h"
#include "cluster/sched/state.h"

/* So that requests get their turn while an empty machine fills. */
#define MOST_STARTS_AT_ONCE 1000

struct pass {
    struct core *core;
    bool is_round;
    bool backfills;
    struct walk walk;
    bitmap *closed;
    bitmap *booked_for;   /* the nodes that would have been closed, but for firm bookings */
    GHashTable **misfits; /* for each partition, or NULL: shapes, to the fewest minutes that have found no room */
    GHashTable *backfill_limits; /* if it backfills */
    uint64_t depth;              /* how many jobs it has left waiting */
    bool lacked_room;            /* one of them waits for no limit */
    uint64_t until;
};

static struct pass *pass_new(struct core *core, bool is_round)
{
    bool backfills = is_round && core->conf->scheduler_type == SCHEDULER_BACKFILL;
    struct pass *pass = g_new(struct pass, 1);
    *pass = (struct pass){
        .core = core,
        .is_round = is_round,
        .backfills = backfills,
        .walk = walk_begin(core),
        .closed = bitmap_new(core->machine->node_count),
        .booked_for = bitmap_new(core->machine->node_count),
        .misfits = g_new0(GHashTable *, core->machine->partitions->len),
        .backfill_limits = backfills ? backfill_limits_new() : NULL,
    };
    return pass;
}

void pass_free(struct pass *pass)
{
    for (size_t i = 0; i < bitmap_size(pass->walk.partitions); i++)
        g_clear_pointer(&pass->misfits[i], g_hash_table_unref);
    g_free(pass->misfits);
    g_clear_pointer(&pass->backfill_limits, g_hash_table_unref);
    bitmap_free(pass->closed);
    bitmap_free(pass->booked_for);
    walk_end(&pass->walk);
    g_free(pass);
}

static void *shape_key(const struct queued_job *queued_job)
{
    return GSIZE_TO_POINTER(queued_job->job->components[0].spec->shape->number);
}

static bool is_known_misfit(const struct pass *pass, const struct queued_job *queued_job)
{
    GHashTable *misfits = pass->misfits[queued_job->rank.partition];
    void *minutes = misfits ? g_hash_table_lookup(misfits, shape_key(queued_job)) : NULL;
    return minutes && GPOINTER_TO_UINT(minutes) <= queued_job->minutes && queued_job_is_plain(queued_job);
}

static void note_misfit(struct pass *pass, const struct queued_job *queued_job)
{
    if (!queued_job_is_plain(queued_job))
        return;
    GHashTable **misfits = &pass->misfits[queued_job->rank.partition];
    if (!*misfits)
        *misfits = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(*misfits, shape_key(queued_job), GUINT_TO_POINTER(queued_job->minutes));
}

static void leave_if_closed(struct pass *pass, const struct partition *partition)
{
    const struct core *core = pass->core;
    g_autoptr(bitmap) open = bitmap_copy(core->machine->unfilled);
    if (partition->conf->oversubscribe.ways > 1)
        bitmap_or(open, core->timeline->shared);
    if (pass->is_round)
        bitmap_or(open, core->timeline->contested);
    bitmap_and(open, core->machine->usable);
    bitmap_andnot(open, pass->closed);
    if (!bitmap_intersects(open, partition->nodes))
        walk_leave(&pass->walk, partition);
}

/* Why the job would not start now even if the nodes were idle, or NULL. */
static const char *find_shortage(const struct queued_job *queued_job, struct lane *lane, const bitmap *wanted)
{
    struct core *core = queued_job->core;
    g_autoptr(bitmap) nodes = bitmap_copy(wanted);
    bitmap_and(nodes, core->machine->usable);
    if (lane->judged_at != core->machine->usable_changes || queued_job->rank.in_reservation || lane->key.apart)
        lane->is_hopeless = (queued_job->rank.in_reservation || !bitmap_is_subset(wanted, nodes)) &&
                            !queued_job_could_use(queued_job, nodes);
    lane->judged_at = core->machine->usable_changes;
    if (lane->is_hopeless)
        return "ReqNodeNotAvail";
    const char *reason = shortage_reason(core, queued_job->job);
    if (reason)
        return reason;
    reason =
        calendar_restrict(core, queued_job->job, core->now, queued_job_lookahead(queued_job, core->now).end, nodes);
    return reason && !queued_job_could_use(queued_job, nodes) ? reason : NULL;
}

/* Without backfill, a job that waits for something other than busy nodes holds nobody up. */
static void close_nodes(struct pass *pass, const struct entry *entry, const struct queued_job *queued_job)
{
    struct core *core = pass->core;
    g_autoptr(bitmap) wanted = queued_job_wanted_nodes(queued_job);
    struct lane *lane = entry->lane;
    lane_set_reason(lane, find_shortage(queued_job, lane, wanted), core->now);
    if (lane->is_hopeless || (lane->reason && core->conf->scheduler_type != SCHEDULER_BACKFILL))
        return;
    if (!bitmap_intersects(wanted, pass->closed) && !bitmap_intersects(wanted, pass->booked_for))
        lane->led_pass = core->sched->stats.passes;
    const struct firm_booking *firm = firm_find(core, entry->job);
    if (firm && firm_holds(core, firm->occupancy)) {
        bitmap_or(pass->booked_for, wanted);
        walk_follow(&pass->walk, entry);
    } else if (queued_job_may_book(queued_job)) {
        bitmap_or(pass->closed, wanted);
    }
    leave_if_closed(pass, queued_job->partition);
}

static void wait_for_room(struct pass *pass, const struct entry *entry, const struct queued_job *queued_job)
{
    struct core *core = pass->core;
    pass->lacked_room = true;
    if (queued_job_patience(queued_job) > core->now)
        sched_set_alarm(core->sched, queued_job_patience(queued_job));
    if (pass->backfills)
        backfill_limits_spend(pass->backfill_limits, core->conf, entry);
    else
        close_nodes(pass, entry, queued_job);
}

/* Leaves the job as it was placed. Sets *limit if there is room but a limit forbids it. */
static const Placement **place_now(const struct pass *pass, struct queued_job *queued_job, const char **limit,
                                   arena *pool)
{
    struct core *core = pass->core;
    const Placement **placements = NULL;
    /* Preemption is the last resort. */
    for (int preempts = false, last = queued_job->preempts; preempts <= last && !placements; preempts++) {
        queued_job->preempts = preempts;
        g_autoptr(bitmap) open = queued_job_open_nodes(queued_job);
        bitmap_andnot(open, pass->closed);
        placements = queued_job_place(queued_job, queued_job_lookahead(queued_job, core->now), open, pool);
        /* A range of nodes may be within limits at its low end only. */
        if (placements && accounting_reason(core, queued_job->job, queued_job->partition, placements)) {
            queued_job->fewest_nodes = true;
            placements = queued_job_place(queued_job, queued_job_lookahead(queued_job, core->now), open, pool);
            *limit = placements ? accounting_reason(core, queued_job->job, queued_job->partition, placements) : NULL;
        }
    }
    return placements;
}

/* Gives a job that fits with its least time as much more as there is room for, by bisection. */
static const Placement **stretch(const struct pass *pass, struct queued_job *queued_job, const Placement **placements,
                                 uint32_t most, arena *pool)
{
    for (uint32_t minutes = most; queued_job->minutes < most; minutes = most - (most - queued_job->minutes) / 2) {
        struct queued_job trial = *queued_job;
        trial.minutes = minutes;
        const char *limit = NULL;
        const Placement **longer = place_now(pass, &trial, &limit, pool);
        if (longer && !limit) {
            *queued_job = trial;
            placements = longer;
        } else {
            most = minutes - 1;
        }
    }
    return placements;
}

/* The job is booked on the nodes that its victims are leaving, and goes first, so that nobody else takes them. Those
 * behind it may preempt meanwhile, unless a limit that has not counted it yet might stop them. */
static void await_victims(struct pass *pass, const struct entry *entry, const struct queued_job *queued_job,
                          const Placement **placements)
{
    struct job *job = entry->job;
    uint32_t booked = backfill_book(queued_job, (struct opening){pass->core->now, placements});
    job->preemptions = MAX(job->preemptions, booked);
    if (!policy_counts_starts(pass->core, job, queued_job->partition) && !(job->array && job->array->throttle)) {
        pass->walk.stays = booked < job_multiplicity(job);
        walk_follow(&pass->walk, entry);
    }
    if (!entry->rank.has_victims)
        job_reconsider(pass->core, job);
}

struct start_terms {
    const Placement *const *placements;
    uint32_t minutes; /* the time limit, for a job that would settle for less than it asked */
    bool backfilled;
};

static void settle_for(struct core *core, struct component *component, uint32_t minutes)
{
    JobSpec trimmed = JOB_SPEC__INIT;
    PB_SET(&trimmed, time_limit, minutes);
    spec_amend(core, component, &trimmed);
}

/* Starts the job, or the next of its waiting tasks; if it is another cluster's, holds the nodes and claims it. Either
 * way they are taken, and the job's entries may be gone. */
static void take_nodes(struct core *core, struct job *queued, struct start_terms terms)
{
    struct job *job = queued;
    queued->preemptions -= queued->preemptions > 0;
    if (job_is_offer(queued))
        job = claimant_new(core, queued);
    else if (array_is_remainder(queued))
        job = array_split(core, queued->array, bitmap_next(queued->array->waiting, 0));
    for (size_t i = 0; job_spec(job)->has_time_min && i < job->component_count; i++)
        settle_for(core, &job->components[i], terms.minutes);
    run_take_nodes(core, job, terms.placements);
    job->run->status.backfilled = terms.backfilled;
    core->sched->stats.started++;
    core->sched->stats.backfilled += terms.backfilled;
    if (terms.backfilled && job->component_count > 1)
        core->sched->stats.backfilled_components += job->component_count;
    (job->guest ? claimant_claim : run_launch)(core, job);
}

static void start(struct pass *pass, const struct entry *entry, struct queued_job *queued_job,
                  const Placement **placements, arena *pool)
{
    struct core *core = pass->core;
    struct queued_job longest = *queued_job;
    if (job_spec(entry->job)->has_time_min)
        longest.minutes = queued_job_most_minutes(queued_job);
    if (pass->backfills &&
        !backfill_clears(core, &entry->rank, queued_job_lookahead(&longest, core->now).end, pass->until)) {
        pass->walk.stays = true;
        return;
    }
    placements = stretch(pass, queued_job, placements, longest.minutes, pool);
    if (queued_job->preempts && !preempt_make_room(queued_job, placements)) {
        await_victims(pass, entry, queued_job, placements);
        return;
    }
    const struct node *first = machine_node(core->machine, placements[0]->shares[0]->node);
    bool backfilled = pass->backfills ? pass->lacked_room : bitmap_test(pass->booked_for, first->index);
    take_nodes(core, entry->job, (struct start_terms){placements, queued_job->minutes, backfilled});
    pass->walk.stays = true;
}

static void visit(struct pass *pass, const struct entry *entry)
{
    struct core *core = pass->core;
    core->timeline->work += STEPS_PER_VISIT;
    if (pass->backfills && !backfill_limits_admits(pass->backfill_limits, &pass->walk, entry))
        return;
    const char *limit = limit_reason(core, entry->job, entry_partition(entry));
    struct queued_job queued_job = queued_job_of(core, entry->job, entry->rank, pass->is_round);
    queued_job.respects_firm = true;
    g_autoptr(arena) pool = NULL;
    const Placement **placements = NULL;
    if (!limit && !is_known_misfit(pass, &queued_job)) {
        placements = place_now(pass, &queued_job, &limit, pool = arena_new());
        if (!placements)
            note_misfit(pass, &queued_job);
        if (!placements && pass->backfills)
            leave_if_closed(pass, queued_job.partition);
    }
    /* Its slice is a moment away, and it must not lose its nodes meanwhile. */
    if (g_strcmp0(limit, ALLOCATION_ASKED_FOR) == 0)
        wait_for_room(pass, entry, &queued_job);
    if (limit)
        lane_set_reason(entry->lane, limit, core->now);
    else if (placements)
        start(pass, entry, &queued_job, placements, pool);
    else
        wait_for_room(pass, entry, &queued_job);
    pass->depth += limit || !placements;
}

enum pass_ending pass_run_quick(struct core *core)
{
    struct sched_stats *stats = &core->sched->stats;
    stats->passes++;
    struct pass *pass = pass_new(core, false);
    const struct entry *entry;
    const uint64_t enough = stats->started + MOST_STARTS_AT_ONCE;
    while ((entry = walk_next(&pass->walk, NULL)) && pass->depth < core->conf->scheduler.queue_depth &&
           stats->started < enough)
        visit(pass, entry);
    stats->pass_depth = pass->depth;
    bool can_do_more = core->conf->scheduler_type == SCHEDULER_BACKFILL || core->conf->preempt_type != PREEMPT_NOBODY;
    bool needs_round = entry || (pass->lacked_room && can_do_more);
    pass_free(pass);
    return entry && stats->started == enough ? PASS_CUT_SHORT : needs_round ? PASS_NEEDS_ROUND : PASS_COMPLETE;
}

struct pass *pass_new_round(struct core *core)
{
    core->sched->stats.rounds++;
    core->sched->stats.last_round_time = core->now;
    return pass_new(core, true);
}

bool pass_continue(struct pass *pass, uint64_t until)
{
    const struct core *core = pass->core;
    pass->until = until;
    while (core->timeline->work < until) {
        const struct entry *entry = walk_next(&pass->walk, NULL);
        if (!entry) {
            core->sched->stats.round_depth = pass->depth;
            return true;
        }
        visit(pass, entry);
    }
    return false;
}
