/* The library's calls: each is a call of common/client, whose GError becomes a status and a sentence. */
#include "cli/library/skerry.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/submit/batch.h"
#include "common/client/job/cluster_choice.h"
#include "common/client/job/control.h"
#include "common/client/listing/listing.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"

struct skerry {
    client *link; /* NULL if skerry_connect failed */
    char *error;
};

static enum skerry_status status_of(Err code)
{
    switch (code) {
    case ERR__BAD_INPUT:
    case ERR__UNSUPPORTED:
    case ERR__INCOMPATIBLE:
    case ERR__TOO_LARGE:
        return SKERRY_BAD_INPUT;
    case ERR__DENIED:
    case ERR__CREDENTIAL:
        return SKERRY_DENIED;
    case ERR__INVALID_JOB:
        return SKERRY_NO_SUCH_JOB;
    case ERR__UNREACHABLE:

    case ERR__RATE_LIMIT:
    case ERR__QUEUE_FULL:
    case ERR__STORAGE:
        return SKERRY_UNAVAILABLE;
    case ERR__TIMED_OUT:
    case ERR__INTERNAL:
    case ERR__SYSTEM:
    case ERR__NOT_FOUND:
        return SKERRY_FAILED;
    default:
        return SKERRY_REFUSED;
    }
}

/* Ends every call. Clusters come and go while a program runs, so the next one learns of them afresh. */
static enum skerry_status end_call(skerry *self, const GError *err)
{
    g_free(self->error);
    self->error = err ? error_describe(err) : NULL;
    if (self->link)
        client_forget_directory(self->link);
    return err ? status_of(error_code(err)) : SKERRY_OK;
}

static bool check_connected(const skerry *self, GError **err)
{
    return self->link || error_set(err, ERR__BAD_INPUT, "skerry_connect did not succeed");
}

enum skerry_status skerry_connect(const char *conf, skerry **link)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(client) opened = client_open(conf, &err);

    /* A job's SubmitLine begins with it. */
    if (!g_get_prgname())
        g_set_prgname(program_invocation_short_name);
    *link = g_new0(skerry, 1);
    if (opened && client_directory(opened, &err))
        (*link)->link = g_steal_pointer(&opened);
    return end_call(*link, err);
}

void skerry_close(skerry *link)
{
    if (!link)
        return;
    client_close(link->link);
    g_free(link->error);
    g_free(link);
}

const char *skerry_error(const skerry *link)
{
    return link->error ? link->error : "";
}

static bool check_options(const struct sbatch_options *options, GError **err)
{
    if (options->wait)
        return error_set(err, ERR__UNSUPPORTED, "option '--wait' is only for sbatch: call skerry_wait");
    return !(options->test_only || options->job.verbose) ||
           error_set(err, ERR__UNSUPPORTED, "option '--%s' is only for sbatch",
                     options->test_only ? "test-only" : "verbose");
}

enum skerry_status skerry_submit(skerry *link, const char *const *arguments, char job[SKERRY_NAME_SIZE])
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    struct sbatch sbatch = {pool, (char **)arguments, .is_embedded = true};
    const char *cluster;

    job[0] = '\0';
    if (!check_connected(link, &err) || batch_read(&sbatch, &err) != 0 || !check_options(&sbatch.options, &err))
        return end_call(link, err);
    batch_finish(&sbatch, client_conf(link->link));
    const Submitted *submitted = cluster_choice_submit(link->link, sbatch.submission, &cluster, pool, &err);
    if (submitted)
        g_snprintf(job, SKERRY_NAME_SIZE, "%u;%s", submitted->id, cluster);
    return end_call(link, err);
}

/* The whole of a list is in one pool. */
struct exported {
    struct skerry_job job;
    arena *pool;
};

static const char *export_id(const JobView *view, arena *pool)
{
    struct job_id_parts parts = job_id_of_view(view);

    parts.throttle = 0;
    return job_id_format(parts, pool);
}

static const char *export_text(const char *text, arena *pool)
{
    return text ? arena_strdup(pool, text) : "";
}

static struct skerry_job export_job(const JobView *view, struct skerry_job *next, arena *pool)
{
    const bool has_ended = job_state_is_final(view->state);
    return (struct skerry_job){
        .next = next,
        .id = export_id(view, pool),
        .cluster = export_text(view->cluster, pool),
        .name = export_text(view->spec->name, pool),
        .user = export_text(view->user, pool),
        .account = export_text(view->spec->account, pool),
        .partition = export_text(view->partition, pool),
        .state = job_state_name(view->state),
        .reason = export_text(view->reason, pool),
        .nodes = export_text(view->nodes, pool),
        .has_ended = has_ended,
        .exit_code = (int)view->exit_code,
        .exit_signal = (int)view->exit_signal,
        .submit_time = view->submit_time,
        .start_time = view->nodes ? view->start_time : 0,
        .end_time = has_ended ? view->end_time : 0,
    };
}

/* A copy, for skerry_jobs_free. NULL if there are no views. */
static struct skerry_job *export_jobs(const GPtrArray *views)
{
    arena *pool = views->len > 0 ? arena_new() : NULL;
    struct skerry_job *first = NULL;
    for (size_t i = views->len; i-- > 0;) {
        struct exported *item = ARENA_NEW(pool, struct exported, 1);
        *item = (struct exported){export_job(views->pdata[i], first, pool), pool};
        first = &item->job;
    }
    return first;
}

void skerry_jobs_free(struct skerry_job *jobs)
{
    if (jobs)
        arena_free(((struct exported *)jobs)->pool);
}

/* "ID" or "ID;CLUSTER". */
static bool parse_name(client *link, const char *name, struct named_job *job, arena *pool, GError **err)
{
    if (!name)
        return error_set(err, ERR__BAD_INPUT, "no job is named");

    const char *end = strchrnul(name, ';');
    job->ref = job_ref_parse(arena_adopt(pool, g_strndup(name, end - name)), pool, NULL);
    if (!job->ref || job->ref->has_step)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not the name of a job", name);
    job->origin = *end ? client_cluster(link, end + 1, err) : client_origin(link, job->ref->id, err);
    return job->origin != NULL;
}

static bool find_jobs(client *link, const char *name, GPtrArray *views, arena *pool, GError **err)
{
    struct named_job job = {0};
    if (name)
        return parse_name(link, name, &job, pool, err) && named_job_find(link, &job, views, pool, err);

    JobQuery own = JOB_QUERY__INIT;
    own.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, own.filter, users, users_name_of(geteuid(), pool));
    PB_SET(&own, hidden_partitions, true);
    return listing_jobs((struct source){link, NULL, pool}, &own, views, err);
}

enum skerry_status skerry_query(skerry *link, const char *job, struct skerry_job **jobs)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) views = g_ptr_array_new();

    const bool found = check_connected(link, &err) && find_jobs(link->link, job, views, pool, &err);
    *jobs = found ? export_jobs(views) : NULL;
    return end_call(link, err);
}

enum skerry_status skerry_wait(skerry *link, const char *job, struct skerry_job **outcome)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    struct named_job named = {0};

    const bool ended = check_connected(link, &err) && parse_name(link->link, job, &named, pool, &err) &&
                       client_job_wait(link->link, &named, views, pool, &err);
    *outcome = ended ? export_jobs(views) : NULL;
    return end_call(link, err);
}

enum skerry_status skerry_cancel(skerry *link, const char *job)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    struct named_job named = {0};

    if (check_connected(link, &err) && parse_name(link->link, job, &named, pool, &err))
        client_job_cancel(link->link, &named, pool, &err);
    return end_call(link, err);
}
