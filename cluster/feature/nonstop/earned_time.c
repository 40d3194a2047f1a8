#include "cluster/feature/nonstop/earned_time.h"

#include "cluster/job/spec.h"
#include "cluster/policy/allocation/allocation.h"

static int64_t minutes_waited(const struct core *core, const Loss *loss)
{
    if (loss->stage != LOSS__STAGE__WANTED)
        return 0;
    return MIN((core->now - loss->wanted_at + 59) / 60, core->conf->nonstop.delay_minutes);
}

static void settle(struct core *core, struct job *job, Loss *loss, Loss__Stage stage, int64_t minutes)
{
    RunStatus *run = &job->run->status;
    PB_SET(run, earned_minutes, run->earned_minutes + minutes + minutes_waited(core, loss));
    loss_set_stage(core, job, loss, stage);
}

void loss_drop(struct core *core, struct job *job, Loss *loss)
{
    if (loss->stage == LOSS__STAGE__WANTED)
        job->status.replacements--;
    settle(core, job, loss, LOSS__STAGE__DROPPED, core->conf->nonstop.drop_minutes);
}

void loss_want_replacement(struct core *core, struct job *job, Loss *loss)
{
    if (loss->stage != LOSS__STAGE__OPEN)
        return;
    PB_SET(&job->status, replacements, job->status.replacements + 1);
    PB_SET(loss, wanted_at, core->now);
    loss_set_stage(core, job, loss, LOSS__STAGE__WANTED);
}

void loss_note_replacement(struct core *core, struct job *job, Loss *loss, const char *node)
{
    loss->replacement = arena_strdup(job->run->pool, node);
    settle(core, job, loss, LOSS__STAGE__REPLACED, core->conf->nonstop.extend_minutes);
}

/* A wait counts as it goes by, so that the job can outlast it. */
uint32_t loss_earned_minutes(const struct core *core, const struct job *job)
{
    int64_t minutes = job->run->status.earned_minutes;
    EACH_LOSS (loss, job)
        minutes += minutes_waited(core, loss);
    return CLAMP(minutes, 0, INT32_MAX);
}

static void shift_limit(struct core *core, struct job *job, int64_t minutes)
{
    for (size_t i = 0; i < job->component_count; i++) {
        uint32_t limit = PB_GET(job->components[i].spec->message, time_limit, UNLIMITED);
        JobSpec shifted = JOB_SPEC__INIT;
        PB_SET(&shifted, time_limit, limit == UNLIMITED ? limit : MIN(limit + minutes, UNLIMITED - 1));
        spec_amend(core, &job->components[i], &shifted);
    }
}

bool loss_extend_limit(struct core *core, struct job *job, uint32_t minutes, GError **err)
{
    shift_limit(core, job, minutes);
    if (minutes > 0 && !allocation_affords_limit(core, job, err)) {
        shift_limit(core, job, -(int64_t)minutes);
        return false;
    }
    PB_SET(&job->run->status, earned_minutes, job->run->status.earned_minutes - minutes);
    job_changed(core, job);
    return true;
}
