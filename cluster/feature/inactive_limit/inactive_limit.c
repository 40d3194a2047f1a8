#include "cluster/feature/inactive_limit/inactive_limit.h"

#include "cluster/federation/roam.h"
#include "cluster/job/lifecycle.h"
#include "cluster/request/step/step_job.h"
#include "cluster/run/run.h"
#include "cluster/run/step.h"
#include "common/conf/conf.h"

enum {
    ECHO_GAP_SECONDS = 3 /* an echo is due each second */
};

/* The way in through one site's fedd. */
struct door {
    int64_t open_since;
    int64_t heard_at;
};

static bool is_open(const struct core *core, const struct door *door)
{
    return door && core->now <= door->heard_at + ECHO_GAP_SECONDS;
}

bool attendance_handle_echo(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    struct door *door = g_hash_table_lookup(core->doors, request->from.site);
    if (!door)
        g_hash_table_insert(core->doors, (void *)request->from.site, door = g_new0(struct door, 1));
    if (!is_open(core, door))
        door->open_since = core->now;
    door->heard_at = core->now;
    return true;
}

static bool could_have_been_heard(const struct core *core, const struct job *job)
{
    const struct door *door =
        g_hash_table_lookup(core->doors, job->attended_from ? job->attended_from : core->conf->site_name);
    return is_open(core, door) && door->open_since + core->conf->inactive_limit <= core->now;
}

int64_t attendance_deadline(const struct core *core, const struct job *job)
{
    if (!job->status.attended || core->conf->inactive_limit == 0 || job_is_ending(job) || job_is_away(job))
        return INT64_MAX;
    int64_t listening_since = MAX(job->status.submit_time, core->started_at);
    return MAX(job->attended_at, listening_since) + core->conf->inactive_limit;
}

static void note_attendance(struct core *core, struct job *job)
{
    job->attended_at = core->now;
    job_reconsider(core, job);
}

static bool runs_tasks(const struct job *job)
{
    if (job->run)
        EACH_ITEM (const struct step, step, job->run->steps)
            if (step_id(step) != SPECIAL_STEP__EXTERN)
                return true;
    return false;
}

void attendance_lapse(struct core *core, struct job *job)
{
    if (runs_tasks(job) || !could_have_been_heard(core, job))
        note_attendance(core, job);
    else
        run_end(core, job, JOB_STATE__CANCELLED);
}

bool attendance_handle(struct core *core, struct request *request, GError **err)
{
    struct host_job host;
    if (!host_job_find(&host, core, request->body, err) || !host_job_check_user(&host, request->caller, err))
        return false;
    host.job->attended_from = request->from.site;
    if (!job_is_ending(host.job))
        note_attendance(core, host.job);
    return true;
}
