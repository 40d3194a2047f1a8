/* sprio: shows what the priorities of waiting jobs are made of. */
#include <stdlib.h>
#include <string.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/print/printer.h"
#include "cli/report/report.h"
#include "cli/sprio/fields.h"
#include "common/client/table/sorting.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/text/list.h"

struct sprio {
    struct report_options report;
    const char *jobs;
    const char *users;
    const char *partitions;
    const char *format;
    bool format_is_given; /* on the command line, and so it is for JSON too */
    const char *sort;
    bool no_header;
    bool is_long;
    bool normalized;
    bool weights_only;

    JobFilter filter;
    struct sorting order;
    Factors weights_in_use; /* not zero where some cluster's is not */
    bool weighs_resources;
};

static bool set_format(const struct option_use *use, GError **err)
{
    ((struct sprio *)use->target)->format_is_given = !use->variable;
    return option_text(use, err);
}

#define FIELD(member) offsetof(struct sprio, member)

static const struct option_row options[] = {
    {"jobs|job", 'j', "IDS", option_list, FIELD(jobs), "these jobs"},
    {"user|users", 'u', "USERS", option_list, FIELD(users), "jobs of these users"},
    {"partition", 'p', "NAMES", option_list, FIELD(partitions), "jobs in these partitions"},
    {"clusters|cluster", 'M', "NAMES", option_text, FIELD(report.selection.clusters), "ask these clusters",
     "SLURM_CLUSTERS"},
    {"federation", 0, NULL, option_flag, FIELD(report.selection.federation), "ask the whole federation", "_FEDERATION"},
    {"sibling", 0, NULL, option_flag, FIELD(report.selection.siblings), "a row for each cluster where a job is queued",
     "_SIBLING"},
    {"local", 0, NULL, option_flag, FIELD(report.selection.local), "ask this cluster alone", "_LOCAL"},
    {"weights", 'w', NULL, option_flag, FIELD(weights_only), "show the weights, not jobs"},
    {"norm", 'n', NULL, option_flag, FIELD(normalized), "show the factors from 0 to 1, not weighted"},
    {"long", 'l', NULL, option_flag, FIELD(is_long), "show every factor, weighted or not"},
    {"format", 'o', "FORMAT", set_format, FIELD(format), "columns, as in \"%.10i %.10Y %.10F\"", "_FORMAT"},
    {"sort", 'S', "LETTERS", option_text, FIELD(sort), "order of the rows, as in \"u,-y\""},
    {"noheader", 'h', NULL, option_flag, FIELD(no_header), "print no header"},
    {"json", 0, NULL, option_flag, FIELD(report.json), "print JSON"},
    {"verbose", 'v', NULL, option_tally, FIELD(report.verbosity), "say which clusters are asked"},
    {0},
};

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, NULL, sprio_fields);
}

const struct option_syntax sprio_syntax = {
    .summary = "Show what the priorities of waiting jobs are made of.",
    .tables = {{options}},
    .variable_prefix = "SPRIO",
    .describe = describe,
};

struct fetching {
    struct priority_row row; /* what all of a cluster's rows share */
    arena *pool;
    GPtrArray *rows;
};

static void add_row(const struct fetching *fetching, const JobPriority *job)
{
    struct priority_row *row = arena_copy(fetching->pool, &fetching->row, sizeof *row);
    row->job = job;
    g_ptr_array_add(fetching->rows, row);
}

static bool add_page(void *fetching, const void *message, GError **err G_GNUC_UNUSED)
{
    const PriorityPage *page = message;
    for (size_t i = 0; i < page->n_jobs; i++)
        add_row(fetching, page->jobs[i]);
    return true;
}

static void note_weights(struct sprio *sprio, const Factors *weights)
{
    Factors *in_use = &sprio->weights_in_use;
    in_use->age += weights->age;
    in_use->association += weights->association;
    in_use->fairshare += weights->fairshare;
    in_use->size += weights->size;
    in_use->partition += weights->partition;
    in_use->qos += weights->qos;
    sprio->weighs_resources |= weights->n_resources > 0;
}

