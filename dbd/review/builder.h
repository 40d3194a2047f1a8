/* The state of one skerry review while its figures are worked out. Private to this folder. */
#pragma once

#include "common/policy/tree.h"
#include "dbd/ledger/sums.h"
#include "dbd/server/request.h"
#include "proto/review.pb-c.h"

#define SECONDS_PER_HOUR 3600.0

struct reviewed_cluster {
    const ClusterEntry *entry;
    struct ledger_state ledger;
    ClusterFigures *figures;
    const Policy *policy; /* NULL if it has been deleted, or took no part in the period */
};

/* An account, in the one tree that the clusters' trees are merged into. */
struct project {
    AccountFigures *figures;
    struct project *parent;
    GPtrArray *children;
    GHashTable *own_users;               /* UserFigures of its own use, by name */
    GHashTable *all_users;               /* a set, with those beneath it */
    const struct reviewed_cluster *home; /* where it has used most */
    double home_hours;
    double hours_here; /* on the cluster that is being read */
    bool is_shown;
};

struct review_builder {
    struct request *request;
    const ReviewQuery *query;
    Review *review;
    ReviewSummary *summary;
    struct window window;
    GPtrArray *clusters;
    GHashTable *projects; /* by name */
};

/* The steps of a review, in order. Each adds its tables. */
bool review_add_clusters(const struct review_builder *builder, GError **err);
bool review_add_cluster_use(const struct review_builder *builder, GError **err);
bool review_add_accounts(const struct review_builder *builder, GError **err);
bool review_add_fairshare(const struct review_builder *builder, GError **err);
bool review_add_waits(const struct review_builder *builder, GError **err);

void project_free(void *account);
