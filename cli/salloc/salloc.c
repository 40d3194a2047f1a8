/* salloc: holds an allocation while a command runs on this host, so that the command can start steps in it. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/relay/background_call.h"
#include "cli/relay/tasks.h"
#include "cli/run/job_allocation.h"
#include "cli/run/signals.h"
#include "cli/submit/components.h"
#include "common/client/job/control.h"
#include "common/conf/conf.h"
#include "common/job/environment.h"
#include "common/job/state.h"
#include "common/process/spawn.h"
#include "common/text/list.h"
#include "common/text/signals.h"

struct salloc_options {
    struct job_options job;
    const char *x11;
    const char *wait_all_nodes;
    uint32_t wait_seconds;
    uint32_t kill_signal;
    bool no_shell;
    bool bell;
};

static bool set_kill_signal(const struct option_use *use, GError **err)
{
    return signal_parse(use->value ? use->value : isatty(STDIN_FILENO) ? "HUP" : "TERM", use->field, err);
}

#define FIELD(member) offsetof(struct salloc_options, member)

static const struct option_row salloc_rows[] = {
    {"immediate", 'I', "[SECONDS]", job_allocation_set_immediate, FIELD(wait_seconds), "give up rather than wait",
     "_IMMEDIATE"},
    {"kill-command", 'K', "[SIGNAL]", set_kill_signal, FIELD(kill_signal), "signal the command if the job ends first",
     "_KILL_CMD"},
    {"no-shell", 0, NULL, option_flag, FIELD(no_shell), "run nothing, and leave the job for \"srun --jobid\""},
    {"x11", 0, "[all]", option_choice, FIELD(x11), "let every step reach your X11 display"},
    {"bell", 0, NULL, option_flag, FIELD(bell), "ring when the job starts", "_BELL"},
    {"no-bell", 0, NULL, option_clear_flag, FIELD(bell), "stay silent", "_NO_BELL"},
    /* A job is given only nodes that are ready, so both values mean the same. */
    {"wait-all-nodes", 0, "0|1", option_choice, FIELD(wait_all_nodes)},
    {NULL},
};

const struct option_syntax salloc_syntax = {
    .operands = "[: OPTION...]... [COMMAND [ARGUMENT...]]",
    .summary = "Hold an allocation while a command, by default your shell, runs on this host.",
    .tables = {{job_resource_options}, {job_general_options}, {salloc_rows}},
    .lacking = JOB_OPTIONS_LACKING ",get-user-env",
    .variable_prefix = "SALLOC",
    .options_first = true,
};

struct salloc {
    arena *pool;
    struct salloc_options options; /* the last component's */
    char **command;
    Submission *submission;
    struct job_allocation allocation;
};

static bool read_arguments(struct salloc *salloc, char **arguments, GError **err)
{
    const struct components *components = components_scan(&salloc_syntax, arguments, COMMAND_LAST, salloc->pool, err);
    if (!components)
        return false;
    salloc->command = components->items[components->count - 1].command;
    for (size_t i = 0; i < components->count; i++) {
        salloc->options = (struct salloc_options){.wait_seconds = WAIT_FOREVER};
        if (!components_apply(components, i, &salloc->options.job, salloc->pool, err))
            return false;
        JobSpec *spec = job_options_finish(&salloc->options.job, arguments, salloc->pool, err);
        if (!spec)
            return false;
        spec->command = salloc->command[0];
        if (!spec->name && spec->command)
            spec->name = arena_adopt(salloc->pool, g_path_get_basename(spec->command));
        else if (!spec->name)
            spec->name = salloc->options.no_shell ? "no-shell" : "interactive";
        PB_ADD(salloc->pool, salloc->submission, components, spec);
    }
    if (salloc->options.no_shell && salloc->command[0])
        return error_set(err, ERR__BAD_INPUT, "--no-shell runs nothing, so it cannot run \"%s\"", salloc->command[0]);
    PB_SET(salloc->submission, attended, !salloc->options.no_shell);
    if (salloc->options.job.verbose)
        components_show(components);
    return true;
}

/* The user's shell: here, or with use_interactive_step on the job's first node. Another srun may be on the PATH. */
static char **shell_command(const struct salloc *salloc)
{
    const struct launch_conf *site = &client_conf(salloc->allocation.link)->launch;
    const char **words = ARENA_NEW(salloc->pool, const char *, 5);
    words[0] = g_getenv("SHELL") ? g_getenv("SHELL") : "/bin/sh";
    if (!list_contains_any_case(site->parameters, "use_interactive_step") || !site->interactive_options)
        return (char **)words;
    words[0] = "/bin/sh";
    words[1] = "-c";
    words[2] = arena_printf(salloc->pool, "SHELL=${SHELL:-/bin/sh}; exec \"$0\" srun %s", site->interactive_options);
    words[3] = arena_adopt(salloc->pool, g_file_read_link("/proc/self/exe", NULL));
    return (char **)words;
}

