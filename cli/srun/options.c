#include "cli/srun/options.h"

#include <string.h>

#include "cli/command/command.h"
#include "cli/run/job_allocation.h"
#include "cli/submit/components.h"
#include "cli/submit/job_values.h"
#include "common/job/cpu_bind.h"
#include "common/text/list.h"

#define NOT_GIVEN UINT32_MAX

static bool set_cpu_bind(const struct option_use *use, GError **err)
{
    struct cpu_bind bind;
    if (!cpu_bind_parse(use->value, &bind, err))
        return false;
    cpu_bind_clear(&bind);
    return option_text(use, err);
}

static bool set_mpi(const struct option_use *use, GError **err)
{
    if (!list_contains("list," SRUN_MPI_TYPES, use->value) && !g_str_has_prefix(use->value, "pmix_v"))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is none of " SRUN_MPI_TYPES, use->value);
    return option_text(use, err);
}

/* In 2006 srun also did the work of three other commands, and tutorials from then are still about. */
static bool refuse_old_mode(const struct option_use *use, GError **err)
{
    return error_set(err, ERR__UNSUPPORTED,
                     "srun no longer has --%s: use sbatch to submit a script, salloc for an allocation, or sattach to "
                     "join a step",
                     use->row->name);
}

static bool set_begin(const struct option_use *use, GError **err)
{
    return job_set_moment(use, err) ||
           error_prefix(err, "-b is --begin, and no longer --batch: use sbatch to submit a script, or salloc for an "
                             "allocation");
}

#define FIELD(member) offsetof(struct srun_options, member)

static const struct option_row srun_rows[] = {
    {"jobid", 0, "JOB", option_text, FIELD(job_id), "run a step in this job"},
    {"het-group|pack-group", 0, "LIST", option_text, FIELD(het_groups), "run in these components of the job"},
    {"exact", 0, NULL, option_flag, FIELD(exact), "take only the CPUs that the tasks need", "_EXACT"},
    {"overlap", 0, NULL, option_flag, FIELD(overlap), "share resources with the job's other steps", "_OVERLAP"},
    {"interactive", 0, NULL, option_flag, FIELD(interactive),
     "be the job's shell: one task on its first node, which keeps no step waiting"},
    {"relative", 'r', "N", option_text, FIELD(first_node), "start at the job's Nth node, from 0"},
    {"immediate", 'I', "[SECONDS]", job_allocation_set_immediate, FIELD(wait_seconds), "give up rather than wait",
     "_IMMEDIATE"},
    {"begin", 'b', "WHEN", set_begin, FIELD(job.spec.begin_time), "start no sooner"},
    {"test-only", 0, NULL, option_flag, FIELD(test_only), "say when it would start, and run nothing"},
    {"label", 'l', NULL, option_flag, FIELD(label), "put the task's rank before each line", "_LABELIO"},
    {"unbuffered", 'u', NULL, option_flag, FIELD(unbuffered), "pass on parts of lines at once", "_UNBUFFEREDIO"},
    {"pty", 0, NULL, option_flag, FIELD(pty), "give task 0 a terminal"},
    {"x11", 0, "[all]", option_choice, FIELD(x11), "let the tasks reach your X11 display", "_X11"},
    {"multi-prog", 0, NULL, option_flag, FIELD(multi_prog), "the program is a file of RANKS PROGRAM lines"},
    {"mpi", 0, "TYPE", set_mpi, FIELD(mpi), "none turns off PMI-1 and PMIx, which tasks are offered", "_MPI_TYPE"},
    {"cpu-bind|cpu_bind", 0, "TYPE", set_cpu_bind, FIELD(cpu_bind), "none, threads, cores, sockets, map_cpu:LIST, ...",
     "_CPU_BIND"},
    {"kill-on-bad-exit", 'K', "[0|1]", option_choice, FIELD(kill_on_bad_exit), "kill all tasks if one fails",
     "_KILL_BAD_EXIT"},
    {"wait", 'W', "SECONDS", option_number, FIELD(seconds_after_first_exit), "kill all tasks this long after one ends",
     "_WAIT"},
    {"disable-status", 'X', NULL, option_flag, FIELD(disable_status), "pass Ctrl-C on to the tasks", "_DISABLE_STATUS"},
    {"quit-on-interrupt", 0, NULL, option_flag, FIELD(quit_on_interrupt), "end the step at the first Ctrl-C"},
    {"preserve-env", 'E', NULL, option_flag, FIELD(preserve_environment), "keep SLURM_NNODES and SLURM_NTASKS"},
    {"prolog", 0, "PROGRAM", option_text, FIELD(prolog), "run here before the step", "_PROLOG"},
    {"epilog", 0, "PROGRAM", option_text, FIELD(epilog), "run here after the step", "_EPILOG"},
    {"task-prolog", 0, "PROGRAM", option_text, FIELD(task_prolog), "run before each task", "_TASK_PROLOG"},
    {"task-epilog", 0, "PROGRAM", option_text, FIELD(task_epilog), "run after each task", "_TASK_EPILOG"},
    {"batch", 0, NULL, refuse_old_mode},
    {"allocate", 0, NULL, refuse_old_mode},
    {"attach", 0, "[STEP]", refuse_old_mode},
    {NULL},
};

