/* Listings that span clusters: which clusters to ask, and asking each so that a silent one does not spoil the rest. */
#pragma once

#include "common/client/listing/listing.h"

/* The options of Slurm's commands that choose clusters. With none of them, it is the local cluster. */
struct cluster_selection {
    const char *clusters; /* -M: a comma list, or "all" */
    bool local;
    bool federation;
    bool siblings; /* a row from every cluster where a job is queued */
};

/* Whether the selection, or else FederationParameters=fed_display, asks for every member of the federation. */
bool selection_is_federation(const struct cluster_selection *selection, const client *link);

/* Which of its jobs each cluster is to list, so that a job that runs away from its origin has one row. */
JobFilter__Scope selection_job_scope(const struct cluster_selection *selection, const client *link);

struct federated_query {
    const struct cluster_selection *selection;
    const JobFilter *jobs; /* optional: if it names jobs, their origins are the clusters to ask */
    void *context;

    /* Appends one cluster's rows, as listing_jobs does. */
    bool (*fetch)(void *context, struct source from, GPtrArray *rows, GError **err);
    /* Optional: a key, in pool, that is the same in two clusters' rows for one job or step. Only one is kept. */
    char *(*identify)(void *context, const void *row, arena *pool);
    /* Optional: is told of each cluster that is left out, by an error that names it. */
    void (*on_missing)(void *context, const GError *why);
};

typedef struct federated_listing {
    GPtrArray *clusters; /* names, which the link owns */
    GPtrArray *answers;  /* for each cluster: an array of rows, or NULL if it did not answer */
    guint missing;       /* how many did not */
    size_t row_count;    /* as they were fetched */
} federated_listing;

/* Fails only if no cluster answers. The rows are in pool. With several clusters, it leaves the link skipping silent
 * ones. */
federated_listing *federated_list(client *link, const struct federated_query *query, arena *pool, GError **err);
void federated_listing_free(federated_listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(federated_listing, federated_listing_free)

/* The rows of all the clusters, in a new array. */
GPtrArray *federated_listing_rows(const federated_listing *listing);

/* Fails if a cluster is missing and the query named clusters or jobs, since part of such an answer would mislead. */
bool federated_listing_check_complete(const federated_listing *listing, const struct federated_query *query,
                                      GError **err);
