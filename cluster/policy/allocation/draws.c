/* A component's draws are in the order in which they pay. Each pays for the whole seconds that it buys, and the last
 * for whatever remains, even if the job outlives its worst case. */
#include "cluster/policy/allocation/need.h"

int64_t draws_seconds(const Placement *placement, double rate)
{
    int64_t seconds = 0;
    for (size_t i = 0; i < placement->n_draws; i++)
        seconds = MIN(seconds + allocation_seconds(rate, placement->draws[i]->amount), ALLOCATION_UNBOUNDED);
    return seconds;
}

static bool draws_change_between(const struct job *job, size_t component, int64_t after, int64_t until)
{
    const Placement *placement = job->components[component].placement;
    if (placement->n_draws < 2)
        return false;
    g_autoptr(arena) pool = arena_new();
    const double rate = need_rate(pb_unpack(pool, &segment__descriptor, placement->segment, NULL));
    int64_t change = job->run->status.segment_start;
    for (size_t i = 0; i + 1 < placement->n_draws && change <= after; i++)
        change += allocation_seconds(rate, placement->draws[i]->amount);
    return change > after && change <= until;
}

bool allocations_are_held(const struct core *core)
{
    return g_hash_table_size(core->allocations->held_slices) > 0;
}

bool allocation_has_changed(const struct core *core, const struct job *job)
{
    for (size_t i = 0; job->run->status.segment_start && i < job->component_count; i++)
        if (draws_change_between(job, i, core->last_tick, core->now))
            return true;
    return false;
}

void allocation_draw(struct core *core, struct job *job)
{
    for (size_t i = 0; core->allocations->policy && i < job->component_count; i++) {
        Placement *placement = job->components[i].placement;
        g_auto(allocation_need) need =
            need_to_start(core, job, i, job->components[0].placement->partition, placement->partition, placement);
        if (need_has_allocation(&need))
            need_draw(core, &need, DRAW_IDLE, placement, job->run->pool);
    }
}

static int64_t cost_until(const Segment *piece, int64_t end_time)
{
    return allocation_cost(need_rate(piece), end_time - piece->start_time);
}

void allocation_reserve(struct core *core, const Segment *piece)
{
    if (piece->has_allocation)
        slices_find(core, piece->allocation)->slice.reserved += cost_until(piece, piece->end_time);
}

void allocation_recount(struct core *core, const struct job *job)
{
    for (size_t i = 0; i < job->run->status.n_closed; i++)
        allocation_reserve(core, job->run->status.closed[i]);
    for (size_t i = 0; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; j < placement->n_draws; j++)
            slices_find(core, placement->draws[j]->allocation)->slice.reserved += placement->draws[j]->amount;
    }
}

void allocation_release(struct core *core, struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++) {
        need_undo(core, job->components[i].placement);
        job->components[i].placement->n_draws = 0;
    }
}

static void lower(struct core *core, Draw *draw, int64_t by)
{
    by = CLAMP(by, 0, draw->amount);
    draw->amount -= by;
    slices_find(core, draw->allocation)->slice.reserved -= by;
}

/* Gives back what pays for no whole second, or for more than those. A draw whose turn may have come keeps its
 * place, which is its piece's index in the ledger. Returns the seconds that are not paid for. */
static int64_t trim(struct core *core, Placement *placement, double rate, int64_t seconds)
{
    size_t kept = 0;
    for (size_t i = 0; i < placement->n_draws; i++) {
        Draw *draw = placement->draws[i];
        const int64_t bought = MIN(seconds, allocation_seconds(rate, draw->amount));
        lower(core, draw, draw->amount - allocation_cost(rate, bought));
        kept += seconds > 0;
        seconds -= bought;
    }
    placement->n_draws = kept;
    return seconds;
}

static int64_t total_drawn(const Placement *placement)
{
    int64_t amount = 0;
    for (size_t i = 0; i < placement->n_draws; i++)
        amount += placement->draws[i]->amount;
    return amount;
}

/* Every component gives back what it can spare before any takes more. */
void allocation_track(struct core *core, struct job *job)
{
    for (int takes = 0; takes <= 1 && !job_is_ending(job); takes++) {
        for (size_t i = 0; i < job->component_count; i++) {
            Placement *placement = job->components[i].placement;
            if (!placement || placement->n_draws == 0 || !placement->has_segment)
                continue;
            const int64_t before = total_drawn(placement);
            g_auto(allocation_need) need = need_to_finish(core, job, i);
            if (need.seconds == ALLOCATION_UNBOUNDED)
                continue;
            need.seconds = trim(core, placement, need.rate, need.seconds);
            if (takes)
                need_draw(core, &need, DRAW_IDLE, placement, job->run->pool);
            if (total_drawn(placement) != before) {
                job_touched(core, job);
                core_need_pass(core);
            }
        }
    }
}

/* What the piece costs stays reserved, until allocation_pay. */
static void set_aside(struct core *core, Draw *draw, const Segment *piece)
{
    lower(core, draw, cost_until(piece, piece->end_time));
    allocation_reserve(core, piece);
}

/* The node may say that a job ended before a change of allocation that has been recorded. The later piece is then
 * recorded again, as taking no time. */
GPtrArray *allocation_split(struct core *core, Placement *placement, Segment *segment)
{
    GPtrArray *pieces = g_ptr_array_new();
    const double rate = need_rate(segment);
    const int64_t end = PB_GET(segment, end_time, INT64_MAX);
    const int64_t horizon = MAX(core->now, segment->end_time);
    if (placement->n_draws == 0)
        g_ptr_array_add(pieces, segment);
    for (int64_t from = segment->start_time; pieces->len < placement->n_draws && from <= horizon;) {
        Draw *draw = placement->draws[pieces->len];
        Segment *piece = arena_copy(core->batch->pool, segment, sizeof *segment);
        const int64_t until =
            pieces->len + 1 < placement->n_draws ? from + allocation_seconds(rate, draw->amount) : INT64_MAX;
        piece->index = segment->index + pieces->len;
        piece->start_time = MIN(from, end);
        piece->end_time = MIN(until, end);
        piece->has_end_time = piece->end_time <= horizon;
        PB_SET(piece, allocation, draw->allocation);
        g_ptr_array_add(pieces, piece);
        if (segment->has_end_time)
            set_aside(core, draw, piece);
        from = until;
    }
    return pieces;
}

void allocation_pay(struct core *core, const Segment *piece, int64_t end_time)
{
    if (!piece->has_allocation)
        return;
    Slice *slice = &slices_find(core, piece->allocation)->slice;
    slice->reserved -= cost_until(piece, piece->end_time);
    slice->spent += cost_until(piece, end_time);
}
