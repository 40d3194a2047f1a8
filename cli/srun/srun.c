/* srun: runs a step, in the job that it is in or in one that it makes for the purpose. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/run/job_allocation.h"
#include "cli/run/target.h"
#include "cli/srun/redirect.h"
#include "cli/srun/step_plan.h"
#include "cli/srun/supervisor.h"
#include "cli/submit/components.h"
#include "cli/submit/test_only.h"
#include "common/client/job/control.h"
#include "common/conf/conf.h"
#include "common/job/cpu_bind.h"
#include "common/job/ref.h"
#include "common/process/spawn.h"

struct srun {
    arena *pool;
    client *link;
    struct srun_line line;
    struct step_plan plan;
    bool own_job;
    struct target job;
    struct supervisor supervisor;
    TaskExit outcome;
};

static Submission *describe_job(const struct srun *srun)
{
    Submission *submission = PB_NEW(srun->pool, submission);
    PB_SET(submission, attended, true);
    for (size_t i = 0; i < srun->line.count; i++) {
        const struct srun_options *options = &srun->line.components[i];
        JobSpec *spec = arena_copy(srun->pool, &options->job.spec, sizeof *spec);
        spec->command = options->command[0];
        if (!spec->name)
            spec->name = spec->command ? arena_adopt(srun->pool, g_path_get_basename(spec->command)) : "srun";
        spec->input = spec->output = spec->error = NULL;
        PB_ADD(srun->pool, submission, components, spec);
    }
    return submission;
}

static void warn_unless_binding(const struct srun *srun)
{
    const struct srun_options *options = srun->line.whole;
    struct cpu_bind bind;
    cpu_bind_parse(options->cpu_bind, &bind, NULL);
    bool implied = bind.kind == CPU_BIND_AUTOMATIC && options->job.spec.has_threads_per_core;
    bool asked = bind.kind != CPU_BIND_AUTOMATIC && bind.kind != CPU_BIND_NONE;
    if ((asked || implied) && client_conf(srun->link)->launch.task_plugins == 0)
        command_note("cluster configuration lacks support for cpu binding");
    cpu_bind_clear(&bind);
}

static void add_stream(struct srun *srun, const relay *io)
{
    StreamSetup *setup = step_nodes_setup(io->nodes, STREAM_SETUP__PURPOSE__LAUNCH, srun->pool);
    setup->components = srun->plan.setups;
    setup->n_components = srun->plan.request->n_components;
    setup->mpi = srun->line.whole->mpi;
    if (srun->line.whole->x11)
        PB_SET(setup, x11_cookie, srun->plan.x11_cookie);
    PB_SET(srun->plan.request, stream, pb_pack_in(srun->pool, setup));
}

/* The first try does not wait, so that the user can be told why the next one does. */
static const StepPage *create_step(struct srun *srun, GError **err)
{
    const struct srun_options *options = srun->line.whole;
    const struct call call = {VERB__STEP_CREATE, srun->job.cluster, srun->plan.request};
    int64_t deadline = g_get_monotonic_time() / G_USEC_PER_SEC + options->wait_seconds;
    srun->plan.request->job = srun->job.ref;
    for (bool waited = false;; waited = true) {
        const StepPage *step = client_call(srun->link, srun->pool, call, err);
        if (step && waited && !options->job.quiet)
            command_note("Step created for job %u", srun->job.ref->id);
        int64_t left = deadline - g_get_monotonic_time() / G_USEC_PER_SEC;
        if (step || error_code(*err) != ERR__NODES_BUSY || left <= 0)
            return step;
        if (!waited && !options->job.quiet)
            command_note("Job %u step creation temporarily disabled, retrying (Requested nodes are busy)",
                         srun->job.ref->id);
        g_clear_error(err);
        PB_SET(srun->plan.request, patience, (uint32_t)MIN(left, UINT32_MAX));
    }
}

static struct relay_plan plan_relay(const struct srun *srun, const struct task_streams *streams)
{
    const struct srun_options *options = srun->line.whole;
    return (struct relay_plan){
        .streams = streams,
        .terminal = srun->line.components[0].pty,
        .x11 = options->x11 != NULL,
        .kill_on_bad_exit = options->kill_on_bad_exit ? !g_str_equal(options->kill_on_bad_exit, "0")
                                                      : client_conf(srun->link)->kill_on_bad_exit,
        .outlive_nodes = options->job.spec.no_kill,
        .seconds_after_first_exit = options->seconds_after_first_exit,
    };
}

