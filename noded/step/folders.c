#include "noded/step/folders.h"

#include <string.h>

/* Each run has its own, because a node that was cut off may clean up after an old run while the next is at work. */
static const char *run_name(const struct step *step)
{
    return step->key->run == 0 ? arena_printf(step->pool, "%u", step->job->id)
                               : arena_printf(step->pool, "%u-%u", step->job->id, step->key->run);
}

const char *folders_scratch(const struct step *step)
{
    const char *parent = step->settings->scratch_dir;
    return parent && step->launch->after_extern ? arena_printf(step->pool, "%s/%s", parent, run_name(step)) : NULL;
}

bool folders_private_tmp(const struct step *step, const char *sources[PRIVATE_TMP_FOLDERS])
{
    if (!step->machine->has_private_tmp || !step->launch->after_extern)
        return false;
    const char *stem =
        arena_printf(step->pool, "%s/%s.%s", step->settings->private_tmp_dir, run_name(step), step->key->node);
    sources[0] = arena_printf(step->pool, "%s.tmp", stem);
    sources[1] = arena_printf(step->pool, "%s.var_tmp", stem);
    return true;
}

bool folders_enter(const struct step *step, GError **err)
{
    const char *sources[PRIVATE_TMP_FOLDERS];
    return !folders_private_tmp(step, sources) || private_tmp_enter(sources) ||
           error_set_errno(err, "could not mount the job's private /tmp and /var/tmp");
}

void folders_add_variables(variables *environment, const struct step *step)
{
    const char *scratch = folders_scratch(step);
    const char *path = variables_get(environment, "PATH");
    if (!scratch)
        return;
    g_autofree char *commands = spool_command_folder(step->spool);
    g_autofree char *longer = g_strjoin(":", path ? path : "/usr/bin:/bin", commands, NULL);
    variables_set(environment, "SCRATCH", scratch);
    variables_set(environment, "USERWORK", scratch);
    if (!path || !strstr(path, commands))
        variables_set(environment, "PATH", longer);
}
