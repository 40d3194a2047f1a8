/* JobCompLoc: the program that is told of each component of each run that ends here, and of jobs that never ran. */
#include "cluster/job/job.h"

#include "cluster/base/part.h"
#include "cluster/base/slurm_constants.h"
#include "cluster/job/view.h"
#include "cluster/script/script.h"
#include "common/job/pattern.h"
#include "common/job/state.h"
#include "common/text/duration.h"

static void set_text(variables *set, const char *name, const char *value)
{
    variables_set(set, name, value ? value : "");
}

static void add_identity(variables *set, const JobView *view)
{
    const ArrayView *array = view->array;
    variables_set_number(set, "JOBID", view->id);
    variables_set_number(set, "ARRAYJOBID", array ? array->id : 0);
    variables_set_number(set, "ARRAYTASKID", array ? PB_GET(array, task, NO_VAL) : NO_VAL);
    variables_set(set, "ARRAYTASKS", array ? array->pending : NULL);
    variables_set_number(set, "UID", view->uid);
    variables_set_number(set, "GID", view->gid);
    set_text(set, "USERNAME", view->user);
    set_text(set, "GROUPNAME", view->group);
    set_text(set, "CLUSTER", view->cluster);
    set_text(set, "BATCH", view->is_batch ? "yes" : "no");
    if (!view->has_het_id)
        return;
    variables_set_number(set, "HETJOBID", view->het_id);
    variables_set_number(set, "PACKJOBID", view->het_id);
    variables_set_number(set, "HETJOBOFFSET", view->component);
    variables_set_number(set, "PACKJOBOFFSET", view->component);
}

static void add_request(variables *set, const JobView *view, arena *pool)
{
    const JobSpec *spec = view->spec;
    set_text(set, "JOBNAME", spec->name);
    set_text(set, "ACCOUNT", spec->account);
    set_text(set, "QOS", spec->qos);
    set_text(set, "PARTITION", view->partition);
    set_text(set, "RESERVATION", spec->reservation);
    set_text(set, "CONSTRAINTS", spec->features);
    set_text(set, "DEPENDENCY", spec->dependency);
    set_text(set, "WORK_DIR", spec->work_dir);
    set_text(set, "LIMIT",
             arena_adopt(pool, duration_format_minutes(PB_GET(spec, time_limit, UNLIMITED), DURATION_FULL)));
    if (!view->is_batch)
        return;
    set_text(set, "STDIN", arena_adopt(pool, pattern_job_input(view)));
    set_text(set, "STDOUT", arena_adopt(pool, pattern_job_output(view)));
    set_text(set, "STDERR", arena_adopt(pool, pattern_job_error(view)));
}

static void add_outcome(variables *set, const struct job *job, const JobView *view, arena *pool)
{
    set_text(set, "JOBSTATE", job_state_name(view->state));
    set_text(set, "EXITCODE", arena_printf(pool, "%u:%u", view->exit_code, view->exit_signal));
    set_text(set, "DERIVED_EC", arena_printf(pool, "%u:%u", view->derived_exit_code, view->derived_exit_signal));
    set_text(set, "STATEREASONPREV", job->run ? "None" : view->reason);
    set_text(set, "NODES", view->nodes);
    variables_set_number(set, "NODECNT", job->run ? view->node_count : 0);
    variables_set_number(set, "PROCS", job->run ? view->cpu_count : 0);
    variables_set_number(set, "SUBMIT", view->submit_time);
    variables_set_number(set, "START", job->run ? view->start_time : view->end_time);
    variables_set_number(set, "END", view->end_time);
}

static void report(struct core *core, struct job *job, enum job_event event)
{
    if (event != JOB_RUN_ENDED)
        return;
    for (size_t i = 0; i < job->component_count && script_is_configured(core, SCRIPT_CALL__KIND__COMPLETION); i++) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(variables) set = variables_new();
        const JobView *view = job_view(core, job, i, VIEW_LOGIN, pool);
        add_identity(set, view);
        add_request(set, view, pool);
        add_outcome(set, job, view, pool);
        script_call_add(core, SCRIPT_CALL__KIND__COMPLETION, job, NULL, set);
    }
}

const struct part completion_part = {
    .job_event = report,
};
