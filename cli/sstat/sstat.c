/* sstat: what running steps have used so far, measured by their nodes as they are asked. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/print/printer.h"
#include "cli/relay/step_nodes.h"
#include "cli/report/accounting.h"
#include "cli/run/target.h"
#include "common/base/each.h"
#include "common/client/fields/history.h"
#include "common/client/history/row.h"
#include "common/job/ref.h"
#include "common/job/usage.h"
#include "common/text/list.h"

static const char default_format[] =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,"
    "MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,"
    "ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,"
    "MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,TRESUsageOutMinTask,"
    "TRESUsageOutTot";
static const char other_fields[] = "NodeList,ConsumedEnergyRaw,ReqCPUFreq";

struct sstat {
    struct accounting_options accounting;
    struct history_cell_context cells;
    const char *jobs;
    const char *format;
    bool list_fields;
    bool all_steps;

    arena *pool;
    client *link;
    GPtrArray *rows;
    const StepPage *measuring;
    bool failed;
};

#define FIELD(member) offsetof(struct sstat, member)

static const struct option_row sstat_rows[] = {
    {"jobs", 'j', "JOB[.STEP]", option_list, FIELD(jobs), "these steps; of a job, its first that is running"},
    {"allsteps", 'a', NULL, option_flag, FIELD(all_steps), "every running step of those jobs"},
    {"format|fields", 'o', "FIELDS", option_list, FIELD(format), "the columns, as NAME[%WIDTH]", "SSTAT_FORMAT"},
    {"helpformat", 'e', NULL, option_flag, FIELD(list_fields), "list the fields"},
    {"noconvert", 0, NULL, option_flag, FIELD(cells.raw_sizes), "keep sizes in the unit that they are measured in"},
    {NULL},
};

static const struct field *select_fields(arena *pool)
{
    struct field *fields = NULL;
    size_t count = 0;
    for (const struct field *field = history_fields;; field++) {
        if (field->name && !list_contains(default_format, field->name) && !list_contains(other_fields, field->name))
            continue;
        fields = arena_grow(pool, fields, count, sizeof *fields);
        fields[count++] = *field;
        if (!field->name)
            return fields;
    }
}

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, NULL, select_fields(words->pool));
}

const struct option_syntax sstat_syntax = {
    .operands = "[JOB[.STEP]...]",
    .summary = "Show what running steps have used so far.",
    .tables = {{sstat_rows}, {accounting_option_rows, FIELD(accounting)}},
    .lacking = "pidformat/i,verbose/v",
    .describe = describe,
};

static void receive(void *context, struct step_node *node, const Frame *frame)
{
    const struct sstat *sstat = context;
    if (frame->greeting && frame->greeting->usage)
        usage_merge(sstat->measuring->steps[node->component], frame->greeting->usage, sstat->pool);
}

static void finished(void *context, struct step_node *node, const char *error_text)
{
    struct sstat *sstat = context;
    if (error_text)
        command_note("error: %s is not counted: %s", node->share->node, error_text);
    sstat->failed |= error_text != NULL;
}

static void add_row(struct sstat *sstat, const StepView *step)
{
    struct history_row *row = ARENA_NEW(sstat->pool, struct history_row, 1);
    *row = (struct history_row){JOB_VIEW__INIT, step};
    row->view.id = step->job;
    row->view.array = step->array;
    row->view.nodes = step->nodes;
    row->view.task_count = step->task_count;
    row->view.has_het_id = step->has_het_id;
    row->view.het_id = step->het_id;
    row->view.component = step->component;
    g_ptr_array_add(sstat->rows, row);
}

static bool measure(struct sstat *sstat, const char *cluster, const StepView *step, GError **err)
{
    g_autoptr(step_nodes) nodes =
        step_nodes_new(sstat->link, (struct step_nodes_handler){receive, NULL, finished, sstat}, err);
    if (!nodes)
        return false;
    JobRef ref = JOB_REF__INIT;
    ref.id = step->job;
    PB_SET(&ref, step, step->id);
    StreamSetup *setup = step_nodes_setup(nodes, STREAM_SETUP__PURPOSE__MEASURE, sstat->pool);
    sstat->measuring = step_nodes_attach(nodes, sstat->link, cluster, &ref, setup, sstat->pool, err);
    if (!sstat->measuring)
        return false;
    step_nodes_run(nodes);
    for (size_t i = 0; i < sstat->measuring->n_steps; i++)
        if (sstat->measuring->steps[i]->component == step->component)
            add_row(sstat, sstat->measuring->steps[i]);
    return true;
}

static bool measure_job(struct sstat *sstat, const char *job, GError **err)
{
    const struct accounting_options *accounting = &sstat->accounting;
    const char *clusters = accounting->local ? client_local_cluster(sstat->link) : accounting->clusters;
    struct target target;
    if (!target_find(&target, sstat->link, job, clusters, sstat->pool, err))
        return false;
    g_autoptr(GPtrArray) steps = target_list_steps(sstat->link, &target, sstat->pool, err);
    if (!steps)
        return false;

    uint32_t first = UINT32_MAX;
    EACH_ITEM (const StepView, step, steps)
        first = MIN(first, step->id);
    EACH_ITEM (const StepView, step, steps)
        if ((sstat->all_steps || step->id == first) && !measure(sstat, target.cluster, step, err))
            return false;
    return true;
}

static void measure_jobs(struct sstat *sstat, const JobFilter *jobs)
{
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        g_autoptr(GError) err = NULL;
        if (!measure_job(sstat, job_ref_format(jobs->jobs[i], sstat->pool), &err)) {
            command_report(err);
            sstat->failed = true;
        }
    }
}

static bool read_jobs(const struct sstat *sstat, char **operands, JobFilter *jobs, GError **err)
{
    g_autofree char *rest = g_strjoinv(",", operands);
    g_autofree char *list = g_strjoin(",", rest, sstat->jobs, NULL);
    return job_ref_parse_list(list, jobs, sstat->pool, err) &&
           (jobs->n_jobs > 0 || error_set(err, ERR__BAD_INPUT, "No Jobs given to stat: name them with -j"));
}

static bool show(struct sstat *sstat, const struct field *fields, char **operands, GError **err)
{
    JobFilter jobs = JOB_FILTER__INIT;
    g_autoptr(layout) columns = layout_new(fields);
    if (!read_jobs(sstat, operands, &jobs, err) ||
        !layout_parse_names(columns, sstat->format ? sstat->format : default_format, err))
        return false;
    g_autoptr(client) link = sstat->link = command_open_client(err);
    if (!link)
        return false;

    g_autoptr(GPtrArray) rows = sstat->rows = g_ptr_array_new();
    measure_jobs(sstat, &jobs);
    sstat->accounting.print.context = &sstat->cells;
    return printer_print(columns, sstat->accounting.print, rows, err) && !sstat->failed;
}

int sstat_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sstat sstat = {.pool = pool};
    char **operands = option_parse(&sstat_syntax, arguments, &sstat, pool, err);
    if (!operands)
        return EXIT_FAILURE;
    const struct field *fields = select_fields(pool);
    if (sstat.list_fields) {
        fields_print_names(fields);
        return EXIT_SUCCESS;
    }
    return show(&sstat, fields, operands, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
