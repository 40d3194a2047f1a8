/* Which clusters a report is about, and what of each the caller may see. */
#pragma once

#include "dbd/server/request.h"
#include "proto/history.pb-c.h"

/* A page is about one cluster. They come in the order of their names. */
struct page_scope {
    const ClusterEntry *cluster; /* NULL if there is none */
    const ReportCursor *cursor;  /* within it */
    const char **named;          /* the clusters that were asked about */
    size_t n_named;
    bool is_named;              /* if not, it is there only for the jobs that it ran for them */
    bool is_alone;              /* in the scope */
    ProtobufCBinaryData *later; /* a cursor at the start of each cluster after it */
    size_t n_later;
};

/* Those that a scope means, by name, in the request's pool. */
Directory *scope_clusters(struct request *request, const ClusterScope *scope, GError **err);

/* Finds the cluster that this page is about. Notices name the clusters
 * whose history up to a time dbd could not get. ERR__INVALID_CLUSTER if one that is named is unknown. */
bool scope_enter(struct request *request, const ClusterScope *scope, int64_t since, int64_t until,
                 struct page_scope *page_scope, GError **err);

/* Whether a list of users names the caller alone, whose own records are open to them everywhere. */
bool scope_is_own(const struct request *request, const char *const *users, size_t count);

/* Finds out whether the page's cluster is open to the caller (see access.h) and, if is_noted, says so if it is not. */
bool scope_check_admission(struct request *request, const struct page_scope *page_scope, bool is_noted, GError **err);

/* Appends " AND column = ANY(names)", unless there are no names. */
void scope_add_names(db_builder *query, const char *column, struct db_value names);

/* Appends what PrivateData makes of a query for something of a kind (enum private_flag): unless the caller may see it
 * all, the column user_name must be the caller's, or the expression accounts, an array, hold one that they coordinate.
 * In a cluster that is closed to them, only the former will do. */
void scope_add_privacy(db_builder *query, const struct request *request, const ClusterEntry *cluster, uint32_t kind,
                       const char *accounts);