const struct option_syntax srun_syntax = {
    .operands = "PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...",
    .summary = "Run a program's tasks, as a step of the job that srun is in, or in a job of their own.",
    .tables = {{job_resource_options}, {srun_rows}, {job_general_options}, {job_process_options}},
    .lacking = JOB_OPTIONS_LACKING ",accel-bind,bcast,bcast-exclude,compress,no-allocate/Z,resv-ports,send-libs,"
                                   "slurmd-debug,threads/T",
    .variable_prefix = "SLURM",
    .options_first = true,
};

/* A job sets these to describe itself. Its steps follow the job anyway, and must not each claim all of it. */
static void drop_job_variables(struct option_line *environment)
{
    static const char set_by_job[] =
        "SLURM_JOB_NAME,SLURM_MEM_PER_NODE,SLURM_MEM_PER_CPU,SLURM_MEM_PER_GPU,SLURM_GPUS,"
        "SLURM_GPUS_PER_NODE,SLURM_GPUS_PER_TASK,SLURM_CPUS_PER_GPU,SLURM_THREADS_PER_CORE,"
        "SLURM_DISTRIBUTION,SLURM_OVERCOMMIT,SLURM_CLUSTERS";
    size_t kept = 0;
    for (size_t i = 0; i < environment->count; i++)
        if (!list_contains(set_by_job, environment->given[i].variable))
            environment->given[kept++] = environment->given[i];
    environment->count = kept;
}

static bool set_from_variable(JobSpec *spec, const char *option, const char *variable, arena *pool, GError **err)
{
    const char *value = g_getenv(variable);
    return !value || !*value || job_option_set(spec, option, value, pool, err) || error_prefix(err, "%s", variable);
}

static void shape_as_shell(struct srun_options *options)
{
    PB_SET(&options->job.spec, tasks, 1);
    PB_SET(&options->job.spec, min_nodes, 1);
    PB_SET(&options->job.spec, max_nodes, 1);
    options->overlap = true;
}

/* SLURM_NTASKS counts the tasks of a whole plain job, so it is no guide to a step in part of one, or in another. */
static bool read_count_variables(struct srun_options *options, arena *pool, GError **err)
{
    JobSpec *spec = &options->job.spec;
    if (options->interactive)
        shape_as_shell(options);
    if (!spec->has_cpus_per_task && !set_from_variable(spec, "cpus-per-task", "SRUN_CPUS_PER_TASK", pool, err))
        return false;
    bool shaped = spec->has_tasks || spec->has_min_nodes || spec->has_tasks_per_node || spec->required_nodes ||
                  spec->excluded_nodes || options->first_node;
    if (shaped || options->job_id || options->pty || g_getenv("SLURM_HET_SIZE"))
        return true;
    return set_from_variable(spec, "ntasks", "SLURM_NTASKS", pool, err);
}

/* "srun -n1 : -n2 program" runs the program in both components. */
static bool share_commands(struct srun_line *line, GError **err)
{
    for (size_t i = line->count - 1; i > 0; i--)
        if (!line->components[i - 1].command[0])
            line->components[i - 1].command = line->components[i].command;
    for (size_t i = 1; i < line->count; i++)
        if (!line->components[i].command[0])
            line->components[i].command = line->components[i - 1].command;
    return line->whole->command[0] || line->whole->test_only || g_strcmp0(line->whole->mpi, "list") == 0 ||
           error_set(err, ERR__BAD_INPUT, "No command given to execute");
}

bool srun_options_read(char **arguments, struct srun_line *line, arena *pool, GError **err)
{
    struct components *components = components_scan(&srun_syntax, arguments, COMMAND_IN_EACH, pool, err);
    if (!components)
        return false;
    line->count = components->count;
    line->components = ARENA_NEW(pool, struct srun_options, line->count);
    line->whole = &line->components[line->count - 1];
    for (size_t i = 0; i < line->count; i++) {
        struct srun_options *options = &line->components[i];
        *options = (struct srun_options){.command = components->items[i].command,
                                         .wait_seconds = WAIT_FOREVER,
                                         .seconds_after_first_exit = NOT_GIVEN};
        if (g_getenv("SLURM_JOB_ID"))
            drop_job_variables(components->items[i].sources[FROM_ENVIRONMENT]);
        if (!components_apply(components, i, &options->job, pool, err) || !read_count_variables(options, pool, err) ||
            !job_options_finish(&options->job, arguments, pool, err))
            return false;
    }
    if (line->whole->job.verbose)
        components_show(components);
    return share_commands(line, err);
}

static const char *default_binding(const struct launch_conf *site)
{
    for (const struct setting_word *word = launch_binding_words; site->task_plugins && word->text; word++)
        if (list_contains_any_case(site->task_parameters, word->text))
            return word->text;
    return NULL;
}

void srun_options_complete(struct srun_line *line, const struct launch_conf *site)
{
    line->site = site;
    for (struct srun_options *options = line->components; options < line->components + line->count; options++) {
        if (site->append && !options->job.spec.has_append)
            PB_SET(&options->job.spec, append, true);
        if (options->seconds_after_first_exit == NOT_GIVEN)
            options->seconds_after_first_exit = site->wait_time;
        if (!options->prolog)
            options->prolog = site->srun_prolog;
        if (!options->epilog)
            options->epilog = site->srun_epilog;
        if (!options->cpu_bind && !options->interactive)
            options->cpu_bind = default_binding(site);
    }
}