/* The child gets the signal mask that this process began with. */
static bool start_command(const struct salloc *salloc, const JobPage *job, const sigset_t *mask, pid_t *child,
                          GError **err)
{
    g_autoptr(variables) set = variables_new();
    variables_add_list(set, environ);
    environment_add_job(set, job->jobs, job->n_jobs);
    if (salloc->options.x11)
        variables_set(set, "SLURM_X11", "all");
    g_autofree char **environment = variables_list(set);

    char **command = salloc->command[0] ? salloc->command : shell_command(salloc);
    const char *folder = salloc->options.job.spec.work_dir;
    if (chdir(folder) != 0)
        return error_set_errno(err, "could not change to %s", folder);

    const struct spawn_spec spec = {(const char **)command, (const char **)environment, .keeps_descriptors = true,
                                    .signal_mask = mask, .searches_path = true};
    return spawn_start(&spec, child, NULL) || error_set_errno(err, "Unable to exec command \"%s\"", command[0]);
}

static void see_job_end(const struct salloc *salloc, background_call *watching, pid_t child)
{
    const JobPage *page = background_call_reply(watching, NULL);
    if (!page)
        return;
    command_note("Job allocation %u has been revoked: it is %s", salloc->allocation.id,
                 job_state_name(page->jobs[0]->state));
    if (salloc->options.kill_signal)
        kill(child, (int)salloc->options.kill_signal);
}

/* Keys that are typed reach the command from the terminal, so only the other signals are passed on. */
static int await_command(const struct salloc *salloc, pid_t child, int signals)
{
    const struct job_allocation *allocation = &salloc->allocation;
    const struct call wait = {VERB__JOB_WAIT, allocation->cluster,
                              job_wait_request(allocation->id, true, salloc->pool)};
    g_autoptr(background_call) watching = background_call_start(wait, job_wait_is_over);
    struct pollfd events[] = {{signals, POLLIN}, {background_call_descriptor(watching), POLLIN}};

    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (poll(events, G_N_ELEMENTS(events), -1) < 1)
            continue;
        int number = events[0].revents ? signals_read(signals) : 0;
        if (number == SIGHUP || number == SIGTERM)
            kill(child, number);
        if (events[1].revents) {
            see_job_end(salloc, watching, child);
            events[1].fd = -1;
        }
    }
    return status;
}

static bool run_command(struct salloc *salloc, TaskExit *outcome, GError **err)
{
    const struct job_allocation *allocation = &salloc->allocation;
    const struct call fetch = {VERB__JOB_WAIT, allocation->cluster,
                               job_wait_request(allocation->id, false, salloc->pool)};
    const JobPage *job = client_call_until(allocation->link, salloc->pool, fetch, job_wait_is_over, err);
    if (!job)
        return false;

    job_allocation_hold(&salloc->allocation);
    sigset_t before;
    signal(SIGCHLD, SIG_DFL);
    int signals = signals_catch((const int[]){SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}, &before);
    pid_t child = 0;
    bool started = start_command(salloc, job, &before, &child, err);
    if (started) {
        int status = await_command(salloc, child, signals);
        *outcome =
            WIFSIGNALED(status) ? (TaskExit){.signal = WTERMSIG(status)} : (TaskExit){.code = WEXITSTATUS(status)};
    }
    close(signals);
    return started;
}

int salloc_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct salloc salloc = {pool, .submission = PB_NEW(pool, submission)};
    if (!read_arguments(&salloc, arguments, err))
        return components_exit_status(*err);
    g_autoptr(client) link = command_open_client(err);
    if (!link)
        return EXIT_FAILURE;

    bool quiet = salloc.options.job.quiet;
    const struct job_allocation_request request = {salloc.submission, salloc.options.wait_seconds, quiet,
                                                   .announce_pending = true};
    if (!job_allocation_obtain(&salloc.allocation, link, request, pool, err)) {
        command_explain(err, "Job submit/allocate failed");
        return EXIT_FAILURE;
    }
    if (!quiet)
        command_note("Granted job allocation %u", salloc.allocation.id);
    if (salloc.options.bell)
        fputc('\a', stderr);
    if (salloc.options.no_shell) {
        watchdog_stop(&salloc.allocation.watchdog);
        return EXIT_SUCCESS;
    }

    TaskExit outcome = {.code = EXIT_FAILURE};
    if (run_command(&salloc, &outcome, err) && !quiet)
        command_note("Relinquishing job allocation %u", salloc.allocation.id);
    job_allocation_release(&salloc.allocation, outcome.code, outcome.signal);
    return tasks_exit_status(&outcome);
}
