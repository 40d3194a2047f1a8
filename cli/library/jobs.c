#include "cli/library/jobs.h"

#include <string.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/client/history/row.h"
#include "common/client/job/control.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"

bool jobs_name(struct lookup *lookup, const char *name, GError **err)
{
    arena *pool = lookup->pool;
    lookup->filter = PB_NEW(pool, job_filter);
    if (!name) {
        PB_ADD(pool, lookup->filter, users, users_name_of(geteuid(), pool));
        return true;
    }
    const char *end = strchrnul(name, ';');
    JobRef *ref = job_ref_parse(arena_adopt(pool, g_strndup(name, end - name)), pool, NULL);
    if (!ref || ref->has_step)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not the name of a job", name);
    PB_ADD(pool, lookup->filter, jobs, ref);
    lookup->cluster = *end ? client_cluster(lookup->link, end + 1, err) : client_origin(lookup->link, ref->id, err);
    return lookup->cluster != NULL;
}

static bool add_queued(void *views, const void *reply, GError **err G_GNUC_UNUSED)
{
    const JobPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++)
        g_ptr_array_add(views, page->jobs[i]);
    return true;
}

struct finds {
    arena *pool;
    GPtrArray *views;
};

static bool add_recorded(void *context, const void *reply, GError **err)
{
    const struct finds *finds = context;
    const HistoryPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++) {
        struct sacct_row *row = sacct_job_row(page, page->jobs[i], finds->pool, err);
        if (!row)
            return false;
        g_ptr_array_add(finds->views, &row->view);
    }
    return true;
}

static bool search_history(const struct lookup *lookup, GPtrArray *views, GError **err)
{
    HistoryQuery query = HISTORY_QUERY__INIT;
    query.filter = lookup->filter;
    query.scope = PB_NEW(lookup->pool, cluster_scope);
    PB_ADD(lookup->pool, query.scope, names, lookup->cluster);
    PB_SET(query.scope, follow, true);

    const struct call call = {VERB__HISTORY_LIST, NULL, &query};
    if (!client_list(lookup->link, lookup->pool, call, add_recorded, &(struct finds){lookup->pool, views}, err))
        return false;
    return views->len > 0 || error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %s", lookup->cluster,
                                       job_ref_format(lookup->filter->jobs[0], lookup->pool));
}

bool jobs_find(const struct lookup *lookup, GPtrArray *views, GError **err)
{
    g_autoptr(GError) failure = NULL;
    JobQuery query = JOB_QUERY__INIT;
    query.filter = lookup->filter;
    PB_SET(&query, hidden_partitions, true);

    const struct call call = {VERB__JOB_LIST, lookup->cluster, &query};
    if (!client_list(lookup->link, lookup->pool, call, add_queued, views, &failure) &&
        error_code(failure) != ERR__INVALID_JOB) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return false;
    }
    return views->len > 0 || lookup->filter->n_jobs == 0 || search_history(lookup, views, err);
}

static uint64_t badness(const JobView *view)
{
    return job_end_badness(view->state, view->exit_code, view->exit_signal);
}

static void keep_worst(GPtrArray *views)
{
    for (size_t i = 1; i < views->len; i++)
        if (badness(views->pdata[i]) > badness(views->pdata[0]))
            views->pdata[0] = views->pdata[i];
    g_ptr_array_set_size(views, 1);
}

/* What the controller would have answered, had the job still been in its queue. */
static bool recall_outcome(const struct lookup *lookup, GPtrArray *views, GError **err)
{
    if (!search_history(lookup, views, err))
        return false;
    if (((const JobView *)views->pdata[0])->array)
        keep_worst(views);
    return true;
}

bool jobs_await(const struct lookup *lookup, GPtrArray *views, GError **err)
{
    const JobRef *ref = lookup->filter->jobs[0];
    if (ref->tasks || ref->has_component)
        return error_set(err, ERR__BAD_INPUT, "cannot wait for %s: it is only part of a job",
                         job_ref_format(ref, lookup->pool));

    g_autoptr(GError) failure = NULL;
    const struct call call = {VERB__JOB_WAIT, lookup->cluster, outcome_wait_request(ref->id, true, lookup->pool)};
    const JobPage *page = outcome_await(lookup->link, lookup->pool, call, outcome_has_job, &failure);
    if (page)
        return add_queued(views, page, err);
    if (error_code(failure) == ERR__INVALID_JOB)
        return recall_outcome(lookup, views, err);
    g_propagate_error(err, g_steal_pointer(&failure));
    return false;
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

struct skerry_job *jobs_export(const GPtrArray *views)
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
