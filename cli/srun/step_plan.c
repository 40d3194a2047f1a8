#include "cli/srun/step_plan.h"

#include "cli/relay/terminal.h"
#include "cli/relay/x11.h"
#include "cli/srun/multi_prog.h"
#include "cli/srun/redirect.h"
#include "cli/submit/payload.h"
#include "common/base/limits.h"
#include "common/text/indexset.h"
#include "common/text/number.h"

#define COPY_FIELD(to, from, field) ((to)->has_##field = (from)->has_##field, (to)->field = (from)->field)

static bool claim_part_of_job(StepSpec *step, const struct srun_options *options, GError **err)
{
    const JobSpec *spec = &options->job.spec;
    COPY_FIELD(step, spec, min_nodes);
    COPY_FIELD(step, spec, max_nodes);
    COPY_FIELD(step, spec, tasks);
    COPY_FIELD(step, spec, tasks_per_node);
    COPY_FIELD(step, spec, mem_per_node);
    COPY_FIELD(step, spec, mem_per_cpu);
    COPY_FIELD(step, spec, mem_per_gpu);
    COPY_FIELD(step, spec, cpus_per_gpu);
    COPY_FIELD(step, spec, tasks_per_gpu);
    COPY_FIELD(step, spec, time_limit);
    step->features = spec->features;
    step->required_nodes = spec->required_nodes;
    step->excluded_nodes = spec->excluded_nodes;
    step->gres_per_node = spec->gres_per_node;
    step->gres_per_step = spec->gres_per_job;
    step->gres_per_task = spec->gres_per_task;
    PB_SET(step, exact,
           options->exact || spec->has_cpus_per_task || spec->has_cpus_per_gpu ||
               (spec->has_sharing && spec->sharing == SHARING__EXCLUSIVE));
    step->has_first_node = options->first_node != NULL;
    return !options->first_node || number_parse_u32(options->first_node, 0, INT32_MAX, &step->first_node, err) ||
           error_prefix(err, "Invalid --relative specification");
}

static StepSpec *describe_step(const struct srun_options *options, bool own_job, arena *pool, GError **err)
{
    const JobSpec *spec = &options->job.spec;
    if (own_job && options->first_node) {
        error_set(err, ERR__BAD_INPUT,
                  "--relative counts the nodes of a job that exists: run srun in one, or give --jobid");
        return NULL;
    }
    StepSpec *step = PB_NEW(pool, step_spec);
    step->name = spec->name ? spec->name : arena_adopt(pool, g_path_get_basename(options->command[0]));
    step->submit_line = spec->submit_line;
    step->distribution = spec->distribution;
    COPY_FIELD(step, spec, cpus_per_task);
    COPY_FIELD(step, spec, overcommit);
    COPY_FIELD(step, spec, no_kill);
    /* An interactive shell is there to start other steps, so it must not keep them waiting. */
    PB_SET(step, overlap, options->overlap || options->pty);
    if (own_job && spec->distribution && g_str_has_prefix(spec->distribution, "arbitrary"))
        step->required_nodes = spec->required_nodes;
    return own_job || claim_part_of_job(step, options, err) ? step : NULL;
}

static TaskSetup *describe_tasks(const struct srun_options *options, arena *pool, GError **err)
{
    TaskSetup *setup = PB_NEW(pool, task_setup);
    if (options->multi_prog && !multi_prog_read(options->command[0], setup, pool, err))
        return NULL;
    for (char **word = options->command + options->multi_prog; *word; word++)
        PB_ADD(pool, setup, arguments, *word);
    redirect_route(options, setup, pool);
    setup->work_dir = options->job.spec.work_dir;
    COPY_FIELD(setup, &options->job.spec, work_dir_given);
    setup->cpu_bind = options->cpu_bind;
    setup->gpu_bind = options->job.spec.gpu_bind;
    setup->task_prolog = options->task_prolog;
    setup->task_epilog = options->task_epilog;
    COPY_FIELD(setup, &options->job.spec, threads_per_core);
    COPY_FIELD(setup, &options->job.spec, tasks_per_core);
    COPY_FIELD(setup, &options->job.spec, tasks_per_socket);
    PB_SET(setup, label, options->label);
    PB_SET(setup, unbuffered, options->unbuffered || options->pty);
    PB_SET(setup, preserve_environment, options->preserve_environment);
    if (options->pty) {
        WindowSize size = terminal_size();
        setup->terminal = arena_copy(pool, &size, sizeof size);
    }
    return setup;
}

static void add_component(struct step_plan *plan, StepSpec *step, TaskSetup *setup, const struct srun_options *options,
                          arena *pool)
{
    size_t count = plan->request->n_components;
    plan->setups = arena_grow(pool, plan->setups, count, sizeof(TaskSetup *));
    plan->setups[count] = setup;
    plan->options = arena_grow(pool, plan->options, count, sizeof(struct srun_options *));
    plan->options[count] = options;
    PB_ADD(pool, plan->request, components, arena_copy(pool, step, sizeof *step));
}

static bool add_components(struct step_plan *plan, const struct srun_line *line, size_t index, bool own_job,
                           arena *pool, GError **err)
{
    const struct srun_options *options = &line->components[index];
    StepSpec *step = describe_step(options, own_job, pool, err);
    TaskSetup *setup = step ? describe_tasks(options, pool, err) : NULL;
    if (!setup)
        return false;
    if (!options->het_groups) {
        if (line->count > 1)
            PB_SET(step, component, (uint32_t)index);
        add_component(plan, step, setup, options, pool);
        return true;
    }

    g_autoptr(bitmap) groups = indexset_parse(options->het_groups, MAX_JOB_COMPONENTS, err);
    if (!groups)
        return error_prefix(err, "Invalid --het-group specification");
    EACH_BIT (group, groups) {
        PB_SET(step, component, (uint32_t)group);
        add_component(plan, step, setup, options, pool);
    }
    return true;
}

bool step_plan_make(struct step_plan *plan, const struct srun_line *line, bool own_job, arena *pool, GError **err)
{
    *plan = (struct step_plan){PB_NEW(pool, step_request)};
    for (size_t i = 0; i < line->count; i++)
        if (!add_components(plan, line, i, own_job, pool, err))
            return false;
    if (line->whole->x11 && !x11_read_cookie(&plan->x11_cookie, pool, err))
        return false;

    Payload *payload = payload_new(&line->whole->job, pool, err);
    if (!payload)
        return false;
    payload_withhold_limits(payload, &line->whole->job, line->site);
    PB_SET(plan->request, payload, pb_pack_in(pool, payload));
    return true;
}
