/* dbd's side of the leases. */
#include "common/allocation/lease.h"

#define EACH_ENTRY(name, table) \
    for (struct slice_entry *name = (table)->entries; (name) < (table)->entries + (table)->count; (name)++)

static int64_t sound(int64_t amount)
{
    return CLAMP(amount, 0, ALLOCATION_UNBOUNDED);
}

bool slice_entry_is_believed(const struct slice_entry *entry)
{
    return !entry->has_left && (!entry->is_barred || entry->was_leased || entry->in_doubt);
}

void slice_table_take_report(struct slice_entry *from, const Slice *report)
{
    Slice *slice = &from->slice;

    if (report->serial <= slice->serial)
        return;
    from->in_doubt = false;
    slice->serial = report->serial;
    slice->granted = MAX(slice->granted, sound(report->granted));
    slice->returned = MAX(slice->returned, sound(report->returned));
    slice->spent = MAX(slice->spent, sound(report->spent));
    slice->reserved = sound(report->reserved);
    slice->wanted = sound(report->wanted);
    /* What jobs have used beyond their worst case is gone all the same. */
    slice->granted -= MIN(slice_idle(slice), 0);
    from->was_leased |= slice->granted > slice->returned;
}

static int64_t shortfall(const struct slice_entry *entry)
{
    return entry->slice.wanted - slice_idle(&entry->slice);
}

static int64_t unleased(const struct slice_table *table)
{
    int64_t amount = table->total;

    EACH_ENTRY (entry, table)
        amount -= entry->slice.granted - entry->slice.returned;
    return amount;
}

static bool is_any_in_doubt(const struct slice_table *table)
{
    EACH_ENTRY (entry, table)
        if (entry->in_doubt)
            return true;
    return false;
}

/* A controller passes over a lease of nothing, and forgets an empty slice of a closed allocation without a word. So it
 * is told that the least amount is reserved and has been returned, which it must report. That costs it nothing: if it
 * had none idle, the report has the amount granted again. */
static Slice *make_probe(struct slice_entry *to)
{
    to->probe = to->slice;
    to->probe.reserved++;
    to->probe.returned++;
    return &to->probe;
}

Lease slice_table_lease(const struct slice_table *table, struct slice_entry *to)
{
    Lease lease = LEASE__INIT;
    bool awaits_unreachable = false;

    lease.slice = to->in_doubt ? make_probe(to) : &to->slice;
    lease.recalled = to->recalled;
    lease.ceiling = table->total;
    EACH_ENTRY (other, table) {
        if (other == to)
            continue;
        lease.ceiling -= other->slice.spent + other->slice.reserved;
        lease.reserved += other->has_left ? 0 : other->slice.reserved;
        lease.stranded += other->in_reach ? 0 : slice_idle(&other->slice);
        awaits_unreachable |= other->in_doubt && !other->in_reach;
    }
    if (awaits_unreachable)
        lease.stranded = MAX(lease.ceiling - (to->slice.granted - to->slice.returned), 0);
    return lease;
}

/* One that could not be served even by recalling everything must not hold up the others. */
static bool can_be_served(const struct slice_table *table, struct slice_entry *entry)
{
    const Lease lease = slice_table_lease(table, entry);
    const Slice *slice = &entry->slice;

    return entry->in_reach && !entry->is_barred &&
           slice->spent + slice->reserved + slice->wanted <= lease.ceiling - lease.stranded;
}

static void hand_out_turns(struct slice_table *table)
{
    int64_t last = 0;

    EACH_ENTRY (entry, table) {
        if (shortfall(entry) <= 0 || !can_be_served(table, entry))
            entry->turn = 0;
        last = MAX(last, entry->turn);
    }
    EACH_ENTRY (entry, table)
        if (!entry->turn && shortfall(entry) > 0 && can_be_served(table, entry))
            entry->turn = ++last;
}

static struct slice_entry *next_in_turn(const struct slice_table *table)
{
    struct slice_entry *next = NULL;

    EACH_ENTRY (entry, table)
        if (entry->turn && (!next || entry->turn < next->turn))
            next = entry;
    return next;
}

/* A controller gets its even share of what is left, if that is more than it asked for, so that it seldom asks and can
 * go on alone when it is cut off. */
static void grant(const struct slice_table *table, struct slice_entry *to)
{
    int64_t unspent = table->total;

    EACH_ENTRY (entry, table)
        unspent -= entry->slice.spent;
    const int64_t share = MIN(unspent / MAX(table->shares, 1), unleased(table));
    to->slice.granted += MAX(shortfall(to), share);
    to->turn = 0;
    to->was_leased = true;
}

/* One that has been served keeps what it asked for until it has had the chance to use it. */
static void recall_idle(struct slice_table *table, const struct slice_entry *claimant)
{
    EACH_ENTRY (entry, table) {
        const Slice *slice = &entry->slice;
        const int64_t kept = claimant && shortfall(entry) <= 0 ? slice->wanted : 0;

        if (entry != claimant)
            entry->recalled = slice->returned + slice_idle(slice) - kept;
    }
}

void slice_table_grant(struct slice_table *table)
{
    struct slice_entry *next;

    EACH_ENTRY (entry, table)
        entry->recalled = 0;
    if (is_any_in_doubt(table))
        return;
    hand_out_turns(table);
    while ((next = next_in_turn(table)) && shortfall(next) <= unleased(table))
        grant(table, next);
    if (next || unleased(table) < 0)
        recall_idle(table, next);
}
