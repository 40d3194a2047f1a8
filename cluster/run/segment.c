#include "cluster/run/segment.h"

#include "cluster/job/table.h"
#include "cluster/node/billing.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"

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

static uint32_t record(struct core *core, Placement *placement G_GNUC_UNUSED, Segment *segment)
{
    Change change = CHANGE__INIT;
    change.segment = segment;
    batch_record(core->batch, &change);
    return 1;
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
        uint32_t taken = (placement->n_draws ? allocation_record : record)(core, placement, segment);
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

void segments_tick(struct core *core)
{
    if (!allocations_are_held(core))
        return;
    EACH_VALUE (struct job, job, core->jobs->active)
        if (allocation_has_changed(core, job))
            segments_repeat(core, job);
}
