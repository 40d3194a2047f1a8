#include "cluster/sched/forecast.h"

#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/node/holding.h"
#include "cluster/sched/limits.h"
#include "cluster/sched/queue.h"
#include "cluster/sched/sched.h"
#include "cluster/select/place.h"

enum {
    MAX_JOBS_AHEAD = 200, /* beyond these, the forecast is a lower bound */
    UNLIMITED_SECONDS = 365 * 24 * 3600,
};

struct release {
    int64_t time;
    const Allocation *allocation;
};

/* The machine as it would be at some time to come. */
struct future {
    const struct machine *machine;
    int64_t time;
    struct usage *usage;
    GSequence *releases;
    arena *pool;
};

static int sooner_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    int64_t one = ((const struct release *)left)->time, other = ((const struct release *)right)->time;
    return (one > other) - (one < other);
}

static void expect_release(struct future *future, const Allocation *allocation, int64_t time)
{
    struct release release = {MIN(time, future->time + UNLIMITED_SECONDS), allocation};
    g_sequence_insert_sorted(future->releases, arena_copy(future->pool, &release, sizeof release), sooner_first, NULL);
}

static bool advance(struct future *future)
{
    GSequenceIter *first = g_sequence_get_begin_iter(future->releases);
    if (g_sequence_iter_is_end(first))
        return false;
    const struct release *release = g_sequence_get(first);
    future->time = MAX(future->time, release->time);
    usage_remove(future->machine, future->usage, release->allocation);
    g_sequence_remove(first);
    return true;
}

/* Moves on until the job fits. NULL, without moving, if it never will with the nodes that are in service. */
static const Allocation **await_room(struct future *future, const struct job *job, const struct partition *partition)
{
    struct search search = {future->machine, NULL, partition, NULL, future->machine->usable};
    if (!place_job(job, search, future->pool))
        return NULL;
    search.usage = future->usage;
    const Allocation **allocations;
    while (!(allocations = place_job(job, search, future->pool)) && advance(future))
        continue;
    return allocations;
}

static bool play(struct future *future, const struct entry *entry)
{
    const struct job *job = entry->job;
    const Allocation **allocations = await_room(future, job, entry->partition);
    for (size_t i = 0; allocations && i < job->component_count; i++) {
        usage_add(future->machine, future->usage, allocations[i], job->status.uid);
        expect_release(future, allocations[i], future->time + (int64_t)job_time_limit(job) * 60);
    }
    return allocations != NULL;
}

static bool competes(const struct entry *entry, const struct job *job, const struct partition *partition)
{
    return bitmap_intersects(entry->partition->nodes, partition->nodes) &&
           bitmap_intersects(entry->job->components[0].spec->shape->suitable, job->components[0].spec->shape->suitable);
}

static void play_jobs_ahead(struct future *future, struct core *core, const struct job *job,
                            const struct partition *partition)
{
    uint32_t priority = sched_waiting_priority(core, job), budget = MAX_JOBS_AHEAD;
    queue_rewind(core->sched);
    for (const struct entry *entry; budget && (entry = queue_peek(core->sched)); queue_pass(core->sched, entry)) {
        budget--;
        if (entry->priority < priority || entry != entry->job->queued || !competes(entry, job, partition) ||
            waiting_reason(core, entry->job, entry->partition))
            continue;
        for (uint32_t left = job_multiplicity(entry->job); play(future, entry) && --left && budget;)
            budget--;
    }
}

static void forecast_in(struct core *core, const struct job *job, const struct partition *partition, Forecast *best,
                        arena *pool)
{
    const struct machine *machine = core->machine;
    g_autoptr(GSequence) releases = g_sequence_new(NULL);
    g_autofree struct usage *usage = g_memdup2(machine->usage, machine->node_count * sizeof *usage);
    struct future future = {machine, core->now, usage, releases, pool};
    EACH_VALUE (const struct job, running, core->jobs->active)
        for (size_t i = 0; i < running->component_count; i++)
            expect_release(&future, running->components[i].allocation,
                           job_is_ending(running) ? core->now : job_limit_time(running, core->now));
    play_jobs_ahead(&future, core, job, partition);

    const Allocation **allocations = await_room(&future, job, partition);
    int64_t start = MAX(future.time, job_spec(job)->begin_time);
    if (!allocations || (best->has_start_time && best->start_time <= start))
        return;
    PB_SET(best, start_time, start);
    PB_SET(best, cpus, tres_count(TRES_LIST(allocations[0], resources), "cpu"));
    best->nodes = allocations[0]->nodes;
    best->partition = partition->conf->name;
}

Forecast *forecast_start(struct core *core, const struct job *job, arena *pool)
{
    Forecast *forecast = PB_NEW(pool, forecast);
    const char *reason = "ReqNodeNotAvail";
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        const char *limit = partition_reason(core, job->components[0].spec, partition);
        if (limit)
            reason = limit;
        else
            forecast_in(core, job, partition, forecast, pool);
    }
    if (!forecast->has_start_time) {
        forecast->reason = reason;
        forecast->partition = job_spec(job)->partition;
    }
    return forecast;
}
