#include "noded/shepherd/task_scripts.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/limits.h"
#include "common/text/lines.h"
#include "noded/machine/process_tree.h"
#include "noded/spool/descriptor.h"
#include "noded/step/task_variables.h"

/* Profiles may print anything, so the environment follows a mark. */
#define LOGIN_MARK "SKERRY_LOGIN_ENVIRONMENT"

static bool await_script(pid_t script, const sigset_t *child_ended, uint32_t seconds, GError **err)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    int status = 0;
    while (waitpid(script, &status, WNOHANG) == 0) {
        if (g_get_monotonic_time() >= deadline) {
            process_tree_kill(script);
            return error_set(err, ERR__TIMED_OUT, "not done after %u s", seconds);
        }
        sigtimedwait(child_ended, NULL, &(struct timespec){.tv_sec = 1});
    }
    return error_check_status(status, err);
}

/* Runs a script to its end, and returns what it printed. That goes to a file, since a daemon that the script starts
 * would hold a pipe open. */
static GBytes *capture(const char *const *words, const variables *environment, uint32_t seconds, GError **err)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    g_auto(descriptor) output = descriptor_in_memory(NULL, 0);
    g_autofree char **list = variables_list(environment);
    const struct spawn_spec spec = {words, (const char **)list, SPAWN_DESCRIPTORS(SPAWN_NULL, output, STDERR_FILENO)};
    pid_t script = 0;
    bool succeeded = (output >= 0 || error_set_errno(err, "could not start")) && spawn_fork(&spec, &script, err) &&
                     await_script(script, &child_ended, seconds, err);
    sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
    if (succeeded && lseek(output, 0, SEEK_END) > MAX_ENVIRONMENT_BYTES)
        succeeded = error_set(err, ERR__TOO_LARGE, "it printed more than %d bytes", MAX_ENVIRONMENT_BYTES);
    return succeeded ? descriptor_map(output, err) : NULL;
}

static bool refuses_logins(const char *shell)
{
    return g_str_has_suffix(shell, "/nologin") || g_str_has_suffix(shell, "/false");
}

/* The shell is started through bash's exec, since not every shell takes -l together with -c. */
bool task_scripts_add_login_environment(const struct step *step, variables *environment, GError **err)
{
    if (!step->payload->login_environment)
        return true;
    const char *shell = refuses_logins(step->user->shell) ? "/bin/sh" : step->user->shell;
    const char *const words[] = {"/bin/bash",
                                 "-c",
                                 "cd 2>/dev/null; exec -l \"$0\" -c \"$1\" 2>/dev/null",
                                 shell,
                                 "echo " LOGIN_MARK "; /usr/bin/env -0",
                                 NULL};
    task_variables_add_user(environment, step->user);
    const uint32_t seconds = PB_GET(step->payload, login_seconds, step->settings->login_timeout);
    g_autoptr(GBytes) printed = capture(words, environment, seconds, err);
    if (!printed)
        return error_prefix(err, "cannot get the login environment from %s", shell);
    ProtobufCBinaryData all = pb_bytes(printed);
    const uint8_t *mark = all.len > 0 ? memmem(all.data, all.len, LOGIN_MARK "\n", sizeof LOGIN_MARK) : NULL;
    if (!mark)
        return error_set(err, ERR__SYSTEM, "cannot get the login environment: %s ends without running a command",
                         shell);
    variables_add_block(environment, mark + sizeof LOGIN_MARK, all.data + all.len - mark - sizeof LOGIN_MARK);
    task_variables_add_commands(environment, step);
    variables_set(environment, "PWD", step_work_dir(step));
    return true;
}

static void apply_prolog_line(char *line, variables *environment)
{
    const char *verb = strsep(&line, " \t");
    if (line && strcmp(verb, "print") == 0)
        dprintf(STDOUT_FILENO, "%s\n", line);
    else if (line && strcmp(verb, "export") == 0)
        variables_add_list(environment, (char *[]){g_strchug(line), NULL});
    else if (line && strcmp(verb, "unset") == 0)
        variables_set(environment, g_strstrip(line), NULL);
}

static bool run_task_prolog(const char *path, const struct step *step, variables *environment, GError **err)
{
    if (!path)
        return true;
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", "prolog_task");
    g_autoptr(GBytes) printed = capture((const char *[]){path, NULL}, environment, step->settings->script_timeout, err);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", NULL);
    if (!printed)
        return error_prefix(err, "the task prolog %s failed", path);
    g_autofree char *text = g_strndup(g_bytes_get_data(printed, NULL), g_bytes_get_size(printed));
    for (struct lines lines = {text}; text && lines_next(&lines);)
        apply_prolog_line(lines.line, environment);
    return true;
}

bool task_scripts_run_prologs(const struct task *task, variables *environment, GError **err)
{
    const struct step *step = task->step;
    return run_task_prolog(step->settings->task_prolog, step, environment, err) &&
           run_task_prolog(step->task_setup->task_prolog, step, environment, err);
}

struct epilog {
    const struct task *task;
    const char *path;
};

static bool exec_epilog(void *context, GError **err)
{
    const struct epilog *epilog = context;
    const char *folder = step_work_dir(epilog->task->step);
    g_autoptr(variables) environment = variables_new();
    if (chdir(folder) < 0)
        return error_set_errno(err, "cannot change to %s", folder);
    step_adopt_umask(epilog->task->step);
    task_variables_add_user(environment, epilog->task->step->user);
    task_variables_add(environment, epilog->task);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", "epilog_task");
    g_autofree char **list = variables_list(environment);
    return spawn_exec((const char *[]){epilog->path, NULL}, (const char **)list, err);
}

static bool run_task_epilog(const char *path, struct task *task, enum child_ending ending, GError **err)
{
    struct child_spec spec = {
        .kind = CHILD_IN_JOB, .body = exec_epilog, .context = &(struct epilog){task, path}, .ending = ending};
    return !path || child_run(task->step, &spec, task->step->settings->script_timeout, err) ||
           error_prefix(err, "the task epilog %s failed", path);
}

bool task_scripts_run_epilogs(struct task *task, GError **err)
{
    const struct step *step = task->step;
    if (task->process.error_text)
        return true;
    bool users_succeeded = run_task_epilog(step->task_setup->task_epilog, task, CHILD_ENDS_WITH_STEP, err);
    return run_task_epilog(step->settings->task_epilog, task, CHILD_HURRIES, users_succeeded ? err : NULL) &&
           users_succeeded;
}
