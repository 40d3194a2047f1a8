/* qsumm: what each project has running and waiting, over all clusters. */
#include "cli/command/command.h"
#include "cli/project/project_report.h"
#include "common/base/each.h"
#include "common/policy/tres.h"
#include "common/text/indexset.h"

struct load {
    int64_t jobs, cpus, billing;
};

struct project {
    const char *account;
    struct load running, pending;
};

static const struct field fields[] = {
    {"Account", .width = -20, MEMBER(text, struct project, account)},
    {"RunJobs", .width = 9, MEMBER(count, struct project, running.jobs)},
    {"RunCPUs", .width = 9, MEMBER(count, struct project, running.cpus)},
    {"RunBilling", .width = 11, MEMBER(count, struct project, running.billing)},
    {"PendJobs", .width = 9, MEMBER(count, struct project, pending.jobs)},
    {"PendCPUs", .width = 9, MEMBER(count, struct project, pending.cpus)},
    {"PendBilling", .width = 11, MEMBER(count, struct project, pending.billing)},
    {0},
};

const struct option_syntax qsumm_syntax = {
    .summary = "Show each project's running and pending jobs, CPUs and billing units, on all clusters.",
    .tables = {{project_report_option_rows}},
};

static int64_t count_tasks(const JobView *job)
{
    g_autoptr(bitmap) tasks =
        job->array && job->array->pending ? indexset_parse(job->array->pending, INDEXSET_LIMIT, NULL) : NULL;
    return tasks ? (int64_t)bitmap_count(tasks) : 1;
}

static void add_job(struct project *project, const JobView *job)
{
    const bool waits = job->state == JOB_STATE__PENDING;
    const int64_t count = count_tasks(job);
    struct load *load = waits ? &project->pending : &project->running;
    load->jobs += job->component == 0 ? count : 0;
    load->cpus += count * job->cpu_count;
    load->billing +=
        count * (int64_t)tres_count(waits ? TRES_LIST(job, requested) : TRES_LIST(job, allocated), "billing");
}

static bool run(struct project_report *report, GError **err)
{
    static const JobState states[] = {JOB_STATE__PENDING, JOB_STATE__RUNNING, JOB_STATE__COMPLETING};
    g_autoptr(GPtrArray) jobs = project_report_jobs(report, states, G_N_ELEMENTS(states),
                                                    "spec,state,array,component,cpu_count,requested,allocated", err);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) projects = g_ptr_array_new();
    struct project sum = {"Sum"};
    if (!jobs)
        return false;

    EACH_ITEM (const JobView, job, jobs) {
        const char *account = job->spec && job->spec->account ? job->spec->account : "";
        if (!project_report_includes(report, account))
            continue;
        struct project *project = g_hash_table_lookup(by_name, account);
        if (!project) {
            project = arena_copy(report->pool, &(struct project){account}, sizeof *project);
            g_hash_table_insert(by_name, (char *)account, project);
            g_ptr_array_add(projects, project);
        }
        add_job(project, job);
        add_job(&sum, job);
    }
    g_ptr_array_sort(projects, project_report_compare_names);
    if (!report->json && !report->csv)
        g_ptr_array_add(projects, &sum);
    return project_report_print(report, fields, "projects", projects, err);
}

int qsumm_main(char **arguments, GError **err)
{
    return project_report_main(&qsumm_syntax, arguments, &(struct project_report){0}, run, err);
}
