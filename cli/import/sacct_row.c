/* What decides a job's charge must be readable, or the row is refused. The rest is kept where it can be read. */
#include "cli/import/sacct_row.h"

#include <math.h>
#include <string.h>

#include "common/job/state.h"
#include "common/policy/tres.h"
#include "common/text/duration.h"
#include "common/text/list.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"

static bool column_error(enum sacct_column column, GError **err)
{
    const char *names = sacct_column_name(column);

    return error_prefix(err, "%.*s", (int)strcspn(names, ","), names);
}

static bool is_unset_time(const char *text)
{
    return !text || g_ascii_strcasecmp(text, "Unknown") == 0 || g_ascii_strcasecmp(text, "None") == 0;
}

bool sacct_row_is_waiting(const struct sacct_cells *row)
{
    if (row->text[SACCT_STATE])
        return g_str_has_prefix(row->text[SACCT_STATE], "PENDING");
    return is_unset_time(row->text[SACCT_START]) && is_unset_time(row->text[SACCT_END]);
}

/* The tasks of an array that were cancelled before they started share a row, "12_[3-9]", which stands for the first. */
bool sacct_row_subject(const struct sacct_cells *row, struct sacct_subject *subject, GError **err)
{
    const char *text = row->text[row->text[SACCT_ID] ? SACCT_ID : SACCT_RAW_ID], *rest = text ? text : "";
    uint64_t leader = 0, part = 0;
    bool is_sound = number_scan(&rest, &leader);

    *subject = (struct sacct_subject){0};
    if (*rest == '_' || *rest == '+') {
        subject->joint = *rest++;
        bool is_range = *rest == '[';
        rest += is_range;
        is_sound &= number_scan(&rest, &part);
        rest += is_range ? strlen(rest) : 0;
    }
    if (!is_sound || (*rest && *rest != '.') || leader > UINT32_MAX || part >= UINT32_MAX)
        return error_set(err, ERR__BAD_INPUT, "JobID: \"%.40s\" is not the id of a job or step", text ? text : "");
    subject->leader = (uint32_t)leader;
    subject->part = (uint32_t)part;
    subject->step = *rest ? rest + 1 : NULL;
    return true;
}

/* Leaves 0 if there is none. Only forms that hold the year first are taken, since the others could be misread. */
static bool read_time(const struct sacct_cells *row, enum sacct_column column, int64_t *when, GError **err)
{
    const char *text = row->text[column];

    if (is_unset_time(text) || number_parse_i64(text, 100000000, UINT32_MAX, when, NULL))
        return true;
    if (strspn(text, "0123456789") == 4 && text[4] == '-' && timestamp_parse(text, 0, TIMESTAMP_PAST, when, NULL) &&
        *when > 0 && *when <= UINT32_MAX)
        return true;
    error_set(err, ERR__BAD_INPUT, "\"%.40s\" is neither YYYY-MM-DDTHH:MM:SS nor seconds since 1970", text);
    return column_error(column, err);
}

static bool read_elapsed(const struct sacct_cells *row, JobView *job, GError **err)
{
    const char *raw = row->text[SACCT_ELAPSED_RAW], *worded = row->text[SACCT_ELAPSED];

    job->has_elapsed = true;
    if (raw)
        return number_parse_u32(raw, 0, INT32_MAX, &job->elapsed, err) || column_error(SACCT_ELAPSED_RAW, err);
    if (worded)
        return duration_parse_seconds(worded, &job->elapsed, err) || column_error(SACCT_ELAPSED, err);
    if (!job->end_time)
        return error_set(err, ERR__BAD_INPUT, "the job has not ended, and no Elapsed says how long it has run");
    job->elapsed = (uint32_t)(job->end_time - job->start_time);
    return true;
}

static bool read_times(const struct sacct_cells *row, JobView *job, GError **err)
{
    if (!read_time(row, SACCT_SUBMIT, &job->submit_time, err) ||
        !read_time(row, SACCT_ELIGIBLE, &job->eligible_time, err) ||
        !read_time(row, SACCT_START, &job->start_time, err) || !read_time(row, SACCT_END, &job->end_time, err))
        return false;
    if (!job->start_time && !job->end_time)
        return error_set(err, ERR__BAD_INPUT, "the job has neither a start nor an end");
    /* When the clocks go back, a short job's end reads as earlier than its start. */
    if (job->end_time && job->end_time < job->start_time && !row->text[SACCT_ELAPSED] && !row->text[SACCT_ELAPSED_RAW])
        return error_set(err, ERR__BAD_INPUT, "the job ends before it starts");
    job->has_start_time = job->start_time != 0;
    if (job->has_start_time && !read_elapsed(row, job, err))
        return false;
    PB_SET(job, end_time, MAX(job->end_time, job->start_time + job->elapsed));
    if (job->has_start_time && job->end_time > job->start_time + job->elapsed)
        PB_SET(job, suspended_seconds, (uint32_t)(job->end_time - job->start_time - job->elapsed));
    if (!job->submit_time)
        job->submit_time = PB_GET(job, start_time, job->end_time);
    job->has_submit_time = true;
    PB_SET(job, eligible_time, job->eligible_time ? job->eligible_time : job->submit_time);
    return true;
}

