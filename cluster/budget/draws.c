/* A component's draws are in the order in which they pay. Each pays for the whole seconds that it buys, and the last
 * for whatever remains, even if the job outlives its worst case while the controller is down. */
#include "cluster/budget/draws.h"

#include "cluster/sched/sched.h"

int64_t draws_seconds(const Allocation *allocation, double rate)
{
    int64_t seconds = 0;
    for (size_t i = 0; i < allocation->n_draws; i++)
        seconds = MIN(seconds + budget_seconds(rate, allocation->draws[i]->amount), BUDGET_UNBOUNDED);
    return seconds;
}

bool draws_change_between(const struct job *job, size_t component, int64_t after, int64_t until)
{
    const Allocation *allocation = job->components[component].allocation;
    if (allocation->n_draws < 2)
        return false;
    g_autoptr(arena) pool = arena_new();
    const double rate = need_rate(pb_unpack(pool, &segment__descriptor, allocation->segment, NULL));
    int64_t change = job->run->status.segment_start;
    for (size_t i = 0; i + 1 < allocation->n_draws && change <= after; i++)
        change += budget_seconds(rate, allocation->draws[i]->amount);
    return change > after && change <= until;
}

void budget_draw(struct core *core, struct job *job)
{
    for (size_t i = 0; core->budgets->policy && i < job->component_count; i++) {
        Allocation *allocation = job->components[i].allocation;
        g_auto(budget_need) need =
            need_to_start(core, job, i, job->components[0].allocation->partition, allocation->partition, allocation);
        if (need_is_budgeted(&need))
            need_draw(core, &need, DRAW_IDLE, allocation, job->run->pool);
    }
}

void budget_recount(struct core *core, const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++) {
        const Allocation *allocation = job->components[i].allocation;
        for (size_t j = 0; j < allocation->n_draws; j++)
            slices_tenant(core, allocation->draws[j]->budget)->slice.reserved += allocation->draws[j]->amount;
    }
}

void budget_release(struct core *core, struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++) {
        need_undo(core, job->components[i].allocation);
        job->components[i].allocation->n_draws = 0;
    }
}

static void lower(struct core *core, Draw *draw, int64_t by)
{
    by = CLAMP(by, 0, draw->amount);
    draw->amount -= by;
    slices_tenant(core, draw->budget)->slice.reserved -= by;
}

/* Gives back what pays for no whole second, or for more than those. A draw whose turn may have come keeps its
 * place, which is its piece's index in the ledger. Returns the seconds that are not paid for. */
static int64_t trim(struct core *core, Allocation *allocation, double rate, int64_t seconds)
{
    size_t kept = 0;
    for (size_t i = 0; i < allocation->n_draws; i++) {
        Draw *draw = allocation->draws[i];
        const int64_t bought = MIN(seconds, budget_seconds(rate, draw->amount));
        lower(core, draw, draw->amount - budget_cost(rate, bought));
        kept += seconds > 0;
        seconds -= bought;
    }
    allocation->n_draws = kept;
    return seconds;
}

static int64_t total_drawn(const Allocation *allocation)
{
    int64_t amount = 0;
    for (size_t i = 0; i < allocation->n_draws; i++)
        amount += allocation->draws[i]->amount;
    return amount;
}

/* Every component gives back what it can spare before any takes more. */
void budget_track(struct core *core, struct job *job)
{
    for (int takes = 0; takes <= 1 && !job_is_ending(job); takes++) {
        for (size_t i = 0; i < job->component_count; i++) {
            Allocation *allocation = job->components[i].allocation;
            if (!allocation || allocation->n_draws == 0 || !allocation->has_segment)
                continue;
            const int64_t before = total_drawn(allocation);
            g_auto(budget_need) need = need_to_finish(core, job, i);
            if (need.seconds == BUDGET_UNBOUNDED)
                continue;
            need.seconds = trim(core, allocation, need.rate, need.seconds);
            if (takes)
                need_draw(core, &need, DRAW_IDLE, allocation, job->run->pool);
            if (total_drawn(allocation) != before) {
                job_touched(core, job);
                sched_poke(core);
            }
        }
    }
}

static void pay(struct core *core, Draw *draw, int64_t cost)
{
    lower(core, draw, cost);
    slices_tenant(core, draw->budget)->slice.spent += cost;
}

/* The node may say that a job ended before a change of budget that has been recorded. The later piece is then recorded
 * again, as taking no time. */
uint32_t budget_record(struct core *core, Allocation *allocation, Segment *segment)
{
    Change change = CHANGE__INIT;
    Segment piece = *segment;
    change.segment = &piece;
    if (allocation->n_draws == 0) {
        batch_record(core->batch, &change);
        return 1;
    }
    const double rate = need_rate(segment);
    const int64_t end = PB_GET(segment, end_time, INT64_MAX);
    const int64_t horizon = MAX(core->now, segment->end_time);
    uint32_t count = 0;
    for (int64_t from = segment->start_time; count < allocation->n_draws && from <= horizon; count++) {
        Draw *draw = allocation->draws[count];
        const int64_t until = count + 1 < allocation->n_draws ? from + budget_seconds(rate, draw->amount) : INT64_MAX;
        piece.index = segment->index + count;
        piece.start_time = MIN(from, end);
        piece.end_time = MIN(until, end);
        piece.has_end_time = piece.end_time <= horizon;
        PB_SET(&piece, budget, draw->budget);
        batch_record(core->batch, &change);
        if (segment->has_end_time)
            pay(core, draw, budget_cost(rate, piece.end_time - piece.start_time));
        from = until;
    }
    return count;
}
