#include "cluster/run/prolog_epilog.h"

#include "cluster/job/spec.h"
#include "cluster/run/run.h"
#include "cluster/script/script.h"

static void begin(struct core *core, struct job *job, Chore__Kind kind, RunStatus__Bracket stage)
{
    if (!chore_is_wanted(core, kind))
        return;
    g_autoptr(variables) environment = chore_job_variables(core, job);
    chore_add(core, kind, job, NULL, environment);
    PB_SET(&job->run->status, bracket, stage);
}

bool bracket_open(struct core *core, struct job *job)
{
    begin(core, job, CHORE__KIND__PROLOG, RUN_STATUS__BRACKET__IN_PROLOG);
    return job_awaits_prolog(job);
}

bool bracket_close(struct core *core, struct job *job)
{
    const RunStatus *run = &job->run->status;
    if (run->bracket == RUN_STATUS__BRACKET__BETWEEN && run->start_ms)
        begin(core, job, CHORE__KIND__EPILOG, RUN_STATUS__BRACKET__IN_EPILOG);
    return run->bracket == RUN_STATUS__BRACKET__IN_PROLOG || run->bracket == RUN_STATUS__BRACKET__IN_EPILOG;
}

static void turn_back(struct core *core, struct job *job, const char *failure)
{
    job->run->status.launch_error = arena_printf(job->run->pool, "PrologSlurmctld failed: %s", failure);
    job->run->status.exit_code = EXIT_FAILURE;
    if (!job_may_requeue(core, job)) {
        run_end(core, job, JOB_STATE__FAILED);
        return;
    }
    run_put_off(core, job);
    run_requeue(core, job, JOB_STATE__REQUEUED);
}

void prolog_epilog_finish(struct core *core, struct job *job, Chore__Kind kind, const char *failure)
{
    if (kind != CHORE__KIND__PROLOG && kind != CHORE__KIND__EPILOG)
        return;
    job->run->status.bracket = kind == CHORE__KIND__PROLOG ? RUN_STATUS__BRACKET__BETWEEN : RUN_STATUS__BRACKET__CLOSED;
    if (kind == CHORE__KIND__PROLOG && failure && !job_is_ending(job))
        turn_back(core, job, failure);
    else
        run_proceed(core, job);
}