static bool read_state(const struct sacct_cells *row, JobView *job, arena *pool, GError **err)
{
    const char *text = row->text[SACCT_STATE];

    PB_SET(job, state,
           row->text[SACCT_END] && is_unset_time(row->text[SACCT_END]) ? JOB_STATE__RUNNING : JOB_STATE__COMPLETED);
    if (!text || g_str_equal(text, "RESIZING"))
        return true;

    char *word = arena_strdup(pool, text);
    word[strcspn(word, " +")] = '\0';
    if (!job_state_parse(g_str_equal(word, "REVOKED") ? "CANCELLED" : word, &job->state, err))
        return column_error(SACCT_STATE, err);
    if (!job_state_is_final(job->state))
        job->state = JOB_STATE__RUNNING;
    if (g_str_has_prefix(text, "CANCELLED by "))
        job->has_cancelled_by = number_parse_u32(strrchr(text, ' ') + 1, 0, UINT32_MAX, &job->cancelled_by, NULL);
    return true;
}

/* A count that has no place in the list is taken from a column of its own, which may read "2K". */
static bool add_count(const struct sacct_cells *row, enum sacct_column column, const char *resource, arena *pool,
                      struct tres_list *list, GError **err)
{
    uint64_t count;

    if (!row->text[column] || tres_find(*list, resource))
        return true;
    if (!size_parse_count(row->text[column], &count, err))
        return column_error(column, err);
    tres_set(pool, list, resource, count);
    return true;
}

static bool read_resources(const struct sacct_cells *row, JobView *job, arena *pool, GError **err)
{
    struct tres_list held = {0}, requested = {0};

    if (!tres_parse(pool, row->text[SACCT_ALLOCATED], &held, err))
        return column_error(SACCT_ALLOCATED, err);
    if (!add_count(row, SACCT_CPUS, "cpu", pool, &held, err) ||
        !add_count(row, SACCT_NODE_COUNT, "node", pool, &held, err))
        return false;
    if (job->elapsed > 0 && !tres_find(held, "cpu"))
        return error_set(err, ERR__BAD_INPUT, "the job ran, but the row does not say on how many CPUs");
    for (size_t i = 0; i < held.count; i++)
        if (held.items[i]->count > INT64_MAX)
            return error_set(err, ERR__BAD_INPUT, "AllocTRES: the count of %s is out of range", held.items[i]->name);
    if (MAX(tres_count(held, "cpu"), tres_count(held, "node")) > INT32_MAX)
        return error_set(err, ERR__BAD_INPUT, "no job has had that many CPUs or nodes");
    if (!tres_find(held, "billing"))
        tres_set(pool, &held, "billing", tres_count(held, "cpu"));
    if (tres_parse(pool, row->text[SACCT_REQUESTED], &requested, NULL) &&
        add_count(row, SACCT_REQUESTED_CPUS, "cpu", pool, &requested, NULL))
        TRES_STORE(job, requested, requested);
    PB_SET(job, cpu_count, (uint32_t)tres_count(held, "cpu"));
    PB_SET(job, node_count, (uint32_t)tres_count(held, "node"));
    if (job->has_start_time)
        TRES_STORE(job, allocated, held);
    return true;
}

static bool read_number(const char *text, uint32_t *number)
{
    return text && number_parse_u32(text, 0, UINT32_MAX, number, NULL);
}

static void read_exit(const char *text, JobView *job)
{
    uint64_t code, signal_number;

    if (text && number_scan(&text, &code) && *text++ == ':' && number_scan(&text, &signal_number)) {
        PB_SET(job, exit_code, (uint32_t)code);
        PB_SET(job, exit_signal, (uint32_t)signal_number);
    }
}

/* What jobs and steps have in common. */
static JobView *read_run(const struct sacct_cells *row, arena *pool, GError **err)
{
    JobView *job = PB_NEW(pool, job_view);

    if (!read_times(row, job, err) || !read_state(row, job, pool, err) || !read_resources(row, job, pool, err))
        return NULL;
    read_exit(row->text[SACCT_EXIT_CODE], job);
    if (g_strcmp0(row->text[SACCT_NODES], "None assigned") != 0)
        job->nodes = row->text[SACCT_NODES];
    return job;
}

static const char *lower_case(arena *pool, const char *text)
{
    return text ? arena_adopt(pool, g_ascii_strdown(text, -1)) : NULL;
}

static JobSpec *read_spec(const struct sacct_cells *row, arena *pool)
{
    JobSpec *spec = PB_NEW(pool, job_spec);
    const char *limit = row->text[SACCT_LIMIT];

    spec->name = row->text[SACCT_NAME];
    spec->account = row->text[SACCT_ACCOUNT];
    spec->partition = row->text[SACCT_PARTITION];
    spec->qos = lower_case(pool, row->text[SACCT_QOS]);
    spec->wckey = row->text[SACCT_WCKEY];
    spec->reservation = row->text[SACCT_RESERVATION];
    spec->comment = row->text[SACCT_COMMENT];
    spec->work_dir = row->text[SACCT_WORK_DIR];
    spec->has_time_limit = read_number(row->text[SACCT_LIMIT_RAW], &spec->time_limit) ||
                           (limit && duration_parse_minutes(limit, &spec->time_limit, NULL));
    return spec;
}

