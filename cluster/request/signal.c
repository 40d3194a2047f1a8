/* scancel: cancels or signals jobs and steps. */
#include <signal.h>

#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/request/handlers.h"
#include "cluster/request/targets.h"
#include "cluster/run/outcome.h"
#include "cluster/run/resize.h"
#include "cluster/run/run.h"
#include "cluster/run/step.h"
#include "common/job/state.h"

static bool ends_it(const JobSignal *order)
{
    return !order->has_signal || (order->signal == SIGKILL && !order->batch_only);
}

static size_t component_meant(const struct target *target)
{
    return target->whole ? EVERY_COMPONENT : target->component;
}

static void cancel_step(struct core *core, const Caller *caller, struct step *step)
{
    for (size_t i = 0; i < step->record->n_views && !step->record->has_end_as; i++)
        PB_SET(step->record->views[i], cancelled_by, caller->uid);
    step_end(core, step, JOB_STATE__CANCELLED);
}

static bool signal_step(struct core *core, struct request *request, const struct target *target, GError **err)
{
    const JobSignal *order = request->body;
    struct step *step = step_find(target->job, target->ref->step);
    if (!step || step_id(step) == SPECIAL_STEP__EXTERN)
        return error_set(err, ERR__INVALID_JOB, "job %u is running no such step", job_id(target->job));
    if (ends_it(order))
        cancel_step(core, request->caller, step);
    else
        step_signal(core, step, component_meant(target), order->signal,
                    order->full ? KILL__TARGET__EVERYTHING : KILL__TARGET__TASKS);
    return true;
}

static bool cancel_job(struct core *core, const Caller *caller, const struct target *target, GError **err)
{
    struct job *job = target->job;
    if (!target->whole && job_is_pending(job))
        return error_set(err, ERR__UNSUPPORTED, "the components of job %u start together: cancel the whole job",
                         job_id(job));
    /* The first component has the script, and the job ends with that. */
    if (!target->whole && target->component > 0) {
        resize_cancel_component(core, job, target->component, caller->uid);
        return true;
    }
    if (!job_is_ending(job) || job->run->status.requeue)
        PB_SET(&job->status, cancelled_by, caller->uid);
    run_end(core, job, JOB_STATE__CANCELLED);
    return true;
}

/* Whether there is no more to do: the job had finished, and was only kept for what is now called off. */
static bool hurry(struct core *core, struct job *job)
{
    bool was_kept = job_is_kept(core, job);
    parts_tell_job(core, job, JOB_HURRIED);
    return was_kept && job_is_finished(job);
}

static bool signal_target(struct core *core, struct request *request, const struct target *target, GError **err)
{
    const JobSignal *order = request->body;
    struct job *job = target->job;
    size_t component = target->whole ? 0 : target->component;
    bool names_step = target->ref && target->ref->has_step;
    if (order->hurry && ends_it(order) && target->whole && !names_step && hurry(core, job))
        return true;
    /* A guest's run may have ended in a requeue just now, and then its origin has it again. */
    if (target->ref && ends_it(order) && job->guest && job_is_finished(job) && job->run->status.requeue)
        return error_set(err, ERR__MOVED, "%s", job->guest->origin);
    if (job_is_finished(job) || (component > 0 && job_state_is_final(job_component_state(job, component))))
        return error_set(err, ERR__JOB_FINISHED, "job %u has ended", job->components[component].id);
    if ((names_step || !ends_it(order) || !target->whole) && !job_check_is_here(job, err))
        return false;
    if (order->signal == SIGCONT && job->status.state == JOB_STATE__SUSPENDED)
        return error_set(err, ERR__DISABLED, "job %u is suspended, and only scontrol resume wakes it", job_id(job));
    if (names_step)
        return signal_step(core, request, target, err);
    if (ends_it(order) && order->has_held_ms && target->whole && job->run)
        outcome_note_report(job, order->held_ms, NULL);
    if (ends_it(order))
        return cancel_job(core, request->caller, target, err);
    if (job_is_pending(job) || job_awaits_prolog(job))
        return error_set(err, ERR__JOB_PENDING, "job %u has no processes to signal yet", job_id(job));
    run_signal_component(core, job, component_meant(target), order->signal,
                         order->full         ? SIGNAL_EVERYTHING
                         : order->batch_only ? SIGNAL_BATCH_SHELL
                                             : SIGNAL_STEPS);
    return true;
}

bool handle_job_signal(struct core *core, struct request *request, GError **err)
{
    const JobSignal *order = request->body;
    if (order->signal >= NSIG)
        return error_set(err, ERR__BAD_INPUT, "there is no signal %u", order->signal);
    return targets_act(core, request, order->filter, signal_target, err);
}
