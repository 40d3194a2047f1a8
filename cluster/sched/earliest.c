/* A node can gain room only when an occupancy on it ends. So the search sweeps through the ends in order, sizes up just
 * the nodes that each one frees, and tries to place the job only when their room adds up to what it needs. */
#include "cluster/sched/earliest.h"

#include "cluster/job/place.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/sched.h"
#include "cluster/sched/state.h"

enum {
    MAX_LANDMARKS = 100, /* a reservation can recur for ever */
    /* Constraints can defeat a job for which there is room enough. Among more nodes than this, it is then not tried
     * again until a quarter as many have been sized up, which keeps the sweep linear. */
    FEW_NODES = 256,
    SLOTS_PER_STEP = 4,
};

struct sweep {
    const struct queued_job *queued_job;
    struct lookahead lookahead;
    const bitmap *wanted;
    uint32_t *freed; /* the nodes that are to be sized up at the next step, */
    bitmap *noted;   /* and the set of them */
    bitmap *roomy;   /* the nodes that had room when they were last sized up */
    uint32_t *room;  /* for each of those, in tasks */
    uint64_t nodes;  /* how many there are */
    uint64_t tasks;  /* and their room together */
    size_t pause;    /* how many nodes are to be sized up before the next try */
    size_t freed_count;
};

static void size_up(struct sweep *sweep, size_t index)
{
    const struct queued_job *queued_job = sweep->queued_job;
    uint32_t room = 0;
    for (size_t i = 0; i < queued_job->job->component_count; i++) {
        struct search search = queued_job_search(queued_job, &sweep->lookahead, i);
        room += place_room(&search, &search.machine->nodes[index]);
    }
    bool had_room = bitmap_test(sweep->roomy, index);
    sweep->nodes += (room > 0) - had_room;
    sweep->tasks += (int64_t)room - (had_room ? sweep->room[index] : 0);
    sweep->room[index] = room;
    (room ? bitmap_set : bitmap_clear)(sweep->roomy, index);
    sweep->pause -= sweep->pause > 0;
}

static bool adds_up(const struct sweep *sweep)
{
    const struct job *job = sweep->queued_job->job;
    uint64_t nodes = 0, tasks = 0;
    for (size_t i = 0; i < job->component_count; i++) {
        nodes += job->components[i].spec->shape->min_nodes;
        tasks += job->components[i].spec->shape->tasks;
    }
    return sweep->nodes >= nodes && sweep->tasks >= tasks;
}

static const Placement **try_to_place(struct sweep *sweep, arena *pool)
{
    if (sweep->pause || !adds_up(sweep) || !lookahead_has_licenses(&sweep->lookahead, sweep->queued_job->job))
        return NULL;
    const Placement **placements = queued_job_place(sweep->queued_job, sweep->lookahead, sweep->roomy, pool);
    if (placements)
        return placements;
    /* As the job slides along, it runs into bookings that it was clear of. */
    EACH_BIT (index, sweep->roomy)
        size_up(sweep, index);
    if (adds_up(sweep) && sweep->nodes > FEW_NODES)
        sweep->pause = sweep->nodes / 4;
    return NULL;
}

static int64_t end_at(const struct sweep *sweep, GSequenceIter *place)
{
    if (g_sequence_iter_is_end(place))
        return INT64_MAX;
    return MAX(((const struct occupancy *)g_sequence_get(place))->end, sweep->lookahead.now + 1);
}

static void note_freed(struct sweep *sweep, size_t row)
{
    if (bitmap_test(sweep->wanted, row) && !bitmap_test(sweep->noted, row)) {
        bitmap_set(sweep->noted, row);
        sweep->freed[sweep->freed_count++] = row;
    }
}

