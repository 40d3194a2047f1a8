/* One review while it is being worked out. Private to this folder. */
#pragma once

#include "common/policy/tree.h"
#include "dbd/ledger/sums.h"
#include "dbd/server/request.h"
#include "proto/review.pb-c.h"

#define SECONDS_PER_HOUR 3600.0

struct studied_cluster {
    const ClusterEntry *entry;
    struct book book;
    ClusterFigures *figures;
    const Policy *policy; /* NULL if it has been deleted, or took no part in the period */
};

/* An account, in the one tree that the clusters' trees are merged into. */
struct project {
    AccountFigures *figures;
    struct project *parent;
    GPtrArray *children;
    GHashTable *own_users;              /* UserFigures of its own use, by name */
    GHashTable *all_users;              /* a set, with those beneath it */
    const struct studied_cluster *home; /* where it has used most */
    double home_hours;
    double hours_here; /* on the cluster that is being read */
    bool is_shown;
};

struct study {
    struct request *request;
    const ReviewQuery *query;
    Review *review;
    ReviewSummary *summary;
    struct window window;
    GPtrArray *clusters;
    GHashTable *projects; /* by name */
};

/* The steps of a review, in order. Each adds its tables. */
bool study_clusters(const struct study *study, GError **err);
bool study_cluster_use(const struct study *study, GError **err);
bool study_accounts(const struct study *study, GError **err);
bool study_fairshare(const struct study *study, GError **err);
bool study_waits(const struct study *study, GError **err);

void project_free(void *account);
