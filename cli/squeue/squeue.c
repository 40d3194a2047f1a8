/* squeue: the controllers filter jobs and send only the fields in use; sorting and wording happen here. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/print/printer.h"
#include "cli/squeue/options.h"
#include "common/base/each.h"
#include "common/client/fields/job.h"
#include "common/client/listing/array_rows.h"
#include "common/client/table/sorting.h"

enum {
    CLUSTER_WIDTH = 10
};

struct squeue {
    struct squeue_options options;
    arena *pool;
    layout *columns;
    bool has_default_format;
    struct sorting order;
    JobQuery query;
};

static const char *default_format(const struct squeue_options *options)
{
    if (options->steps)
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (options->expected_starts)
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    if (options->report.is_long)
        return "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    return "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

static bool choose_columns(struct squeue *squeue, GError **err)
{
    const struct squeue_options *options = &squeue->options;

    if (options->report.json && !options->format_is_given) {
        layout_add_json(squeue->columns);
        return true;
    }
    squeue->has_default_format = !options->format;
    if (options->format && options->format_is_long)
        return layout_parse_long(squeue->columns, options->format, err);
    return layout_parse_letters(squeue->columns, options->format ? options->format : default_format(options), err);
}

/* The id settles ties. */
static bool choose_order(struct squeue *squeue, GError **err)
{
    const struct squeue_options *options = &squeue->options;
    const char *fallback = options->expected_starts ? "S" : "P,t,-p";
    const char *order = options->sort ? options->sort : fallback;

    order = options->steps && !options->sort ? "P" : order;
    return sorting_parse(&squeue->order, squeue->columns->fields, order, err) &&
           sorting_parse(&squeue->order, squeue->columns->fields, "i", err);
}

static void build_query(struct squeue *squeue)
{
    struct squeue_options *options = &squeue->options;

    job_query__init(&squeue->query);
    squeue->query.filter = &options->filter;
    PB_SET(&squeue->query, hidden_partitions, options->all_partitions || options->filter.n_jobs);
    if (options->steps)
        return;
    for (size_t i = 0; i < squeue->columns->count; i++)
        listing_ask_for(&squeue->query, squeue->columns->columns[i].field->source, squeue->pool);
    for (size_t i = 0; i < squeue->order.count; i++)
        listing_ask_for(&squeue->query, squeue->order.keys[i].field->source, squeue->pool);
    listing_ask_for(&squeue->query, "state,special_exit,reason,partition", squeue->pool); /* which decide the rows */
    if (options->filter.n_jobs || (squeue->has_default_format && options->report.no_header))
        listing_ask_for(&squeue->query, "cluster", squeue->pool);
}

static bool fetch(void *context, struct source from, GPtrArray *rows, GError **err)
{
    const struct squeue *squeue = context;

    if (squeue->options.matches_nothing)
        return true;
    PB_SET(squeue->query.filter, scope, selection_job_scope(&squeue->options.report.selection, from.link));
    return (squeue->options.steps ? listing_steps : listing_jobs)(from, &squeue->query, rows, err);
}

/* Workflow tools tell a job that is gone from one that the filters hide, when they ask about just one. */
static bool check_job_exists(const struct squeue *squeue, client *link, const GPtrArray *clusters, GError **err)
{
    if (squeue->options.filter.n_jobs != 1 || squeue->options.steps)
        return true;

    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(arena) pool = arena_new();
    JobQuery query = squeue->query;
    JobRef whole_job = JOB_REF__INIT;

    whole_job.id = query.filter->jobs[0]->id;
    query.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, query.filter, jobs, &whole_job);
    EACH_ITEM (const char, cluster, clusters) {
        if (!listing_jobs((struct source){link, cluster, pool}, &query, found, err))
            return false;
    }
    return found->len || error_set(err, ERR__INVALID_JOB, "there is no job %u", whole_job.id);
}

