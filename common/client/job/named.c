#include "common/client/job/named.h"

#include "common/base/limits.h"
#include "common/client/history/row.h"
#include "common/client/listing/listing.h"
#include "common/job/ref.h"

static const char *find_origin(client *link, uint32_t id, const char *cluster, GError **err)
{
    uint32_t number = id >> JOB_ID_LOCAL_BITS;
    const Directory *directory = cluster ? client_directory(link, err) : NULL;
    const char *named = directory ? client_cluster(link, cluster, err) : NULL;
    if (!named)
        return cluster ? NULL : client_origin(link, id, err);
    const char *federation = client_entry(link, named)->federation;
    for (size_t i = 0; number && federation && i < directory->n_clusters; i++)
        if (directory->clusters[i]->number == number && g_strcmp0(directory->clusters[i]->federation, federation) == 0)
            return directory->clusters[i]->name;
    return named;
}

static bool add_operand(GPtrArray *jobs, client *link, const char *operand, const char *cluster, arena *pool,
                        GError **err)
{
    const char *suffix = strchrnul(operand, ';');
    g_autofree char *ids = g_strndup(operand, suffix - operand);
    JobFilter filter = JOB_FILTER__INIT;
    if (!job_ref_parse_list(ids, &filter, pool, err))
        return false;
    for (size_t i = 0; i < filter.n_jobs; i++) {
        struct named_job *job = ARENA_NEW(pool, struct named_job, 1);
        job->ref = filter.jobs[i];
        if (job->ref->has_step)
            return error_set(err, ERR__BAD_INPUT, "%s is a step: name a job", job_ref_format(job->ref, pool));
        if (!(job->origin = find_origin(link, job->ref->id, *suffix ? suffix + 1 : cluster, err)))
            return false;
        g_ptr_array_add(jobs, job);
    }
    return filter.n_jobs > 0 || error_set(err, ERR__BAD_INPUT, "\"%s\" names no job", operand);
}

GPtrArray *named_jobs(client *link, char **operands, const char *cluster, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    for (char **operand = operands; *operand; operand++)
        if (!add_operand(jobs, link, *operand, cluster, pool, err))
            return NULL;
    if (jobs->len > 0)
        return g_steal_pointer(&jobs);
    error_set(err, ERR__BAD_INPUT, "name at least one job");
    return NULL;
}

HistoryQuery *named_job_history(const struct named_job *job, arena *pool)
{
    HistoryQuery *query = PB_NEW(pool, history_query);
    query->scope = PB_NEW(pool, cluster_scope);
    query->filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, query->scope, names, job->origin);
    PB_SET(query->scope, follow, true);
    PB_ADD(pool, query->filter, jobs, job->ref);
    return query;
}

bool named_job_is_unknown(const struct named_job *job, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    return error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no record of job %s", job->origin,
                     job_ref_format(job->ref, pool));
}

struct found_jobs {
    arena *pool;
    GPtrArray *views;
};

static bool add_recorded(void *context, const void *reply, GError **err)
{
    const struct found_jobs *found = context;
    const HistoryPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++) {
        struct history_row *row = history_job_row(page, page->jobs[i], found->pool, err);
        if (!row)
            return false;
        g_ptr_array_add(found->views, &row->view);
    }
    return true;
}

bool named_job_find_in_history(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err)
{
    const struct call call = {VERB__HISTORY_LIST, NULL, named_job_history(job, pool)};

    if (!client_list(link, pool, call, add_recorded, &(struct found_jobs){pool, views}, err))
        return false;
    return views->len > 0 || error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %s", job->origin,
                                       job_ref_format(job->ref, pool));
}

bool named_job_find(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err)
{
    g_autoptr(GError) failure = NULL;
    JobQuery query = JOB_QUERY__INIT;

    query.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, query.filter, jobs, job->ref);
    PB_SET(&query, hidden_partitions, true);
    if (!listing_jobs((struct source){link, job->origin, pool}, &query, views, &failure) &&
        error_code(failure) != ERR__INVALID_JOB) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return false;
    }
    return views->len > 0 || named_job_find_in_history(link, job, views, pool, err);
}
