/* Which clusters may have some of each allocation, and which may charge use to it. */
#pragma once

#include "dbd/ledger/state.h"

/* Queries for pairs of an allocation's id and a cluster. A cluster is eligible if the allocation's list has it, it has
 * the allocation's account, and its site has not left. */
#define ELIGIBLE_CLUSTERS \
    "SELECT budgets.id, cluster FROM budgets JOIN associations USING (account)" \
    " WHERE user_name IS NULL AND cluster NOT IN (" CLOSED_CLUSTERS ")" \
    " AND (clusters IS NULL OR cluster = ANY(string_to_array(clusters, ',')))"
#define LEASED_CLUSTERS "SELECT budget, cluster FROM budget_slices WHERE was_leased"

/* A set of such pairs. */
typedef struct cluster_set cluster_set;

cluster_set *clusters_eligible(db *conn, GError **err);
cluster_set *clusters_leased(db *conn, GError **err);

/* Those that have, or once had, the account of an allocation with a Start. */
cluster_set *clusters_with_account(db *conn, GError **err);

bool cluster_set_has(const cluster_set *set, uint64_t allocation, const char *cluster);
void cluster_set_free(cluster_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cluster_set, cluster_set_free)
