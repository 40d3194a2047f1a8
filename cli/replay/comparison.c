#include "cli/replay/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "common/text/list.h"

#define DAY 86400.0

/* Smaller changes count as none. */
#define LEAST_FAIRSHARE 0.01
#define LEAST_WAIT_PART 0.05
#define LEAST_WAIT_SECONDS 60

/* Of an account's jobs, with those beneath it. */
struct waits {
    size_t count;
    double *before;
    double *after;
};

static const char *skip_reason(const replay *before, const replay *after, size_t job)
{
    const char *reason = before->fates->fates[job]->skipped;

    return reason ? reason : after->fates->fates[job]->skipped;
}

void comparison_add_replay(Review *review, const replay *before, const replay *after, const char *machine, arena *pool)
{
    ReplayFigures *figures = PB_NEW(pool, replay_figures);

    figures->cluster = before->scenario->policy->cluster;
    figures->machine = machine;
    figures->jobs = before->fates->n_fates;
    figures->half_life_days = before->scenario->usage->half_life / DAY;
    figures->proposed_half_life_days = after->scenario->usage->half_life / DAY;
    for (size_t job = 0; job < figures->jobs; job++)
        if (skip_reason(before, after, job) && figures->skipped_jobs++ == 0)
            figures->first_skip_reason = arena_strdup(pool, skip_reason(before, after, job));
    PB_ADD(pool, review, replays, figures);
}

static double *append_wait(double *waits, size_t count, const replay *done, size_t job, arena *pool)
{
    waits = arena_grow(pool, waits, count, sizeof *waits);
    waits[count] = (double)(done->fates->fates[job]->start_time - done->past->plan.jobs[job]->submit_time);
    return waits;
}

/* By the index of a node in the proposed tree. */
static struct waits *gather_waits(const replay *before, const replay *after, arena *pool)
{
    struct waits *all = ARENA_NEW(pool, struct waits, after->tree->count);

    for (size_t job = 0; job < after->fates->n_fates; job++) {
        const struct tree_node *payer = skip_reason(before, after, job) ? NULL : replay_association(after, job);

        for (const struct tree_node *node = payer ? payer->parent : NULL; node; node = node->parent) {
            struct waits *waits = &all[node->index];

            waits->before = append_wait(waits->before, waits->count, before, job, pool);
            waits->after = append_wait(waits->after, waits->count++, after, job, pool);
        }
    }
    return all;
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double percentile_90(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(9 * count + 9) / 10 - 1];
}

static int sign_beyond(double change, double least)
{
    return fabs(change) < least ? 0 : change > 0 ? 1 : -1;
}

static const char *verdict_on(const WhatifFigures *figures)
{
    int fairshare_change = sign_beyond(figures->proposed_fairshare - figures->fairshare, LEAST_FAIRSHARE);
    int speed = sign_beyond(figures->mean_wait_seconds - figures->proposed_mean_wait_seconds,
                            MAX(LEAST_WAIT_SECONDS, LEAST_WAIT_PART * figures->mean_wait_seconds));

    if (fairshare_change + speed == 0)
        return fairshare_change == 0 ? "same" : "mixed";
    return fairshare_change + speed > 0 ? "gains" : "loses";
}

static WhatifFigures *describe(const replay *before, const replay *after, const struct tree_node *node,
                               const struct waits *waits, arena *pool)
{
    const struct tree_node *old = tree_find(before->tree, node->names.account, NULL, NULL);
    WhatifFigures *figures = PB_NEW(pool, whatif_figures);

    figures->cluster = after->scenario->policy->cluster;
    figures->account = node->association->account;
    figures->jobs = waits->count;
    if (old && old->association->has_shares)
        PB_SET(figures, shares, old->association->shares);
    if (node->association->has_shares)
        PB_SET(figures, proposed_shares, node->association->shares);
    if (old && before->fairshare[old->index] >= 0 && after->fairshare[node->index] >= 0) {
        PB_SET(figures, fairshare, before->fairshare[old->index]);
        PB_SET(figures, proposed_fairshare, after->fairshare[node->index]);
    }
    if (waits->count > 0) {
        PB_SET(figures, mean_wait_seconds, mean_of(waits->before, waits->count));
        PB_SET(figures, proposed_mean_wait_seconds, mean_of(waits->after, waits->count));
        PB_SET(figures, p90_wait_seconds, percentile_90(waits->before, waits->count));
        PB_SET(figures, proposed_p90_wait_seconds, percentile_90(waits->after, waits->count));
    }
    figures->outcome = verdict_on(figures);
    return figures;
}

static bool is_chosen(const struct tree_node *node, const char *accounts)
{
    for (; accounts && node; node = node->parent)
        if (list_contains_any_case(accounts, node->names.account))
            return true;
    return !accounts;
}

void comparison_add_accounts(Review *review, const replay *before, const replay *after, const char *accounts,
                             arena *pool)
{
    g_autoptr(arena) scratch = arena_new();
    const struct waits *waits = gather_waits(before, after, scratch);

    for (const struct tree_node *node = after->tree->nodes; node < after->tree->nodes + after->tree->count; node++) {
        if (!node->parent || node->names.user || !is_chosen(node, accounts))
            continue;
        WhatifFigures *figures = describe(before, after, node, &waits[node->index], pool);
        if (figures->has_fairshare || figures->jobs > 0 || figures->shares != figures->proposed_shares)
            PB_ADD(pool, review, whatif, figures);
    }
}
