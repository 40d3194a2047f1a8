/* Holding, releasing, requeueing and suspending jobs. */
#include "cli/scontrol/actions.h"

#include <signal.h>

#include "cli/command/command.h"
#include "cli/scontrol/job_query.h"

struct change {
    Verb verb;
    const void *request;
    size_t done;
    GError *failure; /* the latest; those before it have been reported */
};

static bool change_at(void *context, struct source at, GError **err)
{
    struct change *change = context;
    const JobFailures *reply =
        client_call(at.link, at.pool, (struct call){change->verb, at.cluster, change->request}, err);

    if (!reply)
        return false;
    change->done += reply->done;
    for (size_t i = 0; i < reply->n_failures; i++) {
        const Failure *failure = reply->failures[i]->failure;

        if (change->failure)
            command_report(change->failure);
        g_clear_error(&change->failure);
        error_set(&change->failure, failure->code, "%s", failure->message);
        command_explain(&change->failure, "job %s", reply->failures[i]->job);
    }
    return true;
}

bool scontrol_change_jobs(struct session *session, Verb verb, const void *request, JobFilter *filter, GError **err)
{
    struct change change = {verb, request};

    if (!filter->n_jobs && !filter->n_names)
        return error_set(err, ERR__INVALID_JOB, "no job was named");

    const bool answered = job_query_each_cluster(session, filter, change_at, &change, err);
    g_autoptr(GError) failure = change.failure;

    if (failure && answered)
        g_propagate_error(err, g_steal_pointer(&failure));
    else if (failure)
        command_report(failure);
    else if (answered && !change.done && filter->n_users)
        return error_set(err, ERR__INVALID_JOB, "user \"%s\" has no such job", filter->users[0]);
    else if (answered && !change.done && filter->n_names)
        return error_set(err, ERR__INVALID_JOB, "no job of yours is named \"%s\"", filter->names[0]);
    return answered && !change.failure;
}

static bool control(struct session *session, JobControl__Action action, char **words, GError **err)
{
    JobControl request = JOB_CONTROL__INIT;

    /* A job that requeues itself may get its SIGTERM before this gets its answer, and would take that for a failure. */
    if ((action == JOB_CONTROL__ACTION__REQUEUE || action == JOB_CONTROL__ACTION__REQUEUE_HOLD) &&
        g_getenv("SLURM_JOB_ID"))
        (void)signal(SIGTERM, SIG_IGN);
    request.action = action;
    request.filter = PB_NEW(session->pool, job_filter);
    return job_query_parse(words, request.filter, session->pool, err) &&
           scontrol_change_jobs(session, VERB__JOB_CONTROL, &request, request.filter, err);
}

bool scontrol_hold(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__HOLD, words, err);
}

bool scontrol_user_hold(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__USER_HOLD, words, err);
}

bool scontrol_release(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__RELEASE, words, err);
}

bool scontrol_requeue(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__REQUEUE, words, err);
}

bool scontrol_requeue_hold(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__REQUEUE_HOLD, words, err);
}

bool scontrol_suspend(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__SUSPEND, words, err);
}

bool scontrol_resume(struct session *session, char **words, GError **err)
{
    return control(session, JOB_CONTROL__ACTION__RESUME, words, err);
}
