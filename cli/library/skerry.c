/* The library's calls: each borrows the commands' code, and turns its GError into a status and a sentence. */
#include "cli/library/skerry.h"

#include <errno.h>

#include "cli/library/jobs.h"
#include "cli/submit/batch.h"
#include "cli/submit/cluster_choice.h"

struct skerry {
    client *link; /* NULL if skerry_connect failed */
    char *error;
};

static enum skerry_status status_of(Err code)
{
    switch (code) {
    case ERR__BAD_INPUT:
    case ERR__UNSUPPORTED:
    case ERR__TOO_LARGE:
        return SKERRY_BAD_INPUT;
    case ERR__DENIED:
    case ERR__CREDENTIAL:
        return SKERRY_DENIED;
    case ERR__INVALID_JOB:
        return SKERRY_NO_SUCH_JOB;
    case ERR__UNREACHABLE:
    case ERR__TIMED_OUT:
    case ERR__RATE_LIMIT:
    case ERR__QUEUE_FULL:
    case ERR__STORAGE:
        return SKERRY_UNAVAILABLE;
    case ERR__INTERNAL:
    case ERR__SYSTEM:
    case ERR__NOT_FOUND:
        return SKERRY_FAILED;
    default:
        return SKERRY_REFUSED;
    }
}

/* Ends every call. Clusters come and go while a program runs, so the next one learns of them afresh. */
static enum skerry_status conclude(skerry *self, const GError *err)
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
    return conclude(*link, err);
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
        return conclude(link, err);
    const Submitted *submitted = cluster_choice_submit(link->link, sbatch.submission, &cluster, pool, &err);
    if (submitted)
        g_snprintf(job, SKERRY_NAME_SIZE, "%u;%s", submitted->id, cluster);
    return conclude(link, err);
}

static bool check_named(const char *job, GError **err)
{
    return job || error_set(err, ERR__BAD_INPUT, "no job is named");
}

enum skerry_status skerry_query(skerry *link, const char *job, struct skerry_job **jobs)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    struct lookup lookup = {link->link, pool};

    const bool found = check_connected(link, &err) && jobs_name(&lookup, job, &err) && jobs_find(&lookup, views, &err);
    *jobs = found ? jobs_export(views) : NULL;
    return conclude(link, err);
}

enum skerry_status skerry_wait(skerry *link, const char *job, struct skerry_job **outcome)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    struct lookup lookup = {link->link, pool};

    const bool ended = check_connected(link, &err) && check_named(job, &err) && jobs_name(&lookup, job, &err) &&
                       jobs_await(&lookup, views, &err);
    *outcome = ended ? jobs_export(views) : NULL;
    return conclude(link, err);
}

static void cancel(const struct lookup *lookup, GError **err)
{
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = lookup->filter;
    const JobFailures *outcome =
        client_call(lookup->link, lookup->pool, (struct call){VERB__JOB_SIGNAL, lookup->cluster, &order}, err);

    for (size_t i = 0; outcome && i < outcome->n_failures && !*err; i++) {
        const Failure *failure = outcome->failures[i]->failure;
        if (failure->code != ERR__JOB_FINISHED)
            error_set(err, failure->code, "%s", failure->message);
    }
}

enum skerry_status skerry_cancel(skerry *link, const char *job)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(arena) pool = arena_new();
    struct lookup lookup = {link->link, pool};

    if (check_connected(link, &err) && check_named(job, &err) && jobs_name(&lookup, job, &err))
        cancel(&lookup, &err);
    return conclude(link, err);
}
