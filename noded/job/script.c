#include "noded/job/script.h"

#include <unistd.h>

#include "common/job/environment.h"
#include "noded/io/output_file.h"
#include "noded/step/task_variables.h"

struct mission {
    const struct step *step;
    struct errand errand;
};

static bool become_errand(void *context, GError **err)
{
    const struct mission *mission = context;
    const struct errand *errand = &mission->errand;
    g_autoptr(variables) environment = variables_new();
    int output = errand->output ? scribe_open(errand->output, false, NULL) : -1;
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        close(output);
    }
    if (errand->standing != CHILD_OF_DAEMON)
        task_variables_add_user(environment, mission->step->user);
    task_variables_add_job(environment, mission->step);
    environment_add_script_details(environment, mission->step->job);
    variables_set(environment, "PATH", STANDARD_PATH);
    task_variables_add_commands(environment, mission->step);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", errand->script_context);
    g_autofree char **list = variables_list(environment);
    return child_exec((char *const *)errand->words, list, err);
}

bool errand_run(struct step *step, struct errand errand, GError **err)
{
    struct child_plan plan = {
        .standing = errand.standing, .body = become_errand, .context = &(struct mission){step, errand}};
    return child_run(step, &plan, step->settings->script_timeout, err);
}
