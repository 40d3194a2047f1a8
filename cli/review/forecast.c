#include "cli/review/forecast.h"

#include <math.h>

#define DAY 86400.0
#define PACE_SECONDS (30 * DAY)
#define NEGLIGIBLE_HOURS 1e-6
#define HORIZON_DAYS 36500

/* An allocation at one moment. */
struct balance_point {
    int64_t time;
    double granted;
    double used;
};

static double granted_at(const AllocationView *view, int64_t when)
{
    double hours = view->granted;

    for (size_t i = 0; i < view->n_credits && view->credits[i]->time <= when; i++)
        hours += view->credits[i]->hours;
    return hours;
}

/* A point for each cut while it was open, with its opening and its closing in place of the cuts beyond them. */
static GArray *trace(const Review *review, const AllocationView *view, int64_t opens, int64_t closes)
{
    GArray *points = g_array_new(false, false, sizeof(struct balance_point));
    double used = view->used_before;

    for (size_t i = 0; i < review->n_cuts; i++) {
        used += i > 0 && i <= view->n_used_in ? view->used_in[i - 1] : 0;
        struct balance_point point = {CLAMP(review->cuts[i], opens, closes), granted_at(view, review->cuts[i]), used};

        if (points->len > 0 && g_array_index(points, struct balance_point, points->len - 1).time == point.time)
            g_array_set_size(points, points->len - 1);
        g_array_append_val(points, point);
    }
    return points;
}

static double left_at(const struct balance_point *point)
{
    return point->granted - point->used;
}

static double pace_per_day(const struct balance_point *first, const struct balance_point *last)
{
    while (first + 1 < last && (double)(last->time - first[1].time) >= PACE_SECONDS)
        first++;
    return first == last ? 0 : (last->used - first->used) * DAY / (double)(last->time - first->time);
}

/* Between the last point that had hours left and the next. */
static int64_t time_emptied(const struct balance_point *first, const struct balance_point *last)
{
    while (last > first && left_at(last - 1) <= NEGLIGIBLE_HOURS)
        last--;
    if (last == first)
        return first->time;

    double part = left_at(last - 1) / (left_at(last - 1) - MIN(left_at(last), 0));
    return last[-1].time + llround(part * (double)(last->time - last[-1].time));
}

static void look_ahead(AllocationFigures *figures, const struct balance_point *first, const struct balance_point *last)
{
    double days_left = figures->has_end_time ? (double)(figures->end_time - last->time) / DAY : HORIZON_DAYS;
    double final = figures->left_hours - figures->hours_per_day * days_left;

    if (figures->has_end_time)
        PB_SET(figures, final_hours, final);
    if (figures->left_hours <= NEGLIGIBLE_HOURS)
        PB_SET(figures, empty_time, time_emptied(first, last));
    else if (final < 0)
        PB_SET(figures, empty_time, last->time + llround(figures->left_hours / figures->hours_per_day * DAY));
}

static void add_allocation(Review *review, const AllocationView *view, arena *pool)
{
    const Allocation *allocation = view->allocation;
    int64_t opens = PB_GET(allocation, start_time, allocation->created),
            closes = PB_GET(allocation, end_time, INT64_MAX);

    if (opens > review->summary[0]->end_time || closes <= review->summary[0]->start_time)
        return;
    g_autoptr(GArray) points = trace(review, view, opens, closes);
    const struct balance_point *first = (const void *)points->data, *last = first + points->len - 1;
    AllocationFigures *figures = PB_NEW(pool, allocation_figures);

    figures->allocation = allocation->name;
    figures->account = allocation->account;
    figures->start_time = opens;
    figures->has_end_time = allocation->has_end_time;
    figures->end_time = allocation->end_time;
    figures->granted_hours = last->granted;
    figures->used_hours = last->used;
    figures->left_hours = left_at(last);
    figures->hours_per_day = pace_per_day(first, last);
    look_ahead(figures, first, last);
    PB_ADD(pool, review, allocations, figures);
    for (const struct balance_point *point = first; point <= last; point++) {
        Sample *sample = PB_NEW(pool, sample);

        sample->name = allocation->name;
        sample->time = point->time;
        sample->value = left_at(point);
        PB_ADD(pool, review, burn_down, sample);
    }
}

void forecast_add(Review *review, const AllocationPage *page, arena *pool)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < review->n_accounts; i++)
        g_hash_table_add(shown, (void *)review->accounts[i]->account);
    for (size_t i = 0; i < page->n_allocations; i++)
        if (g_hash_table_contains(shown, page->allocations[i]->allocation->account))
            add_allocation(review, page->allocations[i], pool);
}
