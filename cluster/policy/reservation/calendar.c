#include "cluster/policy/reservation/calendar.h"

struct span {
    int64_t start;
    int64_t end;
};

struct reservation *calendar_find(const struct core *core, const char *name)
{
    if (name)
        EACH_ITEM (struct reservation, reservation, core->calendar->reservations)
            if (g_str_equal(reservation->record->name, name))
                return reservation;
    return NULL;
}

/* Its first occurrence that ends after that time, or else its only one. */
static struct span occurrence(const struct reservation *reservation, int64_t time)
{
    struct span first = {reservation->record->start_time, reservation->record->end_time};
    if (!reservation->period || time < first.end)
        return first;
    int64_t shift = ((time - first.end) / reservation->period + 1) * reservation->period;
    return (struct span){first.start + shift, first.end + shift};
}

bool reservation_meets(const struct reservation *reservation, int64_t start, int64_t end)
{
    struct span span = occurrence(reservation, start);
    return span.start < end && span.end > start;
}

bool calendar_holds_node(const struct core *core, size_t node, unsigned *flags)
{
    bool is_held = false;
    *flags = 0;
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations) {
        if (reservation->record->has_held_since && bitmap_test(reservation->nodes, node)) {
            is_held = true;
            *flags |= reservation->flags;
        }
    }
    return is_held;
}

const char *calendar_restrict(const struct core *core, const struct job *job, int64_t start, int64_t end, bitmap *nodes)
{
    const struct reservation *own = calendar_find(core, job_spec(job)->reservation);
    if (own && reservation_meets(own, start, start + 1))
        bitmap_and(nodes, own->nodes);
    else if (job_spec(job)->reservation)
        bitmap_clear_all(nodes);

    const char *reason = NULL;
    EACH_ITEM (const struct reservation, other, core->calendar->reservations) {
        bool is_maintenance = other->flags & RESERVATION_MAINT;
        bool prevails = !own || (is_maintenance && !(own->flags & RESERVATION_MAINT));
        if (!prevails || !reservation_meets(other, start, end) || !bitmap_intersects(nodes, other->nodes))
            continue;
        bitmap_andnot(nodes, other->nodes);
        if (is_maintenance || !reason)
            reason = is_maintenance ? "ReqNodeNotAvail, Reserved for maintenance"
                                    : "ReqNodeNotAvail, May be reserved for other job";
    }
    return reason;
}

int64_t calendar_end_of_use(const struct core *core, const struct job *job, int64_t start)
{
    const struct reservation *own = calendar_find(core, job_spec(job)->reservation);
    return own ? occurrence(own, start).end : INT64_MAX;
}

int64_t calendar_closing_time(const struct core *core, const struct job *job)
{
    return calendar_end_of_use(core, job, job->run->status.start_ms ? job_start_time(job) : core->now);
}

int64_t calendar_next_change(const struct core *core, int64_t after)
{
    int64_t next = INT64_MAX;
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations) {
        struct span span = occurrence(reservation, after);
        if (span.end > after)
            next = MIN(next, span.start > after ? span.start : span.end);
    }
    return next;
}
