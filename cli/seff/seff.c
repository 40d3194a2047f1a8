/* seff: how much of its cores and memory a job used, in the layout that people and their scripts know. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/base/each.h"
#include "common/client/history/merge.h"
#include "common/client/history/row.h"
#include "common/client/job/named.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/policy/tres.h"
#include "common/text/duration.h"
#include "common/text/printable.h"

struct options {
    const char *cluster;
};

static const struct option_row rows[] = {
    {"clusters|cluster", 'M', "NAME", option_text, offsetof(struct options, cluster), "the cluster that took the jobs"},
    {0},
};

const struct option_syntax seff_syntax = {
    .operands = "JOB[_TASKS][+COMPONENT]...",
    .summary = "Show how much of their cores and memory jobs used. An array gets a report for each task.",
    .tables = {{rows}},
};

struct progress {
    size_t reports;
    /* The step that has used the most memory so far, in a job whose steps may go on over several pages. */
    uint64_t peak_bytes;
    uint32_t peak_tasks;
};

static const char *size_text(double bytes, arena *pool)
{
    static const char units[] = "KMGTP";
    size_t unit = bytes == 0 ? 1 : 0;
    for (bytes /= 1024; bytes >= 1024 && units[unit + 1]; unit++)
        bytes /= 1024;
    return arena_printf(pool, "%.2f %cB", bytes, units[unit]);
}

static const char *time_text(int64_t seconds, arena *pool)
{
    return arena_adopt(pool, duration_format(seconds, DURATION_FULL));
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_identity(const JobView *job, arena *pool)
{
    struct job_id_parts id = job_id_of_view(job);

    id.throttle = 0;
    printf("Job ID: %u\n", job->id);
    if (job->array || job->has_het_id)
        printf("%s Job ID: %s\n", job->array ? "Array" : "Het", job_id_format(id, pool));
    g_autofree char *owner =
        printable_copy(arena_printf(pool, "%s/%s", job->user ? job->user : "", job->group ? job->group : ""));
    printf("Cluster: %s\nUser/Group: %s\n", job->cluster, owner);
    printf("State: %s", job_state_name(job->state));
    if (job_state_is_final(job->state))
        printf(" (exit code %u)", job->exit_code);
    if (job->node_count > 1 || job->cpu_count > 1)
        printf("\nNodes: %u\nCores per node: %g\n", job->node_count, (double)job->cpu_count / MAX(job->node_count, 1));
    else
        printf("\nCores: %u\n", job->cpu_count);
}

static void print_cpu(const struct history_row *row, arena *pool)
{
    double used = (double)(row->user_microseconds + row->system_microseconds) / G_USEC_PER_SEC;
    int64_t held = (int64_t)row->view.elapsed * row->view.cpu_count + row->view.extra_cpu_seconds;
    printf("CPU Utilized: %s\n", time_text((int64_t)(used + 0.5), pool));
    printf("CPU Efficiency: %.2f%% of %s core-walltime\n", percent(used, (double)held), time_text(held, pool));
    printf("Job Wall-clock time: %s\n", time_text(row->view.elapsed, pool));
}

static void print_memory(const JobView *job, const struct progress *progress, arena *pool)
{
    double held = (double)tres_count(TRES_LIST(job, allocated), "mem") * (1 << 20);
    bool by_core = job->spec->has_mem_per_cpu;
    printf("Memory Utilized: %s%s\n", size_text((double)progress->peak_bytes, pool),
           progress->peak_tasks > 1 ? " (estimated maximum)" : "");
    printf("Memory Efficiency: %.2f%% of %s", percent((double)progress->peak_bytes, held), size_text(held, pool));
    if (progress->peak_tasks > 1)
        printf(" (%s/%s)", size_text(held / MAX(by_core ? job->cpu_count : job->node_count, 1), pool),
               by_core ? "core" : "node");
    putchar('\n');
}

static void print_report(const struct history_row *row, const struct progress *progress, arena *pool)
{
    const JobView *job = &row->view;
    print_identity(job, pool);
    if (!job->nodes) {
        printf("Efficiency not available for jobs %s.\n",
               job->state == JOB_STATE__PENDING ? "in the PENDING state" : "that never started");
        return;
    }
    print_cpu(row, pool);
    print_memory(job, progress, pool);
    if (!job_state_is_final(job->state))
        printf("WARNING: Efficiency statistics may be misleading for %s jobs.\n", job_state_name(job->state));
}

/* The tasks of a step need not have had their peaks at once, so their sum is an upper bound. */
static void note_peak_memory(struct progress *progress, const StepView *step)
{
    const Measure *resident = step->usage ? step->usage->resident_bytes : NULL;
    uint64_t bytes = !resident ? 0 : resident->has_total ? resident->total : resident->max * MAX(step->task_count, 1);
    if (bytes > progress->peak_bytes) {
        progress->peak_bytes = bytes;
        progress->peak_tasks = step->task_count;
    }
}

static bool take_job(void *context, const HistoryPage *page, const JobHistory *history, GError **err)
{
    struct progress *progress = context;
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < history->n_steps; i++) {
        const StepView *step = pb_unpack_lenient(pool, &step_view__descriptor, history->steps[i], err);
        if (!step)
            return false;
        note_peak_memory(progress, step);
    }
    if (history->more_steps)
        return true;
    const struct history_row *row = history_job_row(page, history, pool, err);
    if (!row)
        return false;
    if (progress->reports > 0)
        putchar('\n');
    print_report(row, progress, pool);
    *progress = (struct progress){.reports = progress->reports + 1};
    return true;
}

static bool report_on(client *link, const struct named_job *job, struct progress *progress, arena *pool, GError **err)
{
    HistoryQuery *query = named_job_history(job, pool);
    size_t before = progress->reports;
    PB_SET(query, with_steps, true);
    PB_SET(query, with_cpu_times, true);
    return history_merge(link, query, take_job, progress, err) &&
           (progress->reports > before || named_job_is_unknown(job, err));
}

int seff_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    char **operands = option_parse(&seff_syntax, arguments, &options, pool, err);
    g_autoptr(client) link = operands ? command_open_client(err) : NULL;
    g_autoptr(GPtrArray) jobs = link ? named_jobs(link, operands, options.cluster, pool, err) : NULL;
    if (!jobs)
        return EXIT_FAILURE;

    struct progress progress = {0};
    int status = EXIT_SUCCESS;
    EACH_ITEM (const struct named_job, job, jobs) {
        g_autoptr(GError) failure = NULL;
        if (report_on(link, job, &progress, pool, &failure))
            continue;
        command_report(failure);
        status = EXIT_FAILURE;
    }
    return status;
}
