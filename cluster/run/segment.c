#include "cluster/run/segment.h"
#include "cluster/base/outbox.h"

#include <string.h>

#include "cluster/job/table.h"
#include "cluster/node/billing.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"

enum {
    KEPT_SEGMENTS = 16 /* for each component */
};

static void price(const struct core *core, Segment *segment, const Placement *placement)
{
    TRES_STORE(segment, resources, TRES_LIST(placement, resources));
    segment->billing = billing_of(core, machine_partition(core->machine, placement->partition), placement->resources,
                                  placement->n_resources);
}

static Segment *describe(const struct core *core, const struct job *job, size_t component, arena *pool)
{
    const JobSpec *spec = job->components[component].spec->message;
    const Placement *placement = job->components[component].placement;
    Segment *segment = PB_NEW(pool, segment);
    segment->serial = job->status.serial;
    segment->run = job->status.run;
    segment->component = component;
    segment->user = job->status.user;
    segment->partition = placement->partition;
    segment->qos = spec->qos;
    segment->wckey = spec->wckey;
    segment->reservation = spec->reservation;
    price(core, segment, placement);
    policy_charge(core, job, component, placement->partition, segment, pool);
    return segment;
}

/* It is paid for when the run ends, since it may yet prove too long; or sooner, to make room for later ones. */
static void remember_closed(struct core *core, struct job *job, const Segment *piece)
{
    RunStatus *run = &job->run->status;
    Segment *kept = pb_copy(job->run->pool, piece);
    if (run->n_closed < KEPT_SEGMENTS * job->component_count) {
        PB_APPEND(job->run->pool, run, closed, kept);
        return;
    }
    allocation_pay(core, run->closed[0], run->closed[0]->end_time);
    memmove(run->closed, run->closed + 1, (run->n_closed - 1) * sizeof(Segment *));
    run->closed[run->n_closed - 1] = kept;
}

static void record(struct core *core, Segment *piece)
{
    Change change = CHANGE__INIT;
    change.segment = piece;
    outbox_add(core, &change);
}

/* Returns how many indexes it took. */
static uint32_t record_pieces(struct core *core, struct job *job, Placement *placement, Segment *segment)
{
    g_autoptr(GPtrArray) pieces = allocation_split(core, placement, segment);
    EACH_ITEM (Segment, piece, pieces) {
        record(core, piece);
        if (segment->has_end_time && job_is_ending(job))
            allocation_pay(core, piece, piece->end_time);
        else if (segment->has_end_time)
            remember_closed(core, job, piece);
    }
    return pieces->len;
}

/* Whom a run is charged to, and at what rate, is fixed when it starts. Returns how many indexes it took. */
static uint32_t account(struct core *core, struct job *job, const int64_t *end_time)
{
    arena *pool = core->batch->pool;
    uint32_t indexes = 1;
    for (size_t i = 0; i < job->component_count; i++) {
        Placement *placement = job->components[i].placement;
        if (placement->n_shares == 0)
            continue;
        if (!placement->has_segment)
            PB_SET(placement, segment, pb_pack_in(job->run->pool, describe(core, job, i, pool)));
        Segment *segment = pb_unpack(pool, &segment__descriptor, placement->segment, NULL);
        segment->index = job->run->status.segment;
        segment->start_time = job->run->status.segment_start;
        if (end_time)
            PB_SET(segment, end_time, *end_time);
        uint32_t taken = record_pieces(core, job, placement, segment);
        indexes = MAX(indexes, taken);
    }
    return indexes;
}

void segment_reprice(struct core *core, struct job *job, size_t component)
{
    Placement *placement = job->components[component].placement;
    if (!placement->has_segment)
        return;
    Segment *segment = pb_unpack(core->batch->pool, &segment__descriptor, placement->segment, NULL);
    price(core, segment, placement);
    placement->segment = pb_pack_in(job->run->pool, segment);
}

void segments_carry_over(struct job *job)
{
    for (size_t i = 0; i < job->run->status.n_closed; i++)
        job->run->status.closed[i]->user = job->status.user;
    for (size_t i = 0; i < job->component_count; i++) {
        Placement *placement = job->components[i].placement;
        if (!placement || !placement->has_segment)
            continue;
        Segment *segment = pb_unpack(job->run->pool, &segment__descriptor, placement->segment, NULL);
        segment->user = job->status.user;
        placement->segment = pb_pack_in(job->run->pool, segment);
    }
}

void segments_open(struct core *core, struct job *job)
{
    job->run->status.segment_start = core->now;
    account(core, job, NULL);
}

void segments_repeat(struct core *core, struct job *job)
{
    if (job->run->status.segment_start)
        account(core, job, NULL);
}

void segments_close(struct core *core, struct job *job, int64_t time)
{
    RunStatus *run = &job->run->status;
    if (!run->segment_start)
        return;
    int64_t end_time = MAX(time, run->segment_start);
    run->segment += account(core, job, &end_time);
    run->elapsed += end_time - run->segment_start;
    run->segment_start = 0;
}

/* Lowers the run's elapsed time to those seconds. Returns the time from which its closed segments must not count. */
static int64_t take_back(RunStatus *run, uint32_t seconds)
{
    int64_t end_time = INT64_MAX;
    for (size_t i = run->n_closed; i-- > 0 && run->elapsed > seconds;) {
        const Segment *piece = run->closed[i];
        if (piece->component > 0)
            continue;
        const int64_t excess = MIN(run->elapsed - seconds, piece->end_time - piece->start_time);
        end_time = piece->end_time - excess;
        run->elapsed -= excess;
    }
    return end_time;
}

static void pay_for_closed(struct core *core, RunStatus *run, int64_t until)
{
    for (size_t i = 0; i < run->n_closed; i++) {
        Segment *piece = run->closed[i];
        const int64_t end_time = CLAMP(until, piece->start_time, piece->end_time);
        allocation_pay(core, piece, end_time);
        if (end_time == piece->end_time)
            continue;
        piece->end_time = end_time;
        record(core, piece);
    }
    run->n_closed = 0;
}

void segments_settle(struct core *core, struct job *job, uint32_t seconds)
{
    RunStatus *run = &job->run->status;
    if (!run->segment_start && seconds > run->elapsed) /* its node heard late of the suspension */
        run->segment_start = run->suspend_time;
    segments_close(core, job, MIN(core->now, run->segment_start + seconds - run->elapsed));
    pay_for_closed(core, run, take_back(run, seconds));
}

size_t segments_reserve(struct core *core, struct job *job, int64_t start_time, int64_t end_time, Segment ***pieces)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < job->component_count; i++) {
        Placement *placement = job->components[i].placement;
        if (placement->n_shares == 0 || !placement->has_segment)
            continue;
        Segment *segment = pb_unpack(core->batch->pool, &segment__descriptor, placement->segment, NULL);
        segment->start_time = start_time;
        PB_SET(segment, end_time, end_time);
        g_ptr_array_extend_and_steal(all, allocation_split(core, placement, segment));
    }
    const size_t count = all->len;
    *pieces = arena_adopt(core->batch->pool, g_ptr_array_free(all, false));
    return count;
}

void segments_tick(struct core *core)
{
    if (!allocations_are_held(core))
        return;
    EACH_VALUE (struct job, job, core->jobs->active)
        if (allocation_has_changed(core, job))
            segments_repeat(core, job);
}
