/* The page and docs/allocation-round.md state these thresholds in words. */
#include "cli/review/decisions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED_PART 0.2
#define OVER_SHARE 1.5
#define UNDER_SHARE 0.5
#define LEAST_POINTS 0.1 /* of all use, below which a difference is not worth a committee's time */

static Decision *add(Review *review, arena *pool, const char *kind, const char *account, double hours)
{
    Decision *decision = PB_NEW(pool, decision);

    decision->kind = kind;
    decision->account = account;
    decision->hours = fabs(hours);
    PB_ADD(pool, review, decisions, decision);
    return decision;
}

static void judge_allocation(Review *review, const AllocationFigures *figures, arena *pool)
{
    bool is_empty = figures->has_empty_time && figures->empty_time <= review->summary[0]->end_time;
    Decision *decision;

    if (figures->has_empty_time && figures->granted_hours + figures->used_hours > 0) {
        decision = add(review, pool, is_empty ? "exhausted" : "runs_out", figures->account,
                       is_empty ? figures->left_hours : figures->final_hours);
        PB_SET(decision, time, figures->empty_time);
    } else if (figures->final_hours > UNUSED_PART * figures->granted_hours) {
        decision = add(review, pool, "unused", figures->account, figures->final_hours);
        PB_SET(decision, time, figures->end_time);
    } else {
        return;
    }
    decision->allocation = figures->allocation;
}

static void judge_share(Review *review, const AccountFigures *figures, arena *pool)
{
    double points = figures->use_percent - figures->share_percent;
    double hours = points / 100 * review->summary[0]->used_hours;

    if (!figures->is_project || !figures->has_share_percent || fabs(points) < LEAST_POINTS || hours == 0)
        return;
    if (figures->use_percent >= OVER_SHARE * figures->share_percent)
        add(review, pool, "over_share", figures->account, hours);
    else if (figures->use_percent <= UNDER_SHARE * figures->share_percent)
        add(review, pool, "under_share", figures->account, hours);
}

static int by_urgency(const void *left, const void *right)
{
    static const char order[] = "exhausted runs_out unused over_share under_share";
    const Decision *one = *(Decision *const *)left, *other = *(Decision *const *)right;

    if (!g_str_equal(one->kind, other->kind))
        return (int)(strstr(order, one->kind) - strstr(order, other->kind));
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    if (one->hours != other->hours)
        return one->hours > other->hours ? -1 : 1;
    return strcmp(one->account, other->account);
}

void decisions_add(Review *review, arena *pool)
{
    for (size_t i = 0; i < review->n_allocations; i++)
        judge_allocation(review, review->allocations[i], pool);
    for (size_t i = 0; i < review->n_accounts; i++)
        judge_share(review, review->accounts[i], pool);
    if (review->n_decisions > 1)
        qsort(review->decisions, review->n_decisions, sizeof(Decision *), by_urgency);
}
