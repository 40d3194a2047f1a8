/* Reads the options, and turns those that select jobs into a filter for the controller. */
#include "cli/squeue/options.h"

#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "common/base/each.h"
#include "common/client/fields/job.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"

static bool set_format(const struct option_use *use, GError **err)
{
    struct squeue_options *options = use->target;

    options->format_is_long = use->row->letter == 'O';
    options->format_is_given = !use->variable;
    return option_text(use, err);
}

#define FIELD(member) offsetof(struct squeue_options, member)

static const struct option_row rows[] = {
    {"account|accounts", 'A', "NAMES", option_list, FIELD(accounts), "jobs charged to these accounts", "_ACCOUNT"},
    {"jobs|job", 'j', "[IDS]", option_text, FIELD(jobs), "these jobs"},
    {"licenses", 'L', "NAMES", option_list, FIELD(licenses), "jobs that use these licences", "_LICENSES"},
    {"me", 0, NULL, option_flag, FIELD(only_mine), "your own jobs"},
    {"name|names", 'n', "NAMES", option_list, FIELD(names), "jobs with these names", "_NAMES"},
    {"nodelist|nodes", 'w', "HOSTS", option_list, FIELD(nodes), "jobs on these nodes"},
    {"partition|partitions", 'p', "NAMES", option_list, FIELD(partitions), "jobs in these partitions", "_PARTITION"},
    {"qos", 'q', "NAMES", option_list, FIELD(qos), "jobs with these QOS", "_QOS"},
    {"reservation", 'R', "NAMES", option_list, FIELD(reservations), "jobs in these reservations"},
    {"states|state", 't', "STATES", option_list, FIELD(states), "jobs in these states, or all", "_STATES"},
    {"user|users", 'u', "USERS", option_list, FIELD(users), "jobs of these users", "_USERS"},
    {"all", 'a', NULL, option_flag, FIELD(all_partitions), "jobs in hidden partitions too", "_ALL"},
    {"hide", 0, NULL, option_clear_flag, FIELD(all_partitions), "no jobs in hidden partitions"},
    {"steps", 's', "[IDS]", option_text, FIELD(steps), "list steps, not jobs"},
    {"start", 0, NULL, option_flag, FIELD(expected_starts), "list waiting jobs by when they should start"},
    {"array", 'r', NULL, option_flag, FIELD(one_task_per_row), "a row for each waiting array task", "_ARRAY"},
    {"array-unique", 0, NULL, option_flag, FIELD(keep_tasks_apart), "a row for each that was changed by itself",
     "_ARRAY_UNIQUE"},
    {"priority", 'P', NULL, option_flag, FIELD(one_partition_per_row), "a row for each partition that a job waits in",
     "_PRIORITY"},
    {"format", 'o', "FORMAT", set_format, FIELD(format), "columns, as in \"%.10i %j\"", "_FORMAT"},
    {"Format", 'O', "FIELDS", set_format, FIELD(format), "columns, as in \"jobid:.10,name\"", "_FORMAT2"},
    {"sort", 'S', "LETTERS", option_text, FIELD(sort), "order of the rows, as in \"P,t,-p\"", "_SORT"},
    {"sibling", 0, NULL, option_flag, FIELD(report.selection.siblings), "a row for each cluster where a job is queued",
     "_SIBLING"},
    {"noconvert", 0, NULL, option_flag, FIELD(raw_sizes), "keep sizes in megabytes"},
    {0},
};

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, "jobs", queue_job_fields);
    vocabulary_add_fields(words, "steps", queue_step_fields);
}

const struct option_syntax squeue_syntax = {
    .operands = "[IDS]",
    .summary = "List the jobs that wait and run.",
    .tables = {{rows}, {report_option_rows, FIELD(report)}},
    .lacking = "yaml",
    .variable_prefix = "SQUEUE",
    .describe = describe,
};

static const char *lower_case(const char *text, arena *pool)
{
    return text ? arena_adopt(pool, g_ascii_strdown(text, -1)) : NULL;
}

static bool filter_nodes(struct squeue_options *options, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) nodes = hostlist_expand(options->nodes ? options->nodes : "", err);

    if (!nodes)
        return error_prefix(err, "--nodelist");
    EACH_ITEM (const char, node, nodes)
        PB_ADD(pool, &options->filter, nodes, arena_strdup(pool, node));
    return true;
}

static bool filter_states(struct squeue_options *options, arena *pool, GError **err)
{
    const char *fallback = options->expected_starts ? "PENDING" : "PENDING,RUNNING,SUSPENDED,COMPLETING";
    unsigned states = 0;

    if (!job_states_parse(options->states && *options->states ? options->states : fallback, &states, err))
        return false;
    if (states != JOB_STATES_ALL && job_states_name_special_exit(options->states))
        PB_SET(&options->filter, special_exit, true);
    options->matches_nothing = !states && !options->filter.special_exit;
    for (int state = g_bit_nth_lsf(states, -1); states != JOB_STATES_ALL && state >= 0;
         state = g_bit_nth_lsf(states, state))
        PB_ADD(pool, &options->filter, states, (JobState)state);
    return true;
}

/* The value of -j or -s is optional, so "-j 12" leaves it among the operands. */
static bool filter_jobs(struct squeue_options *options, char **operands, arena *pool, GError **err)
{
    if (*operands && !options->jobs && !options->steps)
        return error_set(err, ERR__BAD_INPUT, "Unrecognized option: \"%s\"", *operands);

    g_autofree char *rest = g_strjoinv(",", operands);
    const char *ids =
        arena_printf(pool, "%s,%s,%s", options->jobs ? options->jobs : "", options->steps ? options->steps : "", rest);

    return ids[strspn(ids, ",")] == '\0' || job_ref_parse_list(ids, &options->filter, pool, err);
}

bool squeue_options_parse(struct squeue_options *options, char **arguments, arena *pool, GError **err)
{
    char **operands = option_parse(&squeue_syntax, arguments, options, pool, err);
    JobFilter *filter = &options->filter;

    if (!operands)
        return false;
    job_filter__init(filter);
    filter->accounts = list_split_in(pool, lower_case(options->accounts, pool), &filter->n_accounts);
    filter->partitions = list_split_in(pool, options->partitions, &filter->n_partitions);
    filter->names = list_split_in(pool, options->names, &filter->n_names);
    filter->qos = list_split_in(pool, lower_case(options->qos, pool), &filter->n_qos);
    filter->reservations = list_split_in(pool, options->reservations, &filter->n_reservations);
    filter->licenses = list_split_in(pool, options->licenses, &filter->n_licenses);
    filter->users =
        users_parse(options->only_mine ? users_name_of(geteuid(), pool) : options->users, &filter->n_users, pool);
    return filter_nodes(options, pool, err) && filter_states(options, pool, err) &&
           filter_jobs(options, operands, pool, err);
}
