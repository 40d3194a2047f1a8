#include "noded/step/step.h"

#include <string.h>
#include <sys/stat.h>

#include "common/job/pattern.h"

/* count if the node has no share among them. */
static size_t share_index(NodeShare *const *shares, size_t count, const char *node)
{
    size_t index = 0;
    while (index < count && strcmp(shares[index]->node, node) != 0)
        index++;
    return index;
}

static bool find_job(struct step *step, GError **err)
{
    const Launch *launch = step->launch;
    for (size_t i = 0; i < launch->n_components; i++) {
        const JobView *job = launch->components[i];
        size_t index = share_index(job->shares, job->n_shares, step->key->node);
        if (job->component == step->key->component && job->spec && index < job->n_shares) {
            step->job = job;
            step->share = step->job_share = job->shares[index];
            step->node_index = index;
            return true;
        }
    }
    return error_set(err, ERR__INTERNAL, "the job has no share of node %s", step->key->node);
}

static bool find_view(struct step *step, GError **err)
{
    size_t earlier_nodes = 0;
    for (size_t i = 0; i < step->launch->n_steps; i++) {
        const StepView *view = step->launch->steps[i];
        size_t index = share_index(view->shares, view->n_shares, step->key->node);
        if (view->component == step->key->component && index < view->n_shares) {
            step->view = view;
            step->share = view->shares[index];
            step->node_index = earlier_nodes + index;
            step->first_rank = step->total_tasks;
            if (step->stream->n_components > 0)
                step->task_setup = step->stream->components[MIN(i, step->stream->n_components - 1)];
        }
        earlier_nodes += view->n_shares;
        for (size_t j = 0; j < view->n_shares; j++)
            step->total_tasks += view->shares[j]->n_ranks;
    }
    return step->view || error_set(err, ERR__INTERNAL, "the step has no share of node %s", step->key->node);
}

static void make_tasks(struct step *step)
{
    step->task_count = step->view ? step->share->n_ranks : step_is_batch(step);
    step->tasks = ARENA_NEW(step->pool, struct task, step->task_count);
    for (size_t i = 0; i < step->task_count; i++)
        step->tasks[i] = (struct task){.step = step,
                                       .local_id = i,
                                       .rank = step->view ? step->share->ranks[i] : 0,
                                       .descriptors = {-1, -1, -1},
                                       .descriptor_count = STANDARD_STREAMS};
}

bool step_describe(struct step *step, GError **err)
{
    const Launch *launch = step->launch;
    bool from_srun = step->key->step < SPECIAL_STEP__BATCH;
    step->task_setup = PB_NEW(step->pool, task_setup);
    if (!(step->node = conf_find_node(step->machine->conf, step->key->node)))
        return error_set(err, ERR__INVALID_NODE, "%s has no node %s", step->machine->conf->path, step->key->node);
    if (!find_job(step, err) ||
        !(step->payload = pb_unpack_lenient(step->pool, &payload__descriptor, launch->payload, err)))
        return false;
    if ((from_srun || launch->stream.len > 0) &&
        !(step->stream = pb_unpack_lenient(step->pool, &stream_setup__descriptor, launch->stream, err)))
        return false;
    if (from_srun && !find_view(step, err))
        return false;
    make_tasks(step);
    return true;
}

bool step_is_batch(const struct step *step)
{
    return step->key->step == SPECIAL_STEP__BATCH;
}

bool step_is_extern(const struct step *step)
{
    return step->key->step == SPECIAL_STEP__EXTERN;
}

void step_end(struct step *step, JobState as)
{
    if (step->ending)
        return;
    step->ending = true;
    step->end_as = as;
    step->ending_since = uv_now(step->loop);
}

uint64_t step_kill_wait_ms(const struct step *step)
{
    return step->machine->conf->kill_wait * UINT64_C(1000);
}

uint64_t step_kill_time(const struct step *step, uint64_t overtime_ms)
{
    return step->ending ? step->ending_since + step_kill_wait_ms(step) + overtime_ms : UINT64_MAX;
}

bool step_must_end(const struct step *step)
{
    return step->ending || step->is_shutting_down;
}

bool step_blame_node(struct step *step, const char *reason)
{
    if (!step->result->drain_reason)
        step->result->drain_reason = arena_strdup(step->pool, reason);
    return false;
}

void step_adopt_umask(const struct step *step)
{
    umask(PB_GET(step->payload, umask, S_IWGRP | S_IWOTH));
}

const char *step_work_dir(const struct step *step)
{
    const char *folder = step->task_setup->work_dir ? step->task_setup->work_dir : step->job->spec->work_dir;
    return folder ? folder : step->user->home;
}

const char *step_path(const struct step *step, const char *pattern, uint32_t rank)
{
    struct pattern_subject subject = {step->job, step->key->step, step->key->node, step->node_index, rank};
    return arena_adopt(step->pool, pattern_path(pattern, step_work_dir(step), &subject));
}

int task_give_descriptor(struct task *task, int file)
{
    g_assert(task->descriptor_count < SPAWN_MAX_DESCRIPTORS);
    task->descriptors[task->descriptor_count] = file;
    return (int)task->descriptor_count++;
}
