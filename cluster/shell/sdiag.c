#include "cluster/shell/sdiag.h"

#include "cluster/job/table.h"
#include "cluster/sched/state.h"
#include "common/auth/roles.h"

struct sdiag {
    Diagnosis totals;
    GHashTable *verbs; /* id to RequestCount, like the next */
    GHashTable *users;
    uint64_t round_time; /* of the one that is under way */

    uint64_t epoch; /* of the core whose counts these two are, as of its last flush */
    struct sched_stats scheduling;
    struct job_counts jobs;
};

struct sdiag *sdiag_new(void)
{
    struct sdiag *sdiag = g_new0(struct sdiag, 1);
    sdiag->verbs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sdiag->users = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sdiag_reset(sdiag);
    return sdiag;
}

void sdiag_free(struct sdiag *sdiag)
{
    g_hash_table_unref(sdiag->verbs);
    g_hash_table_unref(sdiag->users);
    g_free(sdiag);
}

void sdiag_reset(struct sdiag *sdiag)
{
    uint64_t backfilled = sdiag->totals.bf_backfilled_jobs;
    diagnosis__init(&sdiag->totals);
    sdiag->totals.bf_backfilled_jobs = backfilled;
    sdiag->totals.req_time_start = g_get_real_time() / G_USEC_PER_SEC;
    g_hash_table_remove_all(sdiag->verbs);
    g_hash_table_remove_all(sdiag->users);
}

static RequestCount *count_request(GHashTable *counts, uint32_t id, const char *name)
{
    RequestCount *count = g_hash_table_lookup(counts, GUINT_TO_POINTER(id));
    if (!count) {
        count = g_new(RequestCount, 1);
        request_count__init(count);
        count->id = id;
        count->name = g_intern_string(name ? name : "");
        g_hash_table_insert(counts, GUINT_TO_POINTER(id), count);
    }
    count->count++;
    return count;
}

void sdiag_handle(struct sdiag *sdiag, struct core *core, struct message *message, int64_t now_ms)
{
    const Envelope *envelope = message->envelope;
    const Caller *caller = envelope->caller;
    RequestCount *of_verb = count_request(sdiag->verbs, envelope->verb, verb_name(envelope->verb));
    RequestCount *of_user = caller ? count_request(sdiag->users, caller->uid, caller->user) : NULL;
    int64_t began = g_get_monotonic_time();
    core_handle(core, message, now_ms);
    uint64_t took = g_get_monotonic_time() - began;
    of_verb->total_time += took;
    if (of_user)
        of_user->total_time += took;
}

static void note_pass(Diagnosis *totals, const struct sched_stats *stats, uint64_t took)
{
    totals->schedule_cycle_total++;
    totals->schedule_cycle_last = took;
    totals->schedule_cycle_max = MAX(totals->schedule_cycle_max, took);
    totals->schedule_cycle_sum += took;
    totals->schedule_cycle_depth += stats->pass_depth;
}

static void note_round(Diagnosis *totals, const struct sched_stats *stats, uint64_t took)
{
    totals->bf_cycle_counter++;
    totals->bf_when_last_cycle = stats->last_round_time;
    totals->bf_cycle_last = took;
    totals->bf_cycle_max = MAX(totals->bf_cycle_max, took);
    totals->bf_cycle_sum += took;
    totals->bf_last_depth = stats->round_depth;
    totals->bf_depth_sum += stats->round_depth;
}

static void take_counts(struct sdiag *sdiag, const struct core *core)
{
    Diagnosis *totals = &sdiag->totals;
    const struct sched_stats *stats = &core->sched->stats, *old_stats = &sdiag->scheduling;
    const struct job_counts *jobs = &core->jobs->counts, *old_jobs = &sdiag->jobs;
    totals->jobs_submitted += jobs->submitted - old_jobs->submitted;
    totals->jobs_completed += jobs->completed - old_jobs->completed;
    totals->jobs_canceled += jobs->cancelled - old_jobs->cancelled;
    totals->jobs_failed += jobs->failed - old_jobs->failed;
    totals->jobs_started += stats->started - old_stats->started;
    totals->bf_backfilled_jobs += stats->backfilled - old_stats->backfilled;
    totals->bf_last_backfilled_jobs += stats->backfilled - old_stats->backfilled;
    totals->bf_backfilled_het_jobs += stats->backfilled_components - old_stats->backfilled_components;
    sdiag->scheduling = *stats;
    sdiag->jobs = *jobs;
}

/* A cycle's time is that of the whole flush in which it ran. */
struct batch *sdiag_flush(struct sdiag *sdiag, struct core *core, int64_t now_ms)
{
    if (sdiag->epoch != core->record.epoch)
        *sdiag = (struct sdiag){sdiag->totals, sdiag->verbs, sdiag->users, .epoch = core->record.epoch};
    int64_t began = g_get_monotonic_time();
    struct batch *batch = core_flush(core, now_ms);
    uint64_t took = g_get_monotonic_time() - began;

    const struct sched_stats *stats = &core->sched->stats;
    if (stats->passes != sdiag->scheduling.passes)
        note_pass(&sdiag->totals, stats, took);
    sdiag->round_time += stats->slices != sdiag->scheduling.slices ? took : 0;
    if (sdiag->round_time && !core->sched->round) {
        note_round(&sdiag->totals, stats, sdiag->round_time);
        sdiag->round_time = 0;
    }
    take_counts(sdiag, core);
    return batch;
}

Diagnosis *sdiag_read(const struct sdiag *sdiag, const struct core *core, bool with_users, arena *pool)
{
    Diagnosis *reading = arena_copy(pool, &sdiag->totals, sizeof *reading);
    reading->req_time = core->now;
    reading->server_thread_count = 1;
    EACH_PART (part, core, diagnose)
        part->diagnose(core, reading, pool);
    reading->jobs_running = g_hash_table_size(core->jobs->active);
    reading->jobs_pending = core->jobs->unfinished - reading->jobs_running;
    reading->schedule_queue_length = core->sched->stats.queued;
    EACH_VALUE (RequestCount, count, sdiag->verbs)
        PB_ADD(pool, reading, rpcs_by_message_type, count);
    if (with_users)
        EACH_VALUE (RequestCount, count, sdiag->users)
            PB_ADD(pool, reading, rpcs_by_user, count);
    return reading;
}