static void read_identity(const struct sacct_cells *row, const struct sacct_subject *subject, JobView *job, arena *pool)
{
    if (!read_number(row->text[SACCT_RAW_ID], &job->id))
        job->id = subject->leader + (subject->joint == '+' ? subject->part : 0);
    if (subject->joint == '_') {
        job->array = PB_NEW(pool, array_view);
        job->array->id = subject->leader;
        PB_SET(job->array, task, subject->part);
    } else if (subject->joint == '+') {
        PB_SET(job, het_id, subject->leader);
        PB_SET(job, component, subject->part);
    }
}

JobView *sacct_row_job(const struct sacct_cells *row, const struct sacct_subject *subject, arena *pool, GError **err)
{
    JobView *job = read_run(row, pool, err);

    if (!job)
        return NULL;
    read_identity(row, subject, job, pool);
    job->spec = read_spec(row, pool);
    job->partition = row->text[SACCT_PARTITION];
    job->group = row->text[SACCT_GROUP];
    job->has_uid = read_number(row->text[SACCT_UID], &job->uid);
    job->has_gid = read_number(row->text[SACCT_GID], &job->gid);
    job->user = row->text[row->text[SACCT_USER] ? SACCT_USER : SACCT_UID];
    if (!job->user)
        error_set(err, ERR__BAD_INPUT, "the job has no user");
    return job->user ? job : NULL;
}

/* "1-02:03:04", or below an hour "03:04.567". */
static bool read_microseconds(const char *text, arena *pool, uint64_t *microseconds)
{
    char *whole = arena_strdup(pool, text ? text : ""), *point = strchrnul(whole, '.');
    double fraction = g_ascii_strtod(point, NULL);
    uint32_t seconds;

    *point = '\0';
    if (fraction >= 1 || !duration_parse_seconds(whole, &seconds, NULL))
        return false;
    *microseconds = (uint64_t)llround((seconds + fraction) * G_USEC_PER_SEC);
    return true;
}

/* "4408K" or "1.50G". */
static Measure *read_bytes(const char *text, arena *pool)
{
    static const char units[] = "KMGT";
    char *unit;
    double amount = text ? g_ascii_strtod(text, &unit) : -1;

    if (!(amount >= 0 && amount < 1e12) || (*unit && !strchr(units, *unit)))
        return NULL;
    Measure *measure = PB_NEW(pool, measure);
    PB_SET(measure, max, (uint64_t)MIN(ldexp(amount, *unit ? 10 * (int)(strchr(units, *unit) - units + 1) : 0), 1e18));
    return measure;
}

static StepUsage *read_usage(const struct sacct_cells *row, arena *pool)
{
    StepUsage *usage = PB_NEW(pool, step_usage);

    usage->has_user_microseconds = read_microseconds(row->text[SACCT_USER_TIME], pool, &usage->user_microseconds);
    usage->has_system_microseconds = read_microseconds(row->text[SACCT_SYSTEM_TIME], pool, &usage->system_microseconds);
    usage->resident_bytes = read_bytes(row->text[SACCT_MAX_RESIDENT], pool);
    return usage;
}

/* Like the batch step, an interactive one is the job's own shell. */
static bool read_step_id(const char *text, uint32_t *id, GError **err)
{
    const char *rest = text;
    uint64_t number;

    if (list_contains("batch,interactive,extern", text))
        *id = g_str_equal(text, "extern") ? SPECIAL_STEP__EXTERN : SPECIAL_STEP__BATCH;
    else if (number_scan(&rest, &number) && number < SPECIAL_STEP__BATCH)
        *id = (uint32_t)number;
    else
        return error_set(err, ERR__BAD_INPUT, "JobID: \"%.40s\" is not a step", text);
    return true;
}

StepView *sacct_row_step(const struct sacct_cells *row, const struct sacct_subject *subject, arena *pool, GError **err)
{
    const JobView *run = read_run(row, pool, err);
    StepView *step = PB_NEW(pool, step_view);

    if (!run || !read_step_id(subject->step, &step->id, err))
        return NULL;
    step->job = subject->leader;
    PB_SET(step, component, subject->joint == '+' ? subject->part : 0);
    step->name = row->text[SACCT_NAME];
    step->nodes = run->nodes;
    PB_SET(step, state, run->state);
    PB_SET(step, start_time, run->start_time);
    PB_SET(step, end_time, run->end_time);
    PB_SET(step, elapsed, run->elapsed);
    PB_SET(step, exit_code, run->exit_code);
    PB_SET(step, exit_signal, run->exit_signal);
    PB_SET(step, cpu_count, run->cpu_count);
    TRES_STORE(step, allocated, TRES_LIST(run, allocated));
    step->usage = read_usage(row, pool);
    return step;
}