static bool fetch(void *context, struct source from, GPtrArray *rows, GError **err)
{
    struct sprio *sprio = context;
    const Factors *weights =
        client_call(from.link, from.pool, (struct call){VERB__PRIORITY_WEIGHTS, from.cluster}, err);
    struct fetching fetching = {{NULL, weights, from.cluster}, from.pool, rows};
    if (!weights)
        return false;
    note_weights(sprio, weights);
    if (sprio->weights_only) {
        add_row(&fetching, NULL);
        return true;
    }

    JobQuery query = JOB_QUERY__INIT;
    query.filter = &sprio->filter;
    PB_SET(query.filter, scope, selection_job_scope(&sprio->report.selection, from.link));
    PB_SET(&query, hidden_partitions, true);
    return client_list(from.link, from.pool, (struct call){VERB__PRIORITY_LIST, from.cluster, &query}, add_page,
                       &fetching, err);
}

/* The caller frees it. */
static char *default_format(const struct sprio *sprio)
{
    const Factors *weights = &sprio->weights_in_use;
    const struct {
        bool wanted;
        const char *weighted;
        const char *normalized;
    } columns[] = {
        {sprio->users != NULL, " %.8u", " %.8u"},
        {true, " %.10Y %.10S", " %10y"},
        {weights->age > 0, " %.10A", " %10a"},
        {weights->association > 0, " %.10B", " %10b"},
        {weights->fairshare > 0, " %.10F", " %10f"},
        {weights->size > 0, " %.10J", " %10j"},
        {weights->partition > 0, " %.10P", " %10p"},
        {weights->qos > 0, " %.10Q", " %10q"},
        {false, " %.11N", ""},
        {sprio->weighs_resources, " %.20T", " %20t"},
    };
    GString *format = g_string_new(sprio->report.selection.siblings ? "%.15i %9r %.8c" : "%.15i %9r");

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (columns[i].wanted || sprio->is_long)
            g_string_append(format, sprio->normalized ? columns[i].normalized : columns[i].weighted);
    return g_string_free(format, false);
}

static bool print(void *context, const struct section *section, GError **err)
{
    const struct sprio *sprio = context;
    g_autofree char *format = sprio->format ? g_strdup(sprio->format) : default_format(sprio);
    g_autoptr(layout) columns = layout_new(sprio_fields);

    if (!layout_parse_letters(columns, format, err))
        return error_prefix(err, "--format");
    if (sprio->jobs && section->rows->len == 0 && !sprio->no_header) {
        puts("Unable to find jobs matching user/id(s) specified");
        return true;
    }
    sorting_apply(&sprio->order, section->rows, NULL);
    return printer_print(columns, (struct print_options){PRINT_FORMATTED, sprio->no_header}, section->rows, err);
}

static bool print_json(void *context, const struct section *section, GError **err)
{
    const struct sprio *sprio = context;
    const struct print_options style = {PRINT_JSON, .json_key = sprio->weights_only ? "weights" : "jobs"};
    g_autoptr(layout) columns = layout_new(sprio_fields);

    if (!sprio->format_is_given)
        layout_add_json(columns);
    else if (!layout_parse_letters(columns, sprio->format, err))
        return error_prefix(err, "--format");
    sorting_apply(&sprio->order, section->rows, NULL);
    return printer_print(columns, style, section->rows, err);
}

static bool build_filter(struct sprio *sprio, arena *pool, GError **err)
{
    JobFilter *filter = &sprio->filter;
    job_filter__init(filter);
    PB_ADD(pool, filter, states, JOB_STATE__PENDING);
    filter->users = users_parse(sprio->users, &filter->n_users, pool);
    filter->partitions = list_split_in(pool, sprio->partitions, &filter->n_partitions);
    return !sprio->jobs || job_ref_parse_list(sprio->jobs, filter, pool, err);
}

static bool names_several(const char *clusters)
{
    return clusters && (strchr(clusters, ',') || g_ascii_strcasecmp(clusters, "all") == 0);
}

int sprio_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sprio sprio = {.sort = "i"};
    if (!option_parse(&sprio_syntax, arguments, &sprio, pool, err) || !build_filter(&sprio, pool, err) ||
        !sorting_parse(&sprio.order, sprio_fields, sprio.sort, err))
        return EXIT_FAILURE;

    sprio.report.no_header = sprio.no_header || !names_several(sprio.report.selection.clusters);
    const struct report report = {&sprio.report, &sprio.filter, &sprio, .fetch = fetch,
                                  .print = sprio.report.json ? print_json : print};
    return report_run(&report, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
