#include "cluster/run/prolog_epilog.h"

#include "cluster/run/run.h"
#include "cluster/script/script.h"

static void begin(struct core *core, struct job *job, ScriptCall__Kind kind, RunStatus__ScriptStage stage)
{
    if (!script_is_configured(core, kind))
        return;
    g_autoptr(variables) environment = script_job_variables(core, job);
    script_call_add(core, kind, job, NULL, environment);
    PB_SET(&job->run->status, script_stage, stage);
}

bool prolog_start(struct core *core, struct job *job)
{
    begin(core, job, SCRIPT_CALL__KIND__PROLOG, RUN_STATUS__SCRIPT_STAGE__IN_PROLOG);
    return job_awaits_prolog(job);
}

bool epilog_start(struct core *core, struct job *job)
{
    const RunStatus *run = &job->run->status;
    if (run->script_stage == RUN_STATUS__SCRIPT_STAGE__BETWEEN && run->start_ms)
        begin(core, job, SCRIPT_CALL__KIND__EPILOG, RUN_STATUS__SCRIPT_STAGE__IN_EPILOG);
    return run->script_stage == RUN_STATUS__SCRIPT_STAGE__IN_PROLOG ||
           run->script_stage == RUN_STATUS__SCRIPT_STAGE__IN_EPILOG;
}

static void reject(struct core *core, struct job *job, const char *failure)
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

void prolog_epilog_finish(struct core *core, struct job *job, ScriptCall__Kind kind, const char *failure)
{
    if (kind != SCRIPT_CALL__KIND__PROLOG && kind != SCRIPT_CALL__KIND__EPILOG)
        return;
    job->run->status.script_stage =
        kind == SCRIPT_CALL__KIND__PROLOG ? RUN_STATUS__SCRIPT_STAGE__BETWEEN : RUN_STATUS__SCRIPT_STAGE__CLOSED;
    if (kind == SCRIPT_CALL__KIND__PROLOG && failure && !job_is_ending(job))
        reject(core, job, failure);
    else
        run_proceed(core, job);
}
