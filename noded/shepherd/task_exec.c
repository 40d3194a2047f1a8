#include "noded/shepherd/task_exec.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/text/indexset.h"
#include "noded/io/redirect.h"
#include "noded/service/service.h"
#include "noded/shepherd/task_scripts.h"
#include "noded/step/task_variables.h"

/* An output file is usually in the folder, so it is the folder that is named if both are missing. But if only
 * the folder is, the files are opened all the same, to be emptied of an earlier run. */
static bool enter_work_dir(const struct task *task, GError **err)
{
    const char *folder = step_work_dir(task->step);
    step_adopt_umask(task->step);
    if (chdir(folder) == 0)
        return redirect_open_files(task, err);
    error_set_errno(err, "cannot change to the working directory %s", folder);
    g_autoptr(GError) lesser = NULL;
    redirect_open_files(task, &lesser);
    return false;
}

static bool bind_cpus(const struct task *task, GError **err)
{
    const struct step *step = task->step;
    struct cpu_bind bind;
    if (!(step->settings->task_plugins & TASK_PLUGIN_AFFINITY) || step->share->n_cpu_ids == 0)
        return true;
    if (!cpu_bind_parse(step->task_setup->cpu_bind, &bind, err))
        return false;
    const StepSpec *spec = step->view ? step->view->spec : NULL;
    struct affinity place = {step->node,
                             step->share,
                             &bind,
                             task->local_id,
                             step->task_count,
                             spec ? PB_GET(spec, cpus_per_task, 1) : 1,
                             step->task_setup->threads_per_core,
                             step->task_setup->tasks_per_core,
                             step->task_setup->tasks_per_socket};
    distribution_parse(spec ? spec->distribution : NULL, &place.distribution, NULL); /* the controller has checked it */
    g_autofree char *mask = topology_bind(step->machine->topology, &place, err);
    if (mask && bind.verbose)
        dprintf(STDERR_FILENO, "cpu-bind=MASK - %s, task %2u %2u [%d]: mask %s set\n", step->key->node, task->rank,
                task->local_id, getpid(), mask);
    cpu_bind_clear(&bind);
    return mask != NULL;
}

/* A limit is never raised past the hard one that the node sets. */
static void apply_limits(const Payload *payload)
{
    for (size_t i = 0; i < payload->n_limits; i++) {
        struct rlimit limit;
        if (getrlimit(payload->limits[i]->resource, &limit) == 0)
            setrlimit(payload->limits[i]->resource,
                      &(struct rlimit){MIN(payload->limits[i]->soft, limit.rlim_max), limit.rlim_max});
    }
}

/* Sets *offset to the rank's place among the program's. */
static bool program_applies(const Program *program, uint32_t rank, uint32_t *offset)
{
    g_autoptr(bitmap) ranks = program->ranks ? indexset_parse(program->ranks, INDEXSET_LIMIT, NULL) : NULL;
    *offset = program->ranks ? 0 : rank;
    if (!ranks || !bitmap_test(ranks, rank))
        return !program->ranks;
    EACH_BIT (member, ranks)
        *offset += member < rank;
    return true;
}

static char *fill_in(const char *argument, uint32_t rank, uint32_t offset)
{
    g_autofree char *rank_text = g_strdup_printf("%u", rank);
    g_autofree char *offset_text = g_strdup_printf("%u", offset);
    GString *text = g_string_new(argument);
    g_string_replace(text, "%t", rank_text, 0);
    g_string_replace(text, "%o", offset_text, 0);
    return g_string_free(text, false);
}

static void add_multi_program(GPtrArray *words, const struct task *task)
{
    const TaskSetup *setup = task->step->task_setup;
    uint32_t rank = task->rank - task->step->first_rank;
    uint32_t offset = 0;
    for (size_t i = 0; i < setup->n_programs && words->len == 0; i++)
        if (program_applies(setup->programs[i], rank, &offset))
            for (size_t j = 0; j < setup->programs[i]->n_arguments; j++)
                g_ptr_array_add(words, fill_in(setup->programs[i]->arguments[j], rank, offset));
}

static GPtrArray *command_line(const struct task *task)
{
    const struct step *step = task->step;
    const TaskSetup *setup = step->task_setup;
    GPtrArray *words = g_ptr_array_new_null_terminated(0, g_free, true);
    if (step_is_batch(step))
        g_ptr_array_add(words, spool_file_path(step->spool, SPOOL_SCRIPT, step->name));
    add_multi_program(words, task);
    if (setup->n_programs > 0 && words->len == 0)
        return words;
    for (size_t i = 0; i < setup->n_arguments; i++)
        g_ptr_array_add(words, g_strdup(setup->arguments[i]));
    for (size_t i = 0; setup->n_arguments + setup->n_programs == 0 && i < step->payload->n_arguments; i++)
        g_ptr_array_add(words, g_strdup(step->payload->arguments[i]));
    return words;
}

/* srun finds a program in the working directory too, after PATH. */
static bool exec_program(const struct task *task, char **words, char **environment, GError **err)
{
    spawn_exec((const char **)words, (const char **)environment, err);
    if ((*err)->code == ENOENT && !strchr(words[0], '/'))
        execv(words[0], words);
    const char *script = (const char *)task->step->payload->script.data;
    if (step_is_batch(task->step) && script && access(words[0], X_OK) == 0) {
        g_autofree char *start = g_strndup(script, MIN(task->step->payload->script.len, NAME_MAX));
        g_free((*err)->message);
        (*err)->message = g_strdup_printf("cannot run the script with \"%s\": %s", g_strdelimit(start, "\n", '\0'),
                                          strerror((*err)->code));
    }
    return false;
}

bool task_exec(void *context, GError **err)
{
    const struct task *task = context;
    g_autoptr(variables) environment = variables_new();
    g_autoptr(GPtrArray) words = command_line(task);
    if (words->len == 0)
        return error_set(err, ERR__BAD_INPUT, "No executable program specified for this task");
    if (!enter_work_dir(task, err) || !bind_cpus(task, err) ||
        !task_scripts_add_login_environment(task->step, environment, err))
        return false;
    task_variables_add(environment, task);
    services_add_variables(task, environment);
    if (!task_scripts_run_prologs(task, environment, err))
        return false;
    g_autofree char **list = variables_list(environment);
    apply_limits(task->step->payload);
    return exec_program(task, (char **)words->pdata, list, err);
}
