#include "noded/shepherd/tasks.h"

#include <sys/wait.h>
#include <unistd.h>

#include "common/text/timestamp.h"
#include "noded/io/console.h"
#include "noded/io/output_file.h"
#include "noded/io/redirect.h"
#include "noded/service/service.h"
#include "noded/shepherd/task_exec.h"
#include "noded/shepherd/task_scripts.h"
#include "noded/spool/descriptor.h"
#include "noded/step/early_signals.h"
#include "noded/step/events.h"
#include "noded/step/processes.h"

/* For what a task leaves behind to finish by itself, such as a tee that still holds the last lines of output. */
enum {
    LINGER_MS = 250
};

static const char *const end_causes[] = {
    [JOB_STATE__TIMEOUT] = " DUE TO TIME LIMIT",     [JOB_STATE__DEADLINE] = " DUE TO DEADLINE",
    [JOB_STATE__NODE_FAIL] = " DUE TO NODE FAILURE", [JOB_STATE__PREEMPTED] = " DUE TO PREEMPTION",
    [JOB_STATE__REQUEUED] = " DUE TO JOB REQUEUE",
};

/* To srun, or else into the job's own error file. */
static void tell_user(struct step *step, const char *text)
{
    if (step->view)
        console_notify(step, text);
    else
        output_file_add_error(step, step->tasks[0].files[STDERR_FILENO], text);
}

static void on_task_end(void *context)
{
    struct task *task = context;
    struct step *step = task->step;
    StepResult *result = step->result;
    int status = task->process.status;
    step->running--;
    if (task->process.failed_in_set_up)
        step_blame_node(step, task->process.error_text);
    PB_SET(result, exit_code, MAX(result->exit_code, WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0));
    PB_SET(result, exit_signal, MAX(result->exit_signal, WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0));
    console_report_exit(task);
    services_note_exit(task);
}

static bool start_task(struct task *task, GError **err)
{
    struct step *step = task->step;
    if (!redirect_connect(task, err))
        return false;
    struct child_spec spec = {CHILD_IN_JOB,       task->descriptors, task->descriptor_count,
                              task->has_terminal, task_exec,         task};
    task->process = (struct child){.task = task, .on_end = on_task_end, .context = task};
    bool started = child_start(step, &task->process, &spec, err);
    step->running += started;
    if (!started)
        step_blame_node(step, (*err)->message);
    for (size_t i = 0; i < task->descriptor_count; i++)
        descriptor_close(g_steal_fd(&task->descriptors[i]));
    task->descriptor_count = 0;
    return started;
}

static bool write_script(const struct step *step, GError **err)
{
    g_autofree char *script = spool_file_path(step->spool, SPOOL_SCRIPT, step->name);
    return spool_give_file(script, step->payload->script, step->user->uid, err) &&
           (access(script, X_OK) == 0 || error_set_errno(err, "cannot run programs in %s", step->spool->path));
}

static bool start_all(struct step *step, GError **err)
{
    if (step_is_batch(step) && !write_script(step, err))
        return step_blame_node(step, (*err)->message);
    if (!redirect_plan(step, err))
        return false;
    for (size_t i = 0; i < step->task_count; i++)
        if (!start_task(&step->tasks[i], err))
            return false;
    early_signals_release(step);
    console_start(step);
    processes_keep_stopped(step);
    return true;
}

static void announce_end(struct step *step)
{
    const char *cause = step->end_as < G_N_ELEMENTS(end_causes) ? end_causes[step->end_as] : NULL;
    g_autofree char *now = timestamp_format_standard(g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *subject = step->view ? g_strdup_printf("STEP %u.%u", step->job->id, step->key->step)
                                          : g_strdup_printf("JOB %u", step->job->id);
    g_autofree char *line =
        g_strdup_printf("*** %s ON %s CANCELLED AT %s%s ***", subject, step->key->node, now, cause ? cause : "");
    if (!step->view || step->node_index == 0)
        tell_user(step, line);
}

static bool tasks_are_over(const struct step *step)
{
    return step->running == 0 || step_must_end(step);
}

static bool grace_is_over(const struct step *step)
{
    return step->is_shutting_down || processes_are_gone(step);
}

static void await_end(struct step *step)
{
    usage_keep_sampling(step);
    events_wait(step, tasks_are_over, WAIT_FOR_EVER);
    bool interrupted = step->running > 0 && step->ending;
    if (interrupted) {
        announce_end(step);
        processes_signal(step, SIGTERM, false);
        processes_signal(step, SIGCONT, false);
    }
    events_wait(step, grace_is_over, interrupted ? step_kill_wait_ms(step) : LINGER_MS);
    processes_kill_all(step);
}

static void explain_outcome(struct step *step)
{
    size_t failures = 0;
    for (size_t i = 0; i < step->task_count; i++)
        failures += step->tasks[i].process.error_text != NULL;
    if (failures > 0 && failures == step->task_count)
        step->result->launch_error = step->tasks[0].process.error_text;
    if (step_is_batch(step) && step->result->launch_error)
        tell_user(step, step->result->launch_error);
    if (cgroup_ran_out_of_memory(step->group))
        tell_user(step,
                  arena_printf(step->pool,
                               "Detected an oom-kill event on %s: a process was killed because the job ran out of "
                               "memory, of which it has %" G_GUINT64_FORMAT " MB there",
                               step->key->node, step->share->memory ? step->share->memory : step->job_share->memory));
}

bool tasks_run(struct step *step, GError **err)
{
    if (step->view && step->view->spec)
        run_time_set_own_limit(step, step->view->spec->time_limit);
    if (!start_all(step, err))
        return false;
    await_end(step);
    services_stop(step);
    explain_outcome(step);
    for (size_t i = 0; i < step->task_count; i++) {
        g_autoptr(GError) failure = NULL;
        if (!task_scripts_run_epilogs(&step->tasks[i], &failure))
            tell_user(step, failure->message);
    }
    output_file_await_copies(step);
    return true;
}
