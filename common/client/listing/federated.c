#include "common/client/listing/federated.h"

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

static bool names_jobs(const struct federated_query *query)
{
    return query->jobs && query->jobs->n_jobs > 0;
}

static GPtrArray *origins_of(client *link, const JobFilter *filter, GError **err)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();

    for (size_t i = 0; i < filter->n_jobs; i++) {
        const char *origin = client_origin(link, filter->jobs[i]->id, err);

        if (!origin)
            return NULL;
        if (!g_ptr_array_find_with_equal_func(clusters, origin, g_str_equal, NULL))
            g_ptr_array_add(clusters, (void *)origin);
    }
    return g_steal_pointer(&clusters);
}

bool selection_is_federation(const struct cluster_selection *selection, const client *link)
{
    return !selection->clusters && !selection->local &&
           (selection->federation || selection->siblings ||
            list_contains_any_case(client_conf(link)->federation_parameters, "fed_display"));
}

JobFilter__Scope selection_job_scope(const struct cluster_selection *selection, const client *link)
{
    if (selection->siblings)
        return JOB_FILTER__SCOPE__WITH_OFFERS;
    if (selection->clusters || selection->local)
        return JOB_FILTER__SCOPE__LOCAL;
    return selection_is_federation(selection, link) ? JOB_FILTER__SCOPE__ORIGINATING : JOB_FILTER__SCOPE__SUBMITTED;
}

static GPtrArray *choose_clusters(const struct federated_query *query, client *link, GError **err)
{
    const struct cluster_selection *selection = query->selection;

    if (selection->siblings && !selection->clusters && !selection->local)
        return client_federation(link, err);
    if (names_jobs(query) && !selection->clusters && !selection->local)
        return origins_of(link, query->jobs, err);
    return selection_is_federation(selection, link) ? client_federation(link, err)
                                                    : client_clusters(link, selection->clusters, err);
}

static bool ask(federated_listing *listing, const struct federated_query *query, struct source from, GError **err)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GError) failure = NULL;

    if (query->fetch(query->context, from, rows, &failure)) {
        listing->row_count += rows->len;
        g_ptr_array_add(listing->answers, g_steal_pointer(&rows));
        return true;
    }
    if (++listing->missing == listing->clusters->len) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return false;
    }
    error_prefix(&failure, "cluster %s is left out", from.cluster);
    if (query->on_missing)
        query->on_missing(query->context, failure);
    g_ptr_array_add(listing->answers, NULL);
    return true;
}

/* A job that is named by its id is listed by its origin as well as by the cluster that runs it. */
static void drop_repeats(const federated_listing *listing, const struct federated_query *query, arena *pool)
{
    g_autoptr(GHashTable) answer_by_key = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < listing->answers->len; i++) {
        GPtrArray *rows = listing->answers->pdata[i];
        for (guint j = rows ? rows->len : 0; j-- > 0;) {
            char *key = query->identify(query->context, rows->pdata[j], pool);
            const GPtrArray *first = g_hash_table_lookup(answer_by_key, key);
            if (first && first != rows)
                g_ptr_array_remove_index_fast(rows, j);
            else
                g_hash_table_insert(answer_by_key, key, rows);
        }
    }
}

static void free_rows(void *rows)
{
    if (rows)
        g_ptr_array_unref(rows);
}

federated_listing *federated_list(client *link, const struct federated_query *query, arena *pool, GError **err)
{
    GPtrArray *clusters = choose_clusters(query, link, err);
    if (!clusters)
        return NULL;

    g_autoptr(federated_listing) listing = g_new(federated_listing, 1);
    *listing = (federated_listing){clusters, g_ptr_array_new_with_free_func(free_rows)};
    if (clusters->len > 1)
        client_skip_silent_clusters(link, true);
    EACH_ITEM (const char, cluster, clusters)
        if (!ask(listing, query, (struct source){link, cluster, pool}, err))
            return NULL;
    if (query->identify && names_jobs(query) && clusters->len > 1)
        drop_repeats(listing, query, pool);
    return g_steal_pointer(&listing);
}

void federated_listing_free(federated_listing *listing)
{
    g_ptr_array_unref(listing->clusters);
    g_ptr_array_unref(listing->answers);
    g_free(listing);
}

GPtrArray *federated_listing_rows(const federated_listing *listing)
{
    GPtrArray *rows = g_ptr_array_sized_new((guint)listing->row_count);

    for (guint i = 0; i < listing->answers->len; i++)
        if (listing->answers->pdata[i])
            g_ptr_array_extend(rows, listing->answers->pdata[i], NULL, NULL);
    return rows;
}

bool federated_listing_check_complete(const federated_listing *listing, const struct federated_query *query,
                                      GError **err)
{
    const char *named = query->selection->clusters;
    const bool wants_each = names_jobs(query) || (named && g_ascii_strcasecmp(named, "all") != 0);

    return !listing->missing || !wants_each ||
           error_set(err, ERR__UNREACHABLE, "%u of %u clusters did not answer", listing->missing,
                     listing->clusters->len);
}
