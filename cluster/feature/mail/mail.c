/* --mail-type. Like all else about a job, its mail follows from its facts; the job keeps only which events are dealt
 * with. A job's origin sends it, wherever the job runs. */
#include "cluster/job/job.h"

#include <string.h>

#include "cluster/admit/admit.h"
#include "cluster/base/part.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/view.h"
#include "cluster/script/script.h"
#include "common/conf/conf.h"
#include "common/job/state.h"
#include "common/text/duration.h"
#include "common/text/list.h"
#include "common/text/printable.h"

#define NEVER INT64_MAX
#define EVENT_BIT(event) (1U << (event))

enum {

    MAX_NAME_CHARACTERS = 200,
};

/* Stored as bits, so never renumbered. */
enum event {
    EVENT_INVALID_DEPEND,
    EVENT_BEGIN,
    EVENT_HALF_TIME,
    EVENT_80_PERCENT,
    EVENT_90_PERCENT,
    EVENT_TIME_LIMIT,
    EVENT_REQUEUE,
    EVENT_STAGE_OUT,
    EVENT_FAIL,
    EVENT_END,
    EVENT_COUNT,
};

static const struct {
    const char *type;
    const char *wording; /* Slurm's, which mail programs parse */
    unsigned percent;    /* of the time limit */
} events[EVENT_COUNT] = {
    [EVENT_INVALID_DEPEND] = {"INVALID_DEPEND", "Invalid dependency"},
    [EVENT_BEGIN] = {"BEGIN", "Began"},
    [EVENT_HALF_TIME] = {"TIME_LIMIT_50", "Reached 50% of time limit", 50},
    [EVENT_80_PERCENT] = {"TIME_LIMIT_80", "Reached 80% of time limit", 80},
    [EVENT_90_PERCENT] = {"TIME_LIMIT_90", "Reached 90% of time limit", 90},
    [EVENT_TIME_LIMIT] = {"TIME_LIMIT", "Reached time limit"},
    [EVENT_REQUEUE] = {"REQUEUE", "Requeued"},
    [EVENT_STAGE_OUT] = {"STAGE_OUT", "StageOut/Teardown"},
    [EVENT_FAIL] = {"FAIL", "Failed"},
    [EVENT_END] = {"END", "Ended"},
};

static bool wants(const struct job *job, enum event event)
{
    return list_contains(job_spec(job)->mail_types, events[event].type);
}

static bool speaks_for_array(const struct job *job)
{
    return job->array && !list_contains(job_spec(job)->mail_types, "ARRAY_TASKS");
}

static bool is_failure(JobState state)
{
    return state != JOB_STATE__COMPLETED && state != JOB_STATE__CANCELLED;
}

/* How the tasks of an array that is over have fared. */
struct summary {
    const char *state; /* "Mixed" if they differ */
    uint32_t least_exit_code;
    uint32_t greatest_exit_code;
    bool failed;
};

static void add_to_summary(struct summary *summary, JobState state, uint32_t exit_code)
{
    const char *name = job_state_name(state);
    summary->state = !summary->state || summary->state == name ? name : "Mixed";
    summary->least_exit_code = MIN(summary->least_exit_code, exit_code);
    summary->greatest_exit_code = MAX(summary->greatest_exit_code, exit_code);
    summary->failed |= is_failure(state);
}

static struct summary summarise(const struct array *array)
{
    struct summary summary = {.least_exit_code = UINT32_MAX};
    g_autoptr(GPtrArray) jobs = array_jobs(array);
    size_t purged = array->summary.count;
    EACH_ITEM (const struct job, job, jobs) {
        add_to_summary(&summary, job->status.state, (uint32_t)job_exit_status(job));
        purged -= job_multiplicity(job);
    }
    if (!bitmap_is_empty(array->failed))
        add_to_summary(&summary, JOB_STATE__FAILED, array->worst_exit_code);
    if (purged > bitmap_count(array->failed))
        add_to_summary(&summary, JOB_STATE__COMPLETED, 0);
    return summary;
}

static void append_identity(GString *subject, const struct job *job, arena *pool)
{
    if (speaks_for_array(job))
        g_string_append_printf(subject, "Array Summary Job_id=%u_* (%u)", job->array->id, job->array->id);
    else if (job->array)
        g_string_append_printf(subject, "Array Task Job_id=%s (%u)", job_label(job, pool), job_id(job));
    else
        g_string_append_printf(subject, "Job_id=%u", job_id(job));
    g_autofree char *name = printable_copy(job_name(job));
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_NAME_CHARACTERS));
    g_string_append_printf(subject, " Name=%s", start);
}

static void append_outcome(GString *subject, variables *environment, const char *state, uint32_t least, uint32_t most)
{
    g_string_append_printf(subject, ", %s, ExitCode ", state);
    variables_set(environment, "SLURM_JOB_STATE", state);
    variables_set_number(environment, "SLURM_JOB_EXIT_CODE_MIN", least);
    variables_set_number(environment, "SLURM_JOB_EXIT_CODE_MAX", most);
}

static void append_array_details(GString *subject, variables *environment, const struct array *array, enum event event)
{
    if (event < EVENT_FAIL)
        return;
    struct summary summary = summarise(array);
    append_outcome(subject, environment, summary.state, summary.least_exit_code, summary.greatest_exit_code);
    g_string_append_printf(subject, "[%u-%u]", summary.least_exit_code, summary.greatest_exit_code);
}

