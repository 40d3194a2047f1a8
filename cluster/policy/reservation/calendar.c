#include "cluster/policy/reservation/calendar.h"

struct reservation *calendar_find(const struct core *core, const char *name)
{
    if (name)
        EACH_ITEM (struct reservation, reservation, core->calendar->reservations)
            if (g_str_equal(reservation->record->name, name))
                return reservation;
    return NULL;
}

/* So many periods later. A time of day that the clock skips becomes the moment at which it does. */
static int64_t recur(const struct reservation *reservation, int64_t time, int64_t periods)
{
    GTimeZone *zone = reservation->core->time_zone;
    const int64_t shift = periods * reservation->period;
    if (!zone || reservation->flags & RESERVATION_HOURLY)
        return time + shift;
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
    gint64 local = time + g_time_zone_get_offset(zone, interval) + shift;
    interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &local);
    return local - g_time_zone_get_offset(zone, interval);
}

struct span reservation_occurrence(const struct reservation *reservation, int64_t time)
{
    const Reservation *record = reservation->record;
    if (!reservation->period || time < record->end_time)
        return (struct span){record->start_time, record->end_time};
    const struct span first = {PB_GET(record, first_start, record->start_time),
                               PB_GET(record, first_end, record->end_time)};
    int64_t periods = MAX((time - first.end) / reservation->period, 1);
    while (recur(reservation, first.end, periods) <= time)
        periods++;
    return (struct span){recur(reservation, first.start, periods), recur(reservation, first.end, periods)};
}

bool reservation_meets(const struct reservation *reservation, int64_t start, int64_t end)
{
    struct span span = reservation_occurrence(reservation, start);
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
    return own ? reservation_occurrence(own, start).end : INT64_MAX;
}

int64_t calendar_closing_time(const struct core *core, const struct job *job)
{
    if (job->run->status.has_overrun_end)
        return job->run->status.overrun_end;
    return calendar_end_of_use(core, job, job->run->status.start_ms ? job_start_time(job) : core->now);
}

int64_t calendar_next_change(const struct core *core, int64_t after)
{
    int64_t next = INT64_MAX;
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations) {
        struct span span = reservation_occurrence(reservation, after);
        if (span.end > after)
            next = MIN(next, span.start > after ? span.start : span.end);
    }
    return next;
}