/* A mistyped node must not pass for an idle one. */
static bool check_nodes_exist(const struct squeue *squeue, client *link, const GPtrArray *clusters, GError **err)
{
    const JobFilter *filter = &squeue->options.filter;
    const GPtrArray names = {(void **)filter->nodes, (guint)filter->n_nodes};
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(arena) pool = arena_new();

    if (!names.len)
        return true;
    EACH_ITEM (const char, cluster, clusters) {
        if (!listing_nodes((struct source){link, cluster, pool}, &names, found, err))
            return false;
    }
    return found->len || error_set(err, ERR__INVALID_NODE, "there is no node \"%s\"", filter->nodes[0]);
}

static bool check_empty(void *context, client *link, const GPtrArray *clusters, GError **err)
{
    return check_job_exists(context, link, clusters, err) && check_nodes_exist(context, link, clusters, err);
}

/* To a controller such a job is pending, but as in Slurm "-t PENDING" leaves it out. */
static void drop_special_exits(const struct squeue_options *options, GPtrArray *jobs)
{
    if (!options->states || !*options->states || options->filter.n_states == 0 || options->filter.special_exit)
        return;
    unsigned kept = 0;
    EACH_ITEM (JobView, job, jobs)
        if (job->state != JOB_STATE__PENDING || !job->special_exit)
            jobs->pdata[kept++] = job;
    g_ptr_array_set_size(jobs, (int)kept);
}

static GPtrArray *expand(const struct squeue_options *options, GPtrArray *jobs, arena *pool)
{
    if (options->steps)
        return g_ptr_array_ref(jobs);

    drop_special_exits(options, jobs);
    g_autoptr(GPtrArray) tasks = options->one_task_per_row   ? job_rows_by_task(jobs, pool)
                                 : options->keep_tasks_apart ? g_ptr_array_ref(jobs)
                                                             : job_rows_by_array(jobs, pool);

    return options->one_partition_per_row ? job_rows_by_partition(tasks, pool) : g_steal_pointer(&tasks);
}

static bool print(void *context, const struct section *section, GError **err)
{
    const struct squeue *squeue = context;
    const struct squeue_options *options = &squeue->options;
    const struct job_cell_context cells = {section->link, .raw_sizes = options->raw_sizes};
    const struct print_options style = {options->report.json ? PRINT_JSON : PRINT_FORMATTED, options->report.no_header,
                                        .json_key = options->steps ? "steps" : "jobs", .context = &cells};
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) rows = expand(options, section->rows, pool);

    sorting_apply(&squeue->order, rows, &cells);
    if (!section->needs_cluster_column || !squeue->has_default_format || !style.no_header || options->steps)
        return printer_print(squeue->columns, style, rows, err);

    g_autoptr(layout) columns = layout_new(queue_job_fields);

    layout_add(columns, (struct column){field_by_name(queue_job_fields, "Cluster"), -CLUSTER_WIDTH, .suffix = " "});
    return layout_parse_letters(columns, default_format(options), err) && printer_print(columns, style, rows, err);
}

static char *identify(void *context, const void *row, arena *pool)
{
    const struct squeue *squeue = context;
    const StepView *step = row;
    const JobView *job = row;

    return squeue->options.steps ? arena_printf(pool, "%s %u.%u", step->cluster, step->job, step->id)
                                 : arena_printf(pool, "%s %u", job->cluster, job->id);
}

static bool run(struct squeue *squeue, GError **err)
{
    const struct report report = {
        &squeue->options.report, &squeue->options.filter, squeue, fetch, check_empty, print, identify};

    build_query(squeue);
    return report_run(&report, err) || command_explain(err, "slurm_load_jobs error");
}

int squeue_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct squeue squeue = {.pool = pool};

    if (!squeue_options_parse(&squeue.options, arguments, pool, err))
        return EXIT_FAILURE;

    g_autoptr(layout) columns = layout_new(squeue.options.steps ? queue_step_fields : queue_job_fields);

    squeue.columns = columns;
    return choose_columns(&squeue, err) && choose_order(&squeue, err) && run(&squeue, err) ? EXIT_SUCCESS
                                                                                           : EXIT_FAILURE;
}