static int follow_step(struct srun *srun, relay *io, const StepPage *step, const struct task_streams *streams)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = PB_GET(step->steps[0], het_id, step->steps[0]->job);
    PB_SET(&ref, step, step->steps[0]->id);
    srun->supervisor = (struct supervisor){io, srun->line.whole, srun->job.cluster,
                                           job_cancel_request(ref.id, srun->own_job ? NULL : &ref.step, srun->pool),
                                           client_conf(srun->link)->message_timeout * 1000ULL};
    step_nodes_expect(io->nodes, step);
    supervisor_start(&srun->supervisor, &ref);
    relay_begin(io, job_ref_format(&ref, srun->pool), plan_relay(srun, streams));

    int status = relay_run(io);
    supervisor_await_result(&srun->supervisor);
    srun->outcome = status == tasks_exit_status(&io->tasks.worst) ? io->tasks.worst : (TaskExit){.code = status};
    return status;
}

static int run_step(struct srun *srun, GError **err)
{
    g_autoptr(relay) io = relay_new(srun->link, err);
    if (!io)
        return EXIT_FAILURE;
    add_stream(srun, io);
    const StepPage *step = create_step(srun, err);
    if (!step) {
        command_explain(err, "Unable to create step for job %u", srun->job.ref->id);
        return EXIT_FAILURE;
    }
    const struct task_streams *streams = redirect_open(srun->plan.options, step, srun->pool, err);
    return streams ? follow_step(srun, io, step, streams) : EXIT_FAILURE;
}

/* As in Slurm, it gets the step's command as its arguments, and its status does not count. */
static void run_local_script(const struct srun *srun, const char *script)
{
    if (!script || g_ascii_strcasecmp(script, "none") == 0)
        return;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, script);
    g_strv_builder_addv(words, (const char **)srun->line.whole->command);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "SLURM_JOB_ID", arena_printf(srun->pool, "%u", srun->job.ref->id), true);
    g_autoptr(GError) err = NULL;
    const struct spawn_spec spec = {(const char **)command, (const char **)environment,
                                    SPAWN_DESCRIPTORS(SPAWN_NULL, STDOUT_FILENO, STDERR_FILENO), .searches_path = true,
                                    .allows_plain_script = true};
    if (!spawn_run(&spec, NULL, NULL, NULL, &err))
        command_report(err);
}

static int run_in_job(struct srun *srun, GError **err)
{
    srun->outcome = (TaskExit){.code = EXIT_FAILURE};
    run_local_script(srun, srun->line.whole->prolog);
    int status = run_step(srun, err);
    run_local_script(srun, srun->line.whole->epilog);
    return status;
}

static int run_in_own_job(struct srun *srun, GError **err)
{
    const struct srun_options *options = srun->line.whole;
    const struct job_allocation_request request = {describe_job(srun), options->wait_seconds, options->job.quiet};
    struct job_allocation allocation;
    if (!job_allocation_obtain(&allocation, srun->link, request, srun->pool, err)) {
        command_explain(err, "Unable to allocate resources");
        return EXIT_FAILURE;
    }
    srun->job = (struct target){PB_NEW(srun->pool, job_ref), allocation.cluster};
    srun->job.ref->id = allocation.id;

    int status = run_in_job(srun, err);
    if (srun->supervisor.cancelling)
        job_allocation_cancel(&allocation);
    else
        job_allocation_release(&allocation, srun->outcome.code, srun->outcome.signal);
    return status;
}

static int test_job(const struct srun *srun, GError **err)
{
    Submission *submission = describe_job(srun);
    return test_only_print(srun->link, submission, srun->pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(struct srun *srun, GError **err)
{
    const struct srun_options *options = srun->line.whole;
    srun_options_complete(&srun->line, &client_conf(srun->link)->launch);
    if (options->test_only)
        return test_job(srun, err);
    srun->own_job = !options->job_id && !target_current_job();
    if (!step_plan_make(&srun->plan, &srun->line, srun->own_job, srun->pool, err))
        return EXIT_FAILURE;
    warn_unless_binding(srun);
    if (srun->own_job)
        return run_in_own_job(srun, err);
    if (!target_find(&srun->job, srun->link, options->job_id, options->job.spec.clusters, srun->pool, err))
        return EXIT_FAILURE;
    return run_in_job(srun, err);
}

int srun_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct srun srun = {pool};
    if (!srun_options_read(arguments, &srun.line, pool, err))
        return components_exit_status(*err);
    if (g_strcmp0(srun.line.whole->mpi, "list") == 0) {
        g_autofree char *types = g_strdelimit(g_strdup(SRUN_MPI_TYPES), ",", '\n');
        printf("MPI plugin types are...\n%s\n", types);
        return EXIT_SUCCESS;
    }

    g_autoptr(client) link = srun.link = command_open_client(err);
    int status = link ? run(&srun, err) : EXIT_FAILURE;
    supervisor_clear(&srun.supervisor);
    return status;
}
