#include "noded/job/extern_step.h"

#include <errno.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/job/pattern.h"
#include "common/process/spawn.h"
#include "noded/io/output_file.h"
#include "noded/job/cleanup.h"
#include "noded/job/folders.h"
#include "noded/job/ready_file.h"
#include "noded/job/script.h"
#include "noded/spool/descriptor.h"
#include "noded/step/events.h"
#include "noded/step/processes.h"

/* As in Slurm, the pattern may match several scripts, which run in reverse alphabetical order. */
static bool run_scripts(struct step *step, const char *pattern, const char *context, GError **err)
{
    glob_t found = {0};
    if (pattern)
        glob(pattern, GLOB_NOMAGIC, NULL, &found);
    const bool is_serial = found.gl_pathc > 0 && step->settings->prolog_flags & PROLOG_SERIAL;
    g_auto(descriptor) turn = is_serial ? spool_lock_scripts(step->spool, err) : -1;
    bool succeeded = !is_serial || turn >= 0;
    for (size_t i = found.gl_pathc; succeeded && i-- > 0;) {
        const char *words[] = {found.gl_pathv[i], NULL};
        succeeded = job_script_run(step, (struct job_script){CHILD_OF_DAEMON, words, .script_context = context}, err) ||
                    error_prefix(err, "%s", found.gl_pathv[i]);
    }
    globfree(&found);
    return succeeded;
}

static void drain_node(struct step *step, const char *phase, const GError *failure)
{
    if (!step->result->drain_reason)
        step->result->drain_reason =
            arena_printf(step->pool, "%s error: job %u: %s", phase, step->job->id, failure->message);
    PB_SET(step->result, exit_code, EXIT_FAILURE);
}

/* The job's other steps have been recorded by now, and sacct reads its own writes. */
static void report_usage(struct step *step, const char *output)
{
    static const char script[] =
        "echo; echo \"Usage of job $SLURM_JOB_ID:\"; exec \"$0\" -j \"$SLURM_JOB_ID\" --units=M "
        "-o JobID%20,JobName,AllocCPUS,NTasks,Elapsed,TotalCPU,MaxRSS,MaxDiskRead,MaxDiskWrite,ExitCode";
    const char *sacct = spawn_sibling("sacct");
    const char *words[] = {"/bin/sh", "-c", script, sacct, NULL};
    job_script_run(step, (struct job_script){CHILD_BESIDE_JOB, words, output}, NULL);
}

bool extern_step_has_cleanup(const struct step *step)
{
    const char *scratch = folders_scratch(step);
    g_autofree char *path = scratch ? cleanup_script_path(scratch) : NULL;
    struct stat status;
    return path && (lstat(path, &status) < 0 ? errno != ENOENT : status.st_size > 0);
}

/* What savefile and cleanup print is appended to output. */
static bool run_cleanup(struct step *step, const char *output, GError **err)
{
    if (!extern_step_has_cleanup(step))
        return true;
    const char *scratch = folders_scratch(step);
    g_autofree char *path = cleanup_script_path(scratch);
    const char *words[] = {"/bin/sh", "-c", cleanup_runner, path, NULL};
    return job_script_run(step, (struct job_script){CHILD_IN_JOB, words, output}, err) ||
           error_prefix(err, "savefile or cleanup failed, so %s is kept on %s", scratch, step->key->node);
}

/* On the job's first node, for the whole job. */
static void clean_up_for_user(struct step *step)
{
    g_autofree char *output = step->job->is_batch ? pattern_job_output(step->launch->components[0]) : NULL;
    g_autoptr(GError) err = NULL;
    if (!run_cleanup(step, output, &err))
        step->result->save_error = arena_strdup(step->pool, err->message);
    if (err && output)
        output_file_add_error(step, output, err->message);
    if (step->settings->usage_report && output && step->key->component == 0)
        report_usage(step, output);
}

static void clean_up(struct step *step, bool was_ready)
{
    g_autoptr(GError) epilog_failure = NULL;
    g_autoptr(GError) removal_failure = NULL;
    ready_file_remove(step);
    processes_kill_all(step);
    if (was_ready && step->node_index == 0)
        clean_up_for_user(step);
    processes_kill_all(step);
    if (!run_scripts(step, step->settings->epilog, "epilog_slurmd", &epilog_failure))
        drain_node(step, "Epilog", epilog_failure);
    if (!folders_remove(step, step->result->save_error != NULL, &removal_failure))
        drain_node(step, "Epilog", removal_failure);
}

/* After a crash of the node or of the first shepherd. What the private /tmp was made of may have gone with it. */
static void recover(struct step *step)
{
    PB_SET(step->result, lost, true);
    folders_create_private_tmp(step, NULL);
    clean_up(step, true);
}

static bool must_end_or_is_out_of_time(const struct step *step)
{
    return step_must_end(step) || run_time_is_over(step);
}

static bool must_end_or_has_time(const struct step *step)
{
    return step_must_end(step) || !run_time_is_over(step);
}

/* When the job's time is up, its logins are ended and no more are let in. The rest waits for the controller, which
 * alone knows that the job's steps have ended on all of its nodes, or that it has been given more time. */
static void hold_node(struct step *step)
{
    while (events_wait(step, must_end_or_is_out_of_time, WAIT_FOR_EVER) && !step_must_end(step)) {
        ready_file_remove(step);
        processes_kill_all(step);
        events_wait(step, must_end_or_has_time, WAIT_FOR_EVER);
        if (!step_must_end(step))
            ready_file_write(step, NULL);
    }
}

void extern_step_run(struct step *step)
{
    g_autoptr(GError) err = NULL;
    bool is_kept = spool_keep_launch(step->spool, step->name, step->launch, &err);
    if (step->launch->is_recovery) {
        recover(step);
        return;
    }
    bool ready = is_kept && folders_create(step, &err) &&
                 run_scripts(step, step->settings->prolog, "prolog_slurmd", &err) && ready_file_write(step, &err);
    if (ready) {
        flock(step->orders, LOCK_UN); /* noded took the lock, and the job's other steps wait for it */
        hold_node(step);
    } else {
        drain_node(step, "Prolog", err);
    }
    clean_up(step, ready);
}

static bool await_prolog_lock(void *context G_GNUC_UNUSED, GError **err)
{
    return flock(STDIN_FILENO, LOCK_SH) == 0 || error_set_errno(err, "could not wait for the prolog");
}

bool extern_step_is_ready(struct step *step)
{
    if (!step->launch->after_extern || ready_file_exists(step))
        return true;
    g_autofree char *name = spool_job_name(step->key);
    g_auto(descriptor) prolog_lock = spool_reach_shepherd(step->spool, name);
    struct child *waiter = ARENA_NEW(step->pool, struct child, 1);
    if (prolog_lock >= 0 &&
        child_start(step, waiter, &(struct child_spec){CHILD_OF_DAEMON, &prolog_lock, 1, .body = await_prolog_lock},
                    NULL))
        while (waiter->pid != 0 && !step_must_end(step))
            events_turn(step, WAIT_FOR_EVER);
    if (waiter->pid != 0)
        kill(waiter->pid, SIGKILL);
    return ready_file_exists(step);
}

bool extern_step_await_prolog(struct step *step)
{
    if (!extern_step_is_ready(step))
        events_wait(step, step_must_end, WAIT_FOR_EVER);
    return !step_must_end(step);
}
