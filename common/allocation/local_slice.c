/* A controller's side of a lease. */
#include "common/allocation/lease.h"

enum {
    URGENT_REPEAT_MS = 1000, /* while it is unanswered, or wants more */
    SHORT_REPEAT_MS = 5000,  /* in case the news that there is more to be had was lost */
    QUIET_REPEAT_MS = 60000, /* in case the database has gone back in time unnoticed */
    SILENCE_MS = 2500,
};

int64_t slice_idle(const Slice *slice)
{
    return slice->granted - slice->returned - slice->spent - slice->reserved;
}

/* Serials follow the clock, so that they go on rising after a restart. */
static uint64_t serial_at(int64_t now_ms)
{
    return (uint64_t)now_ms * 1000;
}

void local_slice_init(struct local_slice *local, uint64_t allocation, int64_t now_ms)
{
    *local = (struct local_slice){.slice = SLICE__INIT, .reported = SLICE__INIT};
    local->slice.serial = local->answered = local->stale_until = serial_at(now_ms) - 1;
    local->slice.allocation = allocation;
}

static void give_back(Slice *slice, int64_t amount)
{
    slice->returned += MAX(MIN(amount, slice_idle(slice)), 0);
}

static bool is_informed(const struct local_slice *local)
{
    return local->answered > local->stale_until;
}

static bool changes_outlook(const struct local_slice *local, const Lease *lease, int64_t now_ms)
{
    return !is_informed(local) || local_slice_is_cut_off(local, now_ms) || lease->ceiling != local->ceiling ||
           lease->stranded != local->stranded || lease->reserved != local->reserved_elsewhere ||
           (local->was_repeat && lease->slice->serial > local->answered);
}

/* After a restart, or when the clock has stepped back, dbd may take this side's latest report for one that it has had.
 */
static bool has_missed_report(const Slice *known, const Slice *report)
{
    return known->reserved != report->reserved || known->wanted != report->wanted || known->spent < report->spent ||
           known->returned < report->returned;
}

bool local_slice_take_lease(struct local_slice *local, const Lease *lease, int64_t now_ms)
{
    Slice *slice = &local->slice;
    const Slice *known = lease->slice;

    if (known->serial < local->answered)
        return false;

    const bool was_awaited = slice->wanted || (local->is_short && changes_outlook(local, lease, now_ms));
    if (was_awaited) {
        slice->wanted = 0;
        local->is_short = false;
    }
    if (known->serial > slice->serial || (known->serial == slice->serial && has_missed_report(known, &local->reported)))
        local->reported_at_ms = 0;
    /* dbd knows better what was returned and spent only if this side's store was lost. */
    slice->granted = MAX(slice->granted, known->granted);
    slice->returned = MAX(slice->returned, known->returned);
    slice->spent = MAX(slice->spent, known->spent);
    slice->serial = MAX(slice->serial, known->serial);
    give_back(slice, lease->recalled - slice->returned);
    if (known->serial > local->answered)
        local->unanswered_since_ms = known->serial == slice->serial ? 0 : now_ms;
    local->answered = known->serial;
    local->ceiling = lease->ceiling;
    local->stranded = lease->stranded;
    local->reserved_elsewhere = lease->reserved;
    return was_awaited;
}

void local_slice_return_idle(struct local_slice *local)
{
    give_back(&local->slice, ALLOCATION_UNBOUNDED);
}

void local_slice_invalidate(struct local_slice *local)
{
    local->stale_until = local->slice.serial;
    local->reported_at_ms = 0;
}

bool local_slice_is_cut_off(const struct local_slice *local, int64_t now_ms)
{
    return local->unanswered_since_ms && now_ms - local->unanswered_since_ms >= SILENCE_MS;
}

int64_t local_slice_obtainable_if_connected(const struct local_slice *local)
{
    return is_informed(local) ? local->ceiling - local->slice.spent - local->slice.reserved : ALLOCATION_UNBOUNDED;
}

int64_t local_slice_unspent(const struct local_slice *local)
{
    return local_slice_obtainable_if_connected(local) + local->slice.reserved + local->reserved_elsewhere;
}

int64_t local_slice_obtainable(const struct local_slice *local, int64_t now_ms)
{
    const int64_t obtainable = local_slice_obtainable_if_connected(local) - (is_informed(local) ? local->stranded : 0);

    return local_slice_is_cut_off(local, now_ms) ? MIN(slice_idle(&local->slice), obtainable) : obtainable;
}

static bool has_news(const struct local_slice *local)
{
    const Slice *now = &local->slice;
    const Slice *then = &local->reported;

    return now->returned != then->returned || now->spent != then->spent || now->reserved != then->reserved ||
           now->wanted != then->wanted;
}

static int64_t repeat_interval(const struct local_slice *local)
{
    if (local->unanswered_since_ms || local->slice.wanted)
        return URGENT_REPEAT_MS;
    return local->is_short ? SHORT_REPEAT_MS : QUIET_REPEAT_MS;
}

const Slice *local_slice_report(struct local_slice *local, int64_t now_ms)
{
    if (!has_news(local) && now_ms - local->reported_at_ms < repeat_interval(local))
        return NULL;
    local->was_repeat = !has_news(local);
    local->slice.serial = MAX(local->slice.serial + 1, serial_at(now_ms));
    local->reported = local->slice;
    local->reported_at_ms = now_ms;
    if (!local->unanswered_since_ms)
        local->unanswered_since_ms = now_ms;
    return &local->reported;
}

bool local_slice_is_empty(const struct local_slice *local)
{
    return local->slice.reserved == 0 && slice_idle(&local->slice) == 0 && is_informed(local) &&
           !local->unanswered_since_ms && !has_news(local);
}
