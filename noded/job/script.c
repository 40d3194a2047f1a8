#include "noded/job/script.h"

#include <unistd.h>

#include "common/job/environment.h"
#include "noded/io/output_file.h"
#include "noded/step/task_variables.h"

struct script_run {
    const struct step *step;
    struct job_script script;
};

static bool exec_script(void *context, GError **err)
{
    const struct script_run *run = context;
    const struct job_script *script = &run->script;
    g_autoptr(variables) environment = variables_new();
    int output = script->output ? output_file_reopen(script->output) : -1;
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        close(output);
    }
    if (script->kind != CHILD_OF_DAEMON)
        task_variables_add_user(environment, run->step->user);
    task_variables_add_job(environment, run->step);
    environment_add_script_details(environment, run->step->job);
    variables_set(environment, "PATH", STANDARD_PATH);
    task_variables_add_commands(environment, run->step);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", script->script_context);
    g_autofree char **list = variables_list(environment);
    return spawn_exec(script->words, (const char **)list, err);
}

bool job_script_run(struct step *step, struct job_script script, GError **err)
{
    struct child_spec spec = {.kind = script.kind, .body = exec_script, .context = &(struct script_run){step, script}};
    return child_run(step, &spec, step->settings->script_timeout, err);
}
