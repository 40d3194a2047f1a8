/* The figures that sshare shows for a cluster at some moment: each association's usage, from the ledger, and its
 * fairshare. The controller works out the same figures, with the same code, from the counters that it is sent. */
#pragma once

#include "common/policy/fairshare.h"
#include "common/policy/tres.h"
#include "dbd/ledger/usage.h"
#include "dbd/server/request.h"
#include "proto/share.pb-c.h"

/* One cluster's part of the usage. */
struct contribution {
    const char *cluster;
    usage_walk *walk;
    double *usage; /* by the index of a tree's node, like the arrays below */
};

struct share_table {
    const Policy *policy;
    bool with_resources;
    const ClusterSettings *settings;
    struct tree *tree;
    uint32_t private_data; /* of all the clusters whose use is counted */
    struct contribution *contributions;
    size_t contribution_count;
    double *usage;
    struct fairshare *shares;

    /* On this cluster alone, and only with_resources. */
    const UsageEntry **own_use;
    struct tres_list *seconds_to_run;
};

/* Sets *result up for the cluster of a policy, which it borrows. The caller clears it whatever the outcome. On the
 * first page of a listing, adds notices about what is not counted. */
bool share_table_open(struct request *request, const Policy *policy, bool with_resources, struct share_table *result,
                      GError **err);

/* Works out its figures, in the request's pool, for a moment. A series of moments is cheapest from the earliest. */
bool share_table_compute_at(struct request *request, int64_t when, struct share_table *result, GError **err);
void share_table_clear(struct share_table *table);
typedef struct share_table share_table;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(share_table, share_table_clear)