/* Moves the job's start to that time. Gives the first occupancy that has not ended by then. */
static GSequenceIter *move_to(struct sweep *sweep, int64_t time, GSequenceIter *place)
{
    uint64_t number = sweep->lookahead.sweep;
    sweep->lookahead = queued_job_lookahead(sweep->queued_job, time);
    sweep->lookahead.sweep = number;
    size_t passed = 0;
    for (; end_at(sweep, place) <= time; place = g_sequence_iter_next(place)) {
        const struct occupancy *occupancy = g_sequence_get(place);
        for (size_t i = 0; i < occupancy->slot_count; i++, passed++)
            note_freed(sweep, occupancy->slots[i].row);
    }
    sweep->lookahead.timeline->work += 1 + passed / SLOTS_PER_STEP;
    for (size_t i = 0; i < sweep->freed_count; i++) {
        size_up(sweep, sweep->freed[i]);
        bitmap_clear(sweep->noted, sweep->freed[i]);
    }
    sweep->freed_count = 0;
    return place;
}

/* The next time at which the rules change, whatever jobs do. */
static int64_t next_boundary(const struct queued_job *queued_job, int64_t after)
{
    int64_t patience = queued_job_patience(queued_job);
    return MIN(calendar_next_change(queued_job->core, after), patience > after ? patience : INT64_MAX);
}

static struct opening run_sweep(struct sweep *sweep, int64_t time, int64_t until, arena *pool)
{
    GSequenceIter *place = g_sequence_get_begin_iter(sweep->lookahead.timeline->occupancies);
    for (size_t landmarks = 0; time <= until && time != INT64_MAX && landmarks < MAX_LANDMARKS;) {
        place = move_to(sweep, time, place);
        int64_t next_end = end_at(sweep, place), boundary = next_boundary(sweep->queued_job, time);
        if (next_end == INT64_MAX)
            sweep->pause = 0;
        const Placement **placements = try_to_place(sweep, pool);
        if (placements)
            return (struct opening){time, placements};
        if (boundary <= next_end) {
            sweep->pause = 0;
            landmarks++;
        }
        time = MIN(next_end, boundary);
    }
    return (struct opening){0};
}

struct opening earliest_opening(const struct queued_job *queued_job, int64_t from, int64_t until, arena *pool)
{
    const struct core *core = queued_job->core;
    g_autoptr(bitmap) wanted = queued_job_wanted_nodes(queued_job);
    if (!bitmap_is_subset(wanted, core->machine->usable)) {
        bitmap_and(wanted, core->machine->usable);
        if (!queued_job_could_use(queued_job, wanted))
            return (struct opening){0};
    }
    g_autoptr(bitmap) open = queued_job_open_nodes(queued_job);
    const Placement **placements =
        from <= core->now ? queued_job_place(queued_job, queued_job_lookahead(queued_job, core->now), open, pool)
                          : NULL;
    if (placements)
        return (struct opening){core->now, placements};

    struct timeline *timeline = core->timeline;
    uint32_t *scratch = backfill_scratch(core->sched->backfill);
    g_autoptr(bitmap) noted = bitmap_new(core->machine->node_count);
    g_autoptr(bitmap) roomy = bitmap_new(core->machine->node_count);
    struct sweep sweep = {queued_job, {timeline, core->now, .sweep = ++timeline->sweeps},
                          wanted,     scratch + core->machine->node_count,
                          noted,      roomy,
                          scratch};
    EACH_BIT (index, open)
        note_freed(&sweep, index);
    return run_sweep(&sweep, MAX(from, core->now + 1), until, pool);
}

static void forecast_in(struct core *core, const struct job *job, const struct partition *partition, Forecast *best,
                        arena *pool)
{
    struct rank rank = queue_rank(job, partition, sched_priority(core, job, partition));
    rank.serial = UINT64_MAX;
    struct queued_job queued_job = queued_job_of(core, job, rank, true);
    int64_t from = MAX(backfill_floor(&queued_job), job_spec(job)->begin_time);
    int64_t until = best->has_start_time ? best->start_time - 1 : INT64_MAX;
    struct opening opening = from <= until ? earliest_opening(&queued_job, from, until, pool) : (struct opening){0};
    if (!opening.placements)
        return;
    PB_SET(best, start_time, opening.start);
    PB_SET(best, cpus, tres_count(TRES_LIST(opening.placements[0], resources), "cpu"));
    best->nodes = opening.placements[0]->nodes;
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
