#include "cluster/run/prolog_epilog.h"

#include "cluster/job/spec.h"
#include "cluster/run/run.h"
#include "cluster/script/script.h"

/* After a failed prolog a job waits 2 to the power of its run's number in seconds, up to this power. */
enum {
    LONGEST_PAUSE_EXPONENT = 7
};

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

void bracket_put_off(struct core *core, struct job *job)
{
    JobSpec later = JOB_SPEC__INIT;
    PB_SET(&later, begin_time, core->now + (1 << MIN(job->status.run + 1, LONGEST_PAUSE_EXPONENT)));
    spec_amend(core, &job->components[0], &later);
}

static void turn_back(struct core *core, struct job *job, const char *failure)
{
    job->run->status.launch_error = arena_printf(job->run->pool, "PrologSlurmctld failed: %s", failure);
    job->run->status.exit_code = EXIT_FAILURE;
    if (!run_may_requeue(core, job)) {
        run_end(core, job, JOB_STATE__FAILED);
        return;
    }
    bracket_put_off(core, job);
    run_requeue(core, job, JOB_STATE__REQUEUED);
}

void bracket_finish_prolog(struct core *core, struct job *job, const char *failure)
{
    job->run->status.bracket = RUN_STATUS__BRACKET__BETWEEN;
    if (failure && !job_is_ending(job))
        turn_back(core, job, failure);
    else
        run_proceed(core, job);
}

void bracket_finish_epilog(struct core *core, struct job *job, const char *failure G_GNUC_UNUSED)
{
    job->run->status.bracket = RUN_STATUS__BRACKET__CLOSED;
    run_proceed(core, job);
}