static void append_job_details(GString *subject, variables *environment, const JobView *view, enum event event)
{
    if (event == EVENT_INVALID_DEPEND)
        return;
    bool begins = event == EVENT_BEGIN;
    g_autofree char *time =
        duration_format(begins ? MAX(0, view->start_time - view->submit_time) : view->elapsed, DURATION_FULL);
    g_string_append_printf(subject, ", %s time %s", begins ? "Queued" : "Run", time);
    variables_set(environment, begins ? "SLURM_JOB_QUEUED_TIME" : "SLURM_JOB_RUN_TIME", time);
    if (event < EVENT_FAIL)
        return;
    append_outcome(subject, environment, job_state_name(view->state), view->exit_code, view->exit_code);
    g_string_append_printf(subject, "%u", view->exit_code);
}

static const char *recipient(const struct core *core, const struct job *job, arena *pool)
{
    const char *named = job_spec(job)->mail_user;
    const char *who = named && *named ? named : job_login(job);
    const char *domain = core->conf->mail_domain;
    return domain && !strpbrk(who, "@,") ? arena_printf(pool, "%s@%s", who, domain) : who;
}

static void send_mail(struct core *core, const struct job *job, enum event event)
{
    if (!wants(job, event) || !script_is_configured(core, SCRIPT_CALL__KIND__MAIL) ||
        !admit_mail_user(job_spec(job), NULL))
        return;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(variables) environment = script_job_variables(core, job);
    g_autoptr(GString) subject = g_string_new("Slurm ");
    const JobView *view = job_view(core, job, 0, 0, pool);
    variables_set(environment, "SLURM_JOB_MAIL_TYPE", events[event].wording);
    variables_set(environment, "SLURM_JOB_STATE", job_state_name(view->state));
    append_identity(subject, job, pool);
    g_string_append_printf(subject, " %s", events[event].wording);
    if (speaks_for_array(job))
        append_array_details(subject, environment, job->array, event);
    else
        append_job_details(subject, environment, view, event);
    script_call_add(core, SCRIPT_CALL__KIND__MAIL, job,
                    (const char *[]){"-s", subject->str, recipient(core, job, pool), NULL}, environment);
}

/* True the first time that it is asked of an event: for the run, or for the array if the job speaks for that. */
static bool is_news(struct core *core, struct job *job, enum event event)
{
    if (job->status.mailed & EVENT_BIT(event))
        return false;
    PB_SET(&job->status, mailed, job->status.mailed | EVENT_BIT(event));
    job_touched(core, job);
    return !speaks_for_array(job) || array_note_mail(core, job->array, EVENT_BIT(event));
}

static void announce(struct core *core, struct job *job, enum event event)
{
    if (is_news(core, job, event))
        send_mail(core, job, event);
}

static int64_t review_time_used(struct core *core, struct job *job)
{
    int64_t next = NEVER;
    uint32_t limit = job_time_limit(job);
    for (enum event event = EVENT_HALF_TIME; limit != UNLIMITED && event <= EVENT_90_PERCENT; event++) {
        if (!wants(job, event))
            continue;
        g_autoptr(arena) pool = arena_new();
        int64_t left = (int64_t)limit * 60 * events[event].percent / 100 - job_view(core, job, 0, 0, pool)->elapsed;
        if (left <= 0)
            announce(core, job, event);
        else
            next = MIN(next, core->now + left);
    }
    return next;
}

/* Someone who asks for END but not for FAIL hears of a failure as an end. */
static void review_end(struct core *core, struct job *job)
{
    if (job->status.state == JOB_STATE__TIMEOUT)
        announce(core, job, EVENT_TIME_LIMIT);
    if ((speaks_for_array(job) && job->array->unfinished > 0) || !is_news(core, job, EVENT_END))
        return;
    bool failed = speaks_for_array(job) ? summarise(job->array).failed : is_failure(job->status.state);
    send_mail(core, job, failed && wants(job, EVENT_FAIL) ? EVENT_FAIL : EVENT_END);
}

static bool has_mail(const struct job *job)
{
    return job_spec(job)->mail_types && !job->guest;
}

/* Sends what is due. Returns when more may be without any change to the job, or INT64_MAX. */
static int64_t mail_review(struct core *core, struct job *job)
{
    if (!has_mail(job))
        return NEVER;
    if (g_strcmp0(job->reason, "DependencyNeverSatisfied") == 0)
        announce(core, job, EVENT_INVALID_DEPEND);
    if (job->run || job_remote_view(job, 0))
        announce(core, job, EVENT_BEGIN);
    if (job_is_finished(job))
        review_end(core, job);
    return job_true_state(job) == JOB_STATE__RUNNING ? review_time_used(core, job) : NEVER;
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_REQUEUING && has_mail(job)) {
        announce(core, job, EVENT_REQUEUE);
        job->status.mailed |= EVENT_BIT(EVENT_END);
    } else if (event == JOB_REQUEUED) {
        job->status.mailed = 0;
    } else if (event == JOB_STAGED_OUT && has_mail(job) && !speaks_for_array(job)) {
        send_mail(core, job, EVENT_STAGE_OUT);
    }
}

const struct part mail_part = {
    .track = mail_review,
    .job_event = note_event,
};
