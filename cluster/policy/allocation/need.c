#include "cluster/policy/allocation/need.h"

#include "cluster/node/billing.h"
#include "cluster/policy/policy.h"

/* Times are whole seconds, and a kill takes a moment to arrive. */
#define SLACK_SECONDS 2

void need_clear(struct need *need)
{
    g_clear_pointer(&need->covering, g_ptr_array_unref);
}

double need_rate(const Segment *segment)
{
    return segment->billing * segment->usage_factor;
}

static struct need need_of(const struct core *core, const Segment *segment, int64_t seconds)
{
    const struct allocation_use use = {core->name, segment->account_path, segment->n_account_path, segment->qos};
    return (struct need){need_rate(segment), seconds, allocations_covering(core->allocations->index, use)};
}

static int64_t seconds_to_end(const struct core *core)
{
    return (int64_t)core->conf->kill_wait + SLACK_SECONDS;
}

/* A job that would settle for less time gets no more than its partition allows. */
static int64_t worst_seconds(const struct core *core, const struct job *job, const char *leading)
{
    const struct partition *partition = machine_partition(core->machine, leading);
    const uint32_t grace = job_grace_minutes(core, partition);
    uint32_t minutes = job_time_limit(job);
    if (!job->run && partition && job_spec(job)->has_time_min)
        minutes = MIN(minutes, MAX(partition->conf->max_time, job_spec(job)->time_min));
    if (minutes == UNLIMITED || grace == UNLIMITED)
        return ALLOCATION_UNBOUNDED;
    return ((int64_t)minutes + grace) * 60 + seconds_to_end(core);
}

struct need need_to_start(const struct core *core, const struct job *job, size_t component, const char *leading,
                          const char *partition, const Placement *placement)
{
    g_autoptr(arena) pool = arena_new();
    Segment segment = SEGMENT__INIT;
    segment.qos = job->components[component].spec->message->qos;
    segment.billing =
        billing_of(core, machine_partition(core->machine, partition), placement->resources, placement->n_resources);
    policy_charge(core, job, component, partition, &segment, pool);
    return need_of(core, &segment, worst_seconds(core, job, leading));
}

struct need need_to_finish(const struct core *core, const struct job *job, size_t component)
{
    g_autoptr(arena) pool = arena_new();
    const RunStatus *run = &job->run->status;
    const Segment *segment = pb_unpack(pool, &segment__descriptor, job->components[component].placement->segment, NULL);
    const int64_t worst = worst_seconds(core, job, job->components[0].placement->partition);
    const int64_t open = run->segment_start ? core->now - run->segment_start : 0;
    return need_of(core, segment,
                   worst == ALLOCATION_UNBOUNDED ? worst : MAX(worst - run->elapsed, open + seconds_to_end(core)));
}

struct need need_to_grow(const struct core *core, const struct job *job, size_t component, struct tres_list resources)
{
    g_autoptr(arena) pool = arena_new();
    const Placement *placement = job->components[component].placement;
    Segment *grown = pb_unpack(pool, &segment__descriptor, placement->segment, NULL);
    grown->billing =
        billing_of(core, machine_partition(core->machine, placement->partition), resources.items, resources.count);
    struct need need = need_to_finish(core, job, component);
    need.rate = need_rate(grown) - need.rate;
    if (need.seconds != ALLOCATION_UNBOUNDED)
        need.seconds -= job_elapsed(job, core->now) - job->run->status.elapsed;
    return need;
}

bool need_has_allocation(const struct need *need)
{
    return need->covering->len > 0 && need->rate > 0;
}

static void add_draw(Placement *drawer, uint64_t allocation, int64_t amount, arena *pool)
{
    if (drawer->n_draws > 0 && drawer->draws[drawer->n_draws - 1]->allocation == allocation) {
        drawer->draws[drawer->n_draws - 1]->amount += amount;
        return;
    }
    /* A restored list was not built by PB_ADD. */
    Draw **draws = ARENA_NEW(pool, Draw *, drawer->n_draws + 1);
    for (size_t i = 0; i < drawer->n_draws; i++)
        draws[i] = drawer->draws[i];
    Draw *draw = draws[drawer->n_draws++] = PB_NEW(pool, draw);
    draw->allocation = allocation;
    draw->amount = amount;
    drawer->draws = draws;
}

int64_t need_draw(struct core *core, const struct need *need, enum draw_from from, Placement *drawer, arena *pool)
{
    int64_t left = need->seconds;
    EACH_ITEM (const Allocation, allocation, need->covering) {
        if (left == 0 || !allocation_is_open(allocation, core->now))
            continue;
        struct local_slice *local = slices_find(core, allocation->id);
        int64_t most = local_slice_obtainable(local, core->now_ms);
        if (from == DRAW_IDLE)
            most = MIN(most, slice_idle(&local->slice));
        const int64_t seconds = MIN(left, allocation_seconds(need->rate, most));
        if (seconds == 0)
            continue;
        const int64_t amount = MIN(allocation_cost(need->rate, seconds), most);
        local->slice.reserved += amount;
        add_draw(drawer, allocation->id, amount, pool);
        left -= seconds;
    }
    return left;
}

void need_undo(struct core *core, const Placement *drawer)
{
    for (size_t i = 0; i < drawer->n_draws; i++)
        slices_find(core, drawer->draws[i]->allocation)->slice.reserved -= drawer->draws[i]->amount;
}
