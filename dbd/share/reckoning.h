/* Where each of a cluster's associations stands at some moment: its usage, from the ledger, and its fairshare. The
 * controller reaches the same figures from the counters that it is sent, with the same code. */
#pragma once

#include "common/policy/fairshare.h"
#include "common/policy/tres.h"
#include "dbd/serve/request.h"
#include "proto/share.pb-c.h"

/* One cluster's part of the usage. */
struct contribution {
    const char *cluster;
    double *usage; /* by the index of a tree's node, like the arrays below */
};

struct reckoning {
    const ClusterSettings *settings;
    struct tree *tree;
    struct contribution *contributions;
    size_t contribution_count;
    double *usage;
    struct fairshare *shares;

    /* On this cluster alone. */
    const UsageEntry **own_use;
    struct tres_list *seconds_to_run; /* only if the query asks for resources */
};

/* Fills *result, which the caller clears whatever the outcome. On the first page of a listing, adds notices about
 * what is not counted. */
bool reckoning_make(struct request *request, const ShareQuery *query, int64_t when, struct reckoning *result,
                    GError **err);
void reckoning_clear(struct reckoning *reckoning);
typedef struct reckoning share_reckoning;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(share_reckoning, reckoning_clear)
