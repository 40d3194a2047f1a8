/* A controller's side of a lease. */
#include "common/budget/lease.h"

enum {
    URGENT_REPEAT_MS = 1000, /* while it is unanswered, or wants more */
    SHORT_REPEAT_MS = 5000,  /* in case the news that there is more to be had was lost */
    QUIET_REPEAT_MS = 60000, /* in case the database was restored from a backup */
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

void tenant_init(struct tenant *tenant, uint64_t budget, int64_t now_ms)
{
    *tenant = (struct tenant){.slice = SLICE__INIT, .reported = SLICE__INIT};
    tenant->slice.serial = tenant->answered = tenant->doubted = serial_at(now_ms) - 1;
    tenant->slice.budget = budget;
}

static void give_back(Slice *slice, int64_t amount)
{
    slice->returned += MAX(MIN(amount, slice_idle(slice)), 0);
}

static bool is_informed(const struct tenant *tenant)
{
    return tenant->answered > tenant->doubted;
}

static bool changes_outlook(const struct tenant *tenant, const Lease *lease, int64_t now_ms)
{
    return !is_informed(tenant) || tenant_is_cut_off(tenant, now_ms) || lease->ceiling != tenant->ceiling ||
           lease->stranded != tenant->stranded || lease->reserved != tenant->reserved_elsewhere ||
           (tenant->was_repeat && lease->slice->serial > tenant->answered);
}

/* After a restart, or when the clock has stepped back, dbd may take this side's latest report for one that it has had.
 */
static bool has_missed_report(const Slice *known, const Slice *report)
{
    return known->reserved != report->reserved || known->wanted != report->wanted || known->spent < report->spent ||
           known->returned < report->returned;
}

bool tenant_take_lease(struct tenant *tenant, const Lease *lease, int64_t now_ms)
{
    Slice *slice = &tenant->slice;
    const Slice *known = lease->slice;

    if (known->serial < tenant->answered)
        return false;

    const bool was_awaited = slice->wanted || (tenant->is_short && changes_outlook(tenant, lease, now_ms));
    if (was_awaited) {
        slice->wanted = 0;
        tenant->is_short = false;
    }
    if (known->serial > slice->serial ||
        (known->serial == slice->serial && has_missed_report(known, &tenant->reported)))
        tenant->reported_at_ms = 0;
    /* dbd knows better what was returned and spent only if this side's store was lost. */
    slice->granted = MAX(slice->granted, known->granted);
    slice->returned = MAX(slice->returned, known->returned);
    slice->spent = MAX(slice->spent, known->spent);
    slice->serial = MAX(slice->serial, known->serial);
    give_back(slice, lease->recalled - slice->returned);
    if (known->serial > tenant->answered)
        tenant->unanswered_since_ms = known->serial == slice->serial ? 0 : now_ms;
    tenant->answered = known->serial;
    tenant->ceiling = lease->ceiling;
    tenant->stranded = lease->stranded;
    tenant->reserved_elsewhere = lease->reserved;
    return was_awaited;
}

void tenant_return_idle(struct tenant *tenant)
{
    give_back(&tenant->slice, BUDGET_UNBOUNDED);
}

void tenant_doubt(struct tenant *tenant)
{
    tenant->doubted = tenant->slice.serial;
    tenant->reported_at_ms = 0;
}

bool tenant_is_cut_off(const struct tenant *tenant, int64_t now_ms)
{
    return tenant->unanswered_since_ms && now_ms - tenant->unanswered_since_ms >= SILENCE_MS;
}

int64_t tenant_prospect(const struct tenant *tenant)
{
    return is_informed(tenant) ? tenant->ceiling - tenant->slice.spent - tenant->slice.reserved : BUDGET_UNBOUNDED;
}

int64_t tenant_unspent(const struct tenant *tenant)
{
    return tenant_prospect(tenant) + tenant->slice.reserved + tenant->reserved_elsewhere;
}

int64_t tenant_reach(const struct tenant *tenant, int64_t now_ms)
{
    const int64_t obtainable = tenant_prospect(tenant) - (is_informed(tenant) ? tenant->stranded : 0);

    return tenant_is_cut_off(tenant, now_ms) ? MIN(slice_idle(&tenant->slice), obtainable) : obtainable;
}

static bool has_news(const struct tenant *tenant)
{
    const Slice *now = &tenant->slice;
    const Slice *then = &tenant->reported;

    return now->returned != then->returned || now->spent != then->spent || now->reserved != then->reserved ||
           now->wanted != then->wanted;
}

static int64_t repeat_interval(const struct tenant *tenant)
{
    if (tenant->unanswered_since_ms || tenant->slice.wanted)
        return URGENT_REPEAT_MS;
    return tenant->is_short ? SHORT_REPEAT_MS : QUIET_REPEAT_MS;
}

const Slice *tenant_report(struct tenant *tenant, int64_t now_ms)
{
    if (!has_news(tenant) && now_ms - tenant->reported_at_ms < repeat_interval(tenant))
        return NULL;
    tenant->was_repeat = !has_news(tenant);
    tenant->slice.serial = MAX(tenant->slice.serial + 1, serial_at(now_ms));
    tenant->reported = tenant->slice;
    tenant->reported_at_ms = now_ms;
    if (!tenant->unanswered_since_ms)
        tenant->unanswered_since_ms = now_ms;
    return &tenant->reported;
}

bool tenant_is_vacant(const struct tenant *tenant)
{
    return tenant->slice.reserved == 0 && slice_idle(&tenant->slice) == 0 && is_informed(tenant) &&
           !tenant->unanswered_since_ms && !has_news(tenant);
}
