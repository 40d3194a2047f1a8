#include "cluster/run/fault.h"

#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/run/health.h"
#include "cluster/run/loss.h"
#include "cluster/run/lost_run.h"
#include "cluster/run/noded_session.h"
#include "cluster/run/outcome.h"
#include "cluster/run/run.h"
#include "cluster/run/unknown_user.h"

static bool is_cancelled_there(const struct job *job, const char *node)
{
    for (size_t i = 1; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; placement->final_view && j < placement->n_shares; j++)
            if (g_str_equal(placement->shares[j]->node, node))
                return true;
    }
    return false;
}

static bool survives_without(const struct job *job, const char *node)
{
    return (job_spec(job)->no_kill && !g_str_equal(node, job->components[0].placement->shares[0]->node)) ||
           is_cancelled_there(job, node);
}

void fault_fail_job(struct core *core, struct job *job)
{
    if (!job_is_ending(job))
        (job_may_requeue(core, job) ? run_requeue : run_end)(core, job, JOB_STATE__NODE_FAIL);
}

static void note_unknown_user(struct core *core, struct job *job, struct node *node, const char *error)
{
    RunStatus *run = &job->run->status;
    const struct partition *partition = machine_partition(core->machine, job->components[0].placement->partition);
    if (job_is_ending(job) && run->outcome != JOB_STATE__NODE_FAIL)
        return;
    run->launch_error = arena_strdup(job->run->pool, error);
    if (unknown_user_blames_node(core, node, job->status.uid, partition ? bitmap_count(partition->nodes) : 0)) {
        fault_fail_job(core, job);
        return;
    }
    run->exit_code = EXIT_FAILURE;
    run->outcome = JOB_STATE__FAILED; /* another of its nodes may just have had it requeued */
    run->requeue = false;
    run_end(core, job, JOB_STATE__FAILED);
}

static void note_failure(struct core *core, struct job *job, const struct node_step *node_step,
                         const char *drain_reason)
{
    if (drain_reason && node_step->node)
        health_set_drain(core, node_step->node, drain_reason, NULL);
    if (node_step_is_dismissed(node_step))
        return;
    if (drain_reason || !survives_without(job, node_step->share->node))
        fault_fail_job(core, job);
    else if (step_id(node_step->step) == SPECIAL_STEP__EXTERN) /* no step can start there without it */
        loss_suffer(core, job, node_step->share->node);
}

void fault_note(struct core *core, const struct node_step *node_step, const StepResult *result)
{
    struct job *job = node_step->step->job;
    if (result->lost || result->drain_reason)
        note_failure(core, job, node_step, result->drain_reason);
    else if (result->unknown_user && node_step->node)
        note_unknown_user(core, job, node_step->node, result->launch_error);
    else if (!result->launch_error && !result->never_launched)
        unknown_user_note_known(core, job->status.uid, node_step->step->record->start_ms / 1000);
}

/* The node step is charged up to the last time that its node was heard. */
static void give_up(struct core *core, struct node_step *node_step)
{
    StepResult lost = STEP_RESULT__INIT;
    PB_SET(&lost, lost, true);
    if (node_step->node)
        PB_SET(&lost, elapsed_ms, MAX(0, node_step->node->heard_ms - node_step->step->record->start_ms));
    outcome_note_silence(node_step);
    step_take_result(core, node_step, &lost);
}

/* When any of the job's nodes was last known to be running it. */
static int64_t last_word_ms(const struct core *core, const struct job *job, const struct node *lost)
{
    int64_t last_ms = job->run->status.start_ms;
    for (size_t i = 0; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; j < placement->n_shares; j++) {
            const struct node *node = machine_node(core->machine, placement->shares[j]->node);
            if (node && node != lost && noded_is_responding(node->noded))
                return core->now_ms;
            last_ms = MAX(last_ms, node ? node->heard_ms : 0);
        }
    }
    return last_ms;
}

/* A batch job ends when its script does. One that has no script to say so ends at the last word of its nodes. */
static void fail_with_node(struct core *core, struct job *job, const struct node *node)
{
    int64_t last_ms = job_is_batch(job) ? core->now_ms : last_word_ms(core, job, node);
    if (last_ms < core->now_ms && !job->status.end_time)
        job->status.end_time = last_ms / 1000;
    fault_fail_job(core, job);
}

void fault_lose_node(struct core *core, struct node *node)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_copy(node->jobs, NULL, NULL);
    EACH_ITEM (struct job, job, jobs) {
        if (!job_is_active(job) || job_is_claimant(job))
            continue;
        if (survives_without(job, node->conf->name))
            loss_suffer(core, job, node->conf->name);
        else
            fail_with_node(core, job, node);
    }
    while (node->node_steps->len) {
        lost_run_await(core, node->node_steps->pdata[0]);
        give_up(core, node->node_steps->pdata[0]);
    }
}

void fault_drop_doubtful_node_steps(struct core *core, struct node *node, GHashTable *held)
{
    for (unsigned i = 0; i < node->node_steps->len;) {
        struct node_step *node_step = node->node_steps->pdata[i++];
        if (node_step->step->record->start_ms >= core->record.restored_ms || g_hash_table_contains(held, node_step))
            continue;
        if (!job_is_ending(node_step->step->job))
            run_end(core, node_step->step->job, JOB_STATE__NODE_FAIL);
        give_up(core, node_step);
        i = 0;
    }
}

static bool holds_vanished_node(const struct core *core, const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++)
        for (size_t j = 0; j < job->components[i].placement->n_shares; j++)
            if (!machine_node(core->machine, job->components[i].placement->shares[j]->node))
                return true;
    return false;
}

static struct node_step *find_orphan(const struct job *job)
{
    if (job->run)
        EACH_ITEM (const struct step, step, job->run->steps)
            for (struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count;
                 node_step++)
                if (!node_step->node && !node_step_is_done(node_step))
                    return node_step;
    return NULL;
}

void fault_drop_vanished_nodes(struct core *core)
{
    g_autoptr(GList) jobs = g_hash_table_get_keys(core->jobs->active);
    for (const GList *link = jobs; link; link = link->next) {
        struct job *job = link->data;
        if (holds_vanished_node(core, job))
            fault_fail_job(core, job);
        for (struct node_step *orphan; (orphan = find_orphan(job));)
            give_up(core, orphan);
    }
}
