/* dbd's side of the leases. */
#include "common/budget/lease.h"

#define EACH_LESSEE(name, lessor) \
    for (struct lessee *name = (lessor)->lessees; (name) < (lessor)->lessees + (lessor)->count; (name)++)

static int64_t sound(int64_t amount)
{
    return CLAMP(amount, 0, BUDGET_UNBOUNDED);
}

void lessor_hear(struct lessee *from, const Slice *report)
{
    Slice *slice = &from->slice;

    if (report->serial <= slice->serial)
        return;
    slice->serial = report->serial;
    slice->granted = MAX(slice->granted, sound(report->granted));
    slice->returned = MAX(slice->returned, sound(report->returned));
    slice->spent = MAX(slice->spent, sound(report->spent));
    slice->reserved = sound(report->reserved);
    slice->wanted = sound(report->wanted);
    /* What jobs have used beyond their worst case is gone all the same. */
    slice->granted -= MIN(slice_idle(slice), 0);
}

static int64_t shortfall(const struct lessee *lessee)
{
    return lessee->slice.wanted - slice_idle(&lessee->slice);
}

static int64_t unleased(const struct lessor *lessor)
{
    int64_t amount = lessor->total;

    EACH_LESSEE(lessee, lessor)
    amount -= lessee->slice.granted - lessee->slice.returned;
    return amount;
}

Lease lessor_lease(const struct lessor *lessor, struct lessee *to)
{
    Lease lease = LEASE__INIT;

    lease.slice = &to->slice;
    lease.recalled = to->recalled;
    lease.ceiling = lessor->total;
    EACH_LESSEE(other, lessor)
    {
        if (other == to)
            continue;
        lease.ceiling -= other->slice.spent + other->slice.reserved;
        lease.reserved += other->slice.reserved;
        lease.stranded += other->in_reach ? 0 : slice_idle(&other->slice);
    }
    return lease;
}

/* One that could not be served even by recalling everything must not hold up the others. */
static bool can_be_served(const struct lessor *lessor, struct lessee *lessee)
{
    const Lease lease = lessor_lease(lessor, lessee);
    const Slice *slice = &lessee->slice;

    return lessee->in_reach && slice->spent + slice->reserved + slice->wanted <= lease.ceiling - lease.stranded;
}

static void hand_out_turns(struct lessor *lessor)
{
    int64_t last = 0;

    EACH_LESSEE(lessee, lessor)
    {
        if (shortfall(lessee) <= 0 || !can_be_served(lessor, lessee))
            lessee->turn = 0;
        last = MAX(last, lessee->turn);
    }
    EACH_LESSEE(lessee, lessor)
    if (!lessee->turn && shortfall(lessee) > 0 && can_be_served(lessor, lessee))
        lessee->turn = ++last;
}

static struct lessee *next_in_turn(const struct lessor *lessor)
{
    struct lessee *next = NULL;

    EACH_LESSEE(lessee, lessor)
    if (lessee->turn && (!next || lessee->turn < next->turn))
        next = lessee;
    return next;
}

/* A tenant gets its even share of what is left, if that is more than it asked for, so that it seldom asks and can go
 * on alone when it is cut off. */
static void grant(const struct lessor *lessor, struct lessee *to)
{
    int64_t unspent = lessor->total;

    EACH_LESSEE(lessee, lessor)
    unspent -= lessee->slice.spent;
    const int64_t share = MIN(unspent / MAX(lessor->shares, 1), unleased(lessor));
    to->slice.granted += MAX(shortfall(to), share);
    to->turn = 0;
}

/* One that has been served keeps what it asked for until it has had the chance to use it. */
static void recall_idle(struct lessor *lessor, const struct lessee *claimant)
{
    EACH_LESSEE(lessee, lessor)
    {
        const Slice *slice = &lessee->slice;
        const int64_t kept = claimant && shortfall(lessee) <= 0 ? slice->wanted : 0;

        if (lessee != claimant)
            lessee->recalled = slice->returned + slice_idle(slice) - kept;
    }
}

void lessor_serve(struct lessor *lessor)
{
    struct lessee *next;

    EACH_LESSEE(lessee, lessor)
    lessee->recalled = 0;
    hand_out_turns(lessor);
    while ((next = next_in_turn(lessor)) && shortfall(next) <= unleased(lessor))
        grant(lessor, next);
    if (next || unleased(lessor) < 0)
        recall_idle(lessor, next);
}
