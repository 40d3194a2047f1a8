/* Slurm's defaults for whose jobs are listed, and over what window. */
#include "cli/sacct/query.h"

#include <unistd.h>

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"

static bool parse_time(const char *option, const char *text, int64_t now, int64_t *when, GError **err)
{
    return timestamp_parse(text, now, TIMESTAMP_PAST, when, err) || error_prefix(err, "%s", option);
}

static bool choose_window(const struct sacct_options *options, int64_t now, HistoryQuery *query, GError **err)
{
    const char *start = options->start;
    const char *end = options->end;

    if (!start && !options->jobs)
        start = options->states ? "now" : "today";
    if (!end && options->states)
        end = options->start;
    /* Jobs that are named are found even if their cluster's clock is ahead. */
    if (!end && (!options->jobs || options->states || options->truncate))
        end = "now";

    query->has_end_time = end != NULL;
    if ((start && !parse_time("--starttime", start, now, &query->start_time, err)) ||
        (end && !parse_time("--endtime", end, now, &query->end_time, err)))
        return false;
    if (!end || query->start_time <= query->end_time)
        return true;
    g_autofree char *opens = timestamp_format_standard(query->start_time);
    g_autofree char *closes = timestamp_format_standard(query->end_time);
    return error_set(err, ERR__BAD_INPUT, "Start time (%s) requested is after end time (%s)", opens, closes);
}

static void choose_users(const struct sacct_options *options, JobFilter *filter, arena *pool)
{
    if (options->all_users || list_contains(options->users, "-1"))
        return;
    if (options->users)
        filter->users = users_parse(options->users, &filter->n_users, pool);
    else if (!options->jobs && geteuid() != 0)
        PB_ADD(pool, filter, users, users_name_of(geteuid(), pool));
}

static bool choose_states(const char *list, JobFilter *filter, arena *pool, GError **err)
{
    unsigned states = 0;

    if (!list)
        return true;
    if (!job_states_parse(list, &states, err))
        return false;
    /* No run ends as COMPLETING, so it stands for the states that no job has here. */
    if (!states)
        states = JOB_STATE_BIT(JOB_STATE__COMPLETING);
    for (int state = g_bit_nth_lsf(states, -1); state >= 0; state = g_bit_nth_lsf(states, state))
        PB_ADD(pool, filter, states, (JobState)state);
    return true;
}

static bool choose_nodes(const char *list, JobFilter *filter, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) nodes = hostlist_expand(list ? list : "", err);

    if (!nodes)
        return error_prefix(err, "--nodelist");
    EACH_ITEM (const char, node, nodes)
        PB_ADD(pool, filter, nodes, arena_strdup(pool, node));
    return true;
}

static bool choose_counts(const char *option, const char *text, CountRange **range, arena *pool, GError **err)
{
    if (!text)
        return true;
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    uint64_t min = 0;
    uint64_t max = 0;
    if (!size_parse_count(*text ? ends[0] : text, &min, err) || !size_parse_count(ends[ends[1] != NULL], &max, err))
        return error_prefix(err, "%s", option);
    *range = PB_NEW(pool, count_range);
    (*range)->min = (uint32_t)MIN(min, UINT32_MAX);
    (*range)->max = (uint32_t)MIN(max, UINT32_MAX);
    return true;
}

static bool choose_time_limits(const struct sacct_options *options, HistoryQuery *query, arena *pool, GError **err)
{
    const char *longest = options->longest_limit ? options->longest_limit : options->shortest_limit;

    if (!longest)
        return true;
    query->time_limit = PB_NEW(pool, count_range);
    if (options->shortest_limit && !duration_parse_minutes(options->shortest_limit, &query->time_limit->min, err))
        return error_prefix(err, "--timelimit-min");
    return duration_parse_minutes(longest, &query->time_limit->max, err) || error_prefix(err, "--timelimit-max");
}

static bool choose_scheduler(const char *flags, HistoryQuery *query, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(flags);

    EACH_ITEM (const char, flag, items)
        if (!list_contains_any_case("SchedSubmit,SchedMain,SchedBackfill", flag))
            return error_set(err, ERR__BAD_INPUT, "--flags: \"%s\" is not SchedSubmit, SchedMain or SchedBackfill",
                             flag);
    query->backfilled = list_contains_any_case(flags, "SchedBackfill");
    query->has_backfilled = items->len == 1 || (items->len > 1 && !query->backfilled);
    return true;
}

static bool choose_components(const char *whole, HistoryQuery *query, GError **err)
{
    if (!whole)
        return true;
    PB_SET(query, whole_het_jobs, !*whole || list_contains_any_case("yes,y", whole));
    return query->whole_het_jobs || list_contains_any_case("no,n", whole) ||
           error_set(err, ERR__BAD_INPUT, "--whole-hetjob: \"%s\" is not yes or no", whole);
}

static bool choose_jobs(const struct sacct_options *options, HistoryQuery *query, arena *pool, GError **err)
{
    if (options->jobs && !job_ref_parse_list(options->jobs, query->filter, pool, err))
        return false;
    if (options->accounting.local)
        return true;
    for (size_t i = 0; i < query->filter->n_jobs; i++)
        PB_ADD(pool, query->scope, origins, query->filter->jobs[i]->id >> JOB_ID_LOCAL_BITS);
    PB_SET(query->scope, follow, query->filter->n_jobs > 0 || query->scope->n_names == 0);
    return true;
}

static void choose_names(const struct sacct_options *options, HistoryQuery *query, arena *pool)
{
    JobFilter *filter = query->filter;

    filter->accounts = accounting_parse_names(options->accounts, &filter->n_accounts, pool);
    filter->qos = accounting_parse_names(options->qos, &filter->n_qos, pool);
    filter->wckeys = list_split_in(pool, options->wckeys, &filter->n_wckeys);
    filter->partitions = list_split_in(pool, options->partitions, &filter->n_partitions);
    filter->names = list_split_in(pool, options->names, &filter->n_names);
    query->reasons = list_split_in(pool, options->reasons, &query->n_reasons);
    query->features = list_split_in(pool, options->features, &query->n_features);
}

HistoryQuery *sacct_query_new(const struct sacct_options *options, const client *link, int64_t now, arena *pool,
                              GError **err)
{
    HistoryQuery *query = PB_NEW(pool, history_query);

    query->scope = accounting_scope(&options->accounting, link, pool);
    query->filter = PB_NEW(pool, job_filter);
    PB_SET(query, duplicates, options->duplicates);
    PB_SET(query, truncate, options->truncate);
    PB_SET(query, with_steps, !options->allocations_only);
    choose_users(options, query->filter, pool);
    choose_names(options, query, pool);

    bool is_valid =
        choose_jobs(options, query, pool, err) && choose_window(options, now, query, err) &&
        choose_states(options->states, query->filter, pool, err) &&
        choose_nodes(options->nodes, query->filter, pool, err) &&
        choose_counts("--nnodes", options->node_count, &query->node_count, pool, err) &&
        choose_counts("--ncpus", options->cpu_count, &query->cpu_count, pool, err) &&
        choose_time_limits(options, query, pool, err) && choose_scheduler(options->flags, query, err) &&
        choose_components(options->whole_het_jobs, query, err) &&
        accounting_parse_groups(options->groups, &query->gids, &query->n_gids, pool, err) &&
        accounting_parse_numbers(options->associations, &query->associations, &query->n_associations, pool, err);
    return is_valid ? query : NULL;
}
