/* A job's id says which cluster to ask, unless -M or --local does. */
#include "cli/scontrol/job_query.h"

#include "cli/option/keyword.h"
#include "common/base/each.h"
#include "common/client/listing/federated.h"
#include "common/job/ref.h"

bool job_query_parse(char **words, JobFilter *filter, arena *pool, GError **err)
{
    for (; *words; words++) {
        const struct keyword_pair pair = keyword_split(*words, pool);
        const bool is_ids = pair.value && keyword_matches(pair.key, "job*id");

        if (pair.value && !is_ids && keyword_matches(pair.key, "jobn*ame|name"))
            PB_ADD(pool, filter, names, pair.value);
        else if (!job_ref_parse_list(is_ids ? pair.value : *words, filter, pool, err))
            return false;
    }
    return true;
}

bool job_query_each_cluster(struct session *session, JobFilter *filter, cluster_visitor visit, void *context,
                            GError **err)
{
    if (session->cluster_name || session->local)
        PB_SET(filter, scope, JOB_FILTER__SCOPE__LOCAL);

    const JobFilter whole = *filter;
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();
    const char **origins = ARENA_NEW(session->pool, const char *, whole.n_jobs);
    struct source at = {0};

    if (!whole.n_jobs)
        return session_connect(session, &at, err) && visit(context, at, err);
    for (size_t i = 0; i < whole.n_jobs; i++) {
        if (!session_connect_for_job(session, whole.jobs[i]->id, &at, err))
            return false;
        origins[i] = at.cluster;
        if (!g_ptr_array_find_with_equal_func(clusters, at.cluster, g_str_equal, NULL))
            g_ptr_array_add(clusters, (void *)at.cluster);
    }

    bool succeeded = true;

    EACH_ITEM (const char, cluster, clusters) {
        filter->n_jobs = 0;
        filter->jobs = NULL;
        for (size_t i = 0; i < whole.n_jobs; i++) {
            if (g_str_equal(origins[i], cluster))
                PB_ADD(session->pool, filter, jobs, whole.jobs[i]);
        }
        at.cluster = cluster;
        succeeded = succeeded && visit(context, at, err);
    }
    *filter = whole;
    return succeeded;
}

struct search {
    JobQuery query;
    job_lister list;
    GPtrArray *rows;
};

static bool search_cluster(void *context, struct source at, GError **err)
{
    struct search *search = context;

    return search->list(at, &search->query, search->rows, err);
}

static bool search_members(struct session *session, struct search *search, GError **err)
{
    g_autoptr(GPtrArray) members = client_federation(session->link, err);

    if (!members)
        return false;
    EACH_ITEM (const char, member, members) {
        if (!search_cluster(search, (struct source){session->link, member, session->pool}, err))
            return false;
    }
    return true;
}

bool job_query_list(struct session *session, JobFilter *filter, job_lister list, GPtrArray *rows, GError **err)
{
    struct search search = {JOB_QUERY__INIT, list, rows};

    search.query.filter = filter;
    PB_SET(&search.query, hidden_partitions, session->all_partitions || filter->n_jobs);

    const struct cluster_selection selection = {session->cluster_name, session->local, session->federation,
                                                session->siblings};
    struct source local = {0};

    if (!session_connect(session, &local, err))
        return false;
    if (selection_is_federation(&selection, local.link) && (selection.siblings || !filter->n_jobs)) {
        PB_SET(filter, scope, selection_job_scope(&selection, local.link));
        return search_members(session, &search, err);
    }
    return job_query_each_cluster(session, filter, search_cluster, &search, err);
}
