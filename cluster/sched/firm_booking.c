#include "cluster/sched/firm_booking.h"

#include <string.h>

#include "cluster/sched/state.h"

enum {
    LEAST_STEPS = 2000,
    STEPS_PER_FIRM_MS = 2, /* so even hundreds of them are renewed in a small part of the time */
    LONGEST_MS = 30000,
};

GHashTable *firm_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

void firm_consider(struct core *core, const struct entry *entry, struct occupancy *booking, const char *nodes,
                   uint64_t steps)
{
    const struct job *job = entry->job;
    bool is_only_booking = job->component_count == 1 && job_multiplicity(job) == 1 && !job->queued->sibling;
    if (steps < LEAST_STEPS || !is_only_booking || entry->rank.has_victims || booking->start <= core->now ||
        core->conf->scheduler_type != SCHEDULER_BACKFILL)
        return;
    struct firm_booking *firm = g_malloc(sizeof *firm + strlen(nodes) + 1);
    firm->occupancy = booking;
    memcpy(firm->nodes, nodes, strlen(nodes) + 1);
    booking->firm_until_ms = core->now_ms + (int64_t)MIN(steps / STEPS_PER_FIRM_MS, LONGEST_MS);
    booking->firm_until_ms = MIN(booking->firm_until_ms, booking->start * 1000);
    g_hash_table_insert(core->sched->firm, &booking->rank.serial, firm);
}

const struct firm_booking *firm_find(const struct core *core, const struct job *job)
{
    return g_hash_table_lookup(core->sched->firm, &job->status.serial);
}

static void cancel(struct core *core, struct occupancy *booking)
{
    if (booking->firm_until_ms)
        g_hash_table_remove(core->sched->firm, &booking->rank.serial);
    timeline_remove(core->timeline, booking);
    g_free(booking);
}

bool firm_drop(struct core *core, const struct job *job)
{
    const struct firm_booking *firm = firm_find(core, job);
    if (!firm)
        return false;
    g_ptr_array_remove_fast(core->timeline->bookings, firm->occupancy);
    cancel(core, firm->occupancy);
    return true;
}

void firm_clear_others(struct core *core)
{
    GPtrArray *bookings = core->timeline->bookings;
    for (unsigned i = bookings->len; i-- > 0;)
        if (!firm_holds(core, bookings->pdata[i]))
            cancel(core, g_ptr_array_steal_index_fast(bookings, i));
}
