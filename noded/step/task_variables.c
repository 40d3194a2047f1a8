#include "noded/step/task_variables.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/job/environment.h"
#include "common/job/gpu_bind.h"
#include "common/process/spawn.h"
#include "noded/step/folders.h"

void task_variables_add_user(variables *set, const struct identity *user)
{
    variables_set(set, "HOME", user->home);
    variables_set(set, "USER", user->name);
    variables_set(set, "LOGNAME", user->name);
    variables_set(set, "SHELL", user->shell);
    variables_set(set, "PATH", STANDARD_PATH);
}

void task_variables_add_commands(variables *set, const struct step *step)
{
    if (!step->machine->conf->emulate_nodes)
        return;
    g_autofree char *path = g_strjoin(":", spawn_own_folder(), variables_get(set, "PATH"), NULL);
    variables_set(set, "PATH", path);
}

/* Without --gpu-bind, --gpus-per-task gives each task its own part, and --ntasks-per-gpu one to each few. */
static struct gpu_bind choose_binding(const struct step *step, size_t gpu_count)
{
    struct gpu_bind bind = {.tasks_per_gpu = 1};
    if (!step->view || !step->view->spec)
        return bind;
    const StepSpec *spec = step->view->spec;
    const JobSpec *job = step->job->spec;
    const char *text = step->task_setup->gpu_bind ? step->task_setup->gpu_bind : job->gpu_bind;
    const char *per_task = spec->gres_per_task ? spec->gres_per_task : job->gres_per_task;
    uint32_t tasks_per_gpu = spec->tasks_per_gpu ? spec->tasks_per_gpu : job->tasks_per_gpu;
    if (text && !gpu_bind_parse(text, &bind, NULL))
        gpu_bind_clear(&bind);
    else if (!text && per_task && strstr(per_task, "gpu"))
        bind.gpus_per_task = gpu_count / step->task_count;
    else if (!text && tasks_per_gpu)
        bind = (struct gpu_bind){.gpus_per_task = 1, .tasks_per_gpu = tasks_per_gpu};
    return bind;
}

/* Where the other devices are withheld, the driver counts the visible ones from 0. */
static void narrow_gpus(variables *set, const struct step *step, const struct task *task)
{
    static const char *const names[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
    g_autofree char *held = devices_held_places(step->machine->devices, step->node, step->share, "gpu");
    bool renumbered = held && cgroups_enforce(step->machine->cgroups, CGROUP_DEVICES);
    if (!held && !(held = environment_gpu_list(step->share)))
        return;
    g_auto(GStrv) indexes = g_strsplit(held, ",", -1);
    size_t count = g_strv_length(indexes);
    g_auto(gpu_binding) bind = choose_binding(step, count);
    g_autoptr(GString) visible = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *place = g_strdup_printf("%zu", i);
        if (!task || gpu_bind_shows(&bind, task->local_id, i, count))
            g_string_append_printf(visible, "%s%s", visible->len > 0 ? "," : "", renumbered ? place : indexes[i]);
    }
    if (task && (bind.verbose || visible->len == 0))
        dprintf(STDERR_FILENO, "gpu-bind: task %u has GPUs [%s] of the step's %zu on %s\n", task->rank, visible->str,
                count, step->key->node);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        variables_set(set, names[i], visible->str);
    variables_set(set, step->view ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS", held);
}

static void add_node(variables *set, const struct step *step, const struct task *task)
{
    environment_add_node(set, step->share);
    narrow_gpus(set, step, task);
    variables_set(set, "SLURM_CONF", step->machine->conf->path);
    folders_add_variables(set, step);
}

void task_variables_add_job(variables *set, const struct step *step)
{
    environment_add_placement(set, step->job);
    add_node(set, step, NULL);
}

static void add_step(variables *set, const struct step *step)
{
    static const char *const preserved[] = {"SLURM_NNODES", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_TASKS_PER_NODE"};
    const char *earlier[G_N_ELEMENTS(preserved)];
    for (size_t i = 0; i < G_N_ELEMENTS(preserved); i++)
        earlier[i] = arena_strdup(step->pool, variables_get(set, preserved[i]));
    environment_add_placement(set, step->job);
    environment_add_step(set, step->launch->steps, step->launch->n_steps, step->view);
    for (size_t i = 0; step->task_setup->preserve_environment && i < G_N_ELEMENTS(preserved); i++)
        variables_set(set, preserved[i], earlier[i]);
    if (step->stream->endpoint->n_hosts > 0) {
        variables_set(set, "SLURM_LAUNCH_NODE_IPADDR", step->stream->endpoint->hosts[0]);
        variables_set(set, "SLURM_SRUN_COMM_HOST", step->stream->endpoint->hosts[0]);
        variables_set_number(set, "SLURM_SRUN_COMM_PORT", step->stream->endpoint->port);
    }
}

static void add_batch(variables *set, const struct step *step)
{
    environment_add_job(set, step->launch->components, step->launch->n_components);
    variables_set(set, "ENVIRONMENT", "BATCH");
    variables_set(set, "HOSTNAME", step->key->node);
}

static void add_task(variables *set, const struct task *task)
{
    const struct step *step = task->step;
    g_autoptr(GString) ranks = g_string_new(NULL);
    for (size_t i = 0; i < step->task_count; i++)
        g_string_append_printf(ranks, "%s%u", i > 0 ? "," : "", step->tasks[i].rank);
    variables_set(set, "SLURM_GTIDS", ranks->str);
    variables_set_number(set, "SLURM_PROCID", task->rank);
    variables_set_number(set, "SLURM_LOCALID", task->local_id);
    variables_set_number(set, "SLURM_NODEID", step->node_index);
    variables_set_number(set, "SLURM_TASK_PID", getpid());
}

/* The submitter's TMPDIR may be a folder that only the login node has. */
static void check_temporary_folder(variables *set)
{
    const char *folder = variables_get(set, "TMPDIR");
    if (!folder || (g_mkdir_with_parents(folder, 0700) < 0 || access(folder, W_OK | X_OK) < 0))
        variables_set(set, "TMPDIR", "/tmp");
}

void task_variables_add(variables *set, const struct task *task)
{
    const struct step *step = task->step;
    variables_add_block(set, step->payload->environment.data, step->payload->environment.len);
    if (!step->view || !step->job->is_batch)
        variables_add_block(set, step->job->spec->site_variables.data, step->job->spec->site_variables.len);
    if (step->view)
        add_step(set, step);
    else
        add_batch(set, step);
    add_node(set, step, task);
    add_task(set, task);
    check_temporary_folder(set);
}
