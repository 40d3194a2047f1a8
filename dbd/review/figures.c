/* Decides what a review is about: its clusters, its period, and how much of it the caller may see. */
#include "dbd/review/handlers.h"

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "dbd/ledger/rollup.h"
#include "dbd/policy/clusters.h"
#include "dbd/report/scope.h"
#include "dbd/review/builder.h"
#include "dbd/server/access.h"

enum {
    MOST_SAMPLES = 32,
    DEFAULT_DAYS = 365,
    RECENT_DAYS = 31,
};

/* A review tells of all four, so any of them makes it private. */
static bool is_private(const struct request *request, const ClusterEntry *cluster)
{
    const ClusterSettings *settings = cluster->beacon ? cluster->beacon->settings : NULL;
    const struct privileges person = access_person_on(request, cluster->name);

    return !privacy_allows_all(cluster_private_data(request->conf, settings),
                               PRIVATE_USAGE | PRIVATE_JOBS | PRIVATE_ACCOUNTS | PRIVATE_USERS, &person);
}

static bool may_review(struct request *request, const ClusterEntry *cluster)
{
    g_autoptr(GError) closed = NULL;

    if (!access_check_open(request, cluster->name, &closed))
        request_notice(request, "%s", closed->message);
    else if (is_private(request, cluster) && !privileges_is_coordinator(request->person))
        request_notice(request, "cluster %s is left out: its use is private", cluster->name);
    else
        return true;
    return false;
}

static bool choose_clusters(const struct review_builder *builder, GError **err)
{
    struct request *request = builder->request;
    ClusterScope scope = CLUSTER_SCOPE__INIT;
    bool has_left_out = false;

    scope.names = builder->query->clusters;
    scope.n_names = builder->query->n_clusters;
    PB_SET(&scope, all, scope.n_names == 0);

    const Directory *chosen = scope_clusters(request, &scope, err);
    for (size_t i = 0; chosen && i < chosen->n_clusters; i++) {
        struct reviewed_cluster cluster = {chosen->clusters[i]};

        if (!ledger_state_read(request->conn, cluster.entry->name, &cluster.ledger, err))
            return false;
        if (cluster.ledger.as_of == 0)
            continue;
        if (!may_review(request, cluster.entry)) {
            has_left_out = true;
            continue;
        }
        builder->summary->is_restricted |= is_private(request, cluster.entry);
        g_ptr_array_add(builder->clusters, arena_copy(request->pool, &cluster, sizeof cluster));
    }
    if (chosen && chosen->n_clusters == 1 && !access_check_open(request, chosen->clusters[0]->name, err))
        return false;
    if (chosen && builder->clusters->len == 0)
        return has_left_out ? error_set(err, ERR__DENIED, "use is private: a review is for reviewers and coordinators")
                            : error_set(err, ERR__NOT_FOUND, "there is no history to review: see skerry import");
    return chosen && access_check_asked(request, err);
}

/* From the first use to the last, or an empty window at this moment. */
static bool find_extent(const struct review_builder *builder, struct window *extent, GError **err)
{
    const int64_t now = builder->request->now;

    *extent = (struct window){INT64_MAX, 0};
    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters)
        if (!sums_widen(builder->request->conn, cluster->entry->name, now, extent, err))
            return false;
    if (extent->start == INT64_MAX)
        *extent = (struct window){now, now};
    return true;
}

static bool choose_period(struct review_builder *builder, GError **err)
{
    const ReviewQuery *query = builder->query;
    int64_t now = builder->request->now;
    struct window extent = {0};

    if ((!query->has_start_time || !query->has_end_time) && !find_extent(builder, &extent, err))
        return false;
    bool is_long_over = extent.end < now - RECENT_DAYS * DAY && extent.end > query->start_time;
    int64_t end = CLAMP(PB_GET(query, end_time, is_long_over ? extent.end : now), 0, now);
    int64_t start = PB_GET(query, start_time, CLAMP(extent.start, end - DEFAULT_DAYS * DAY, end - 1));

    builder->window = (struct window){MAX(start, 0), end};
    builder->summary->start_time = builder->window.start;
    builder->summary->end_time = end;
    builder->summary->made_time = now;
    return builder->window.start < end ||
           error_set(err, ERR__BAD_INPUT, "the period must start before it ends, and before now");
}

/* The longest span of the rollups that leaves room for half of the samples, or else a second. */
static int64_t unit_of_cuts(struct window window)
{
    for (int level = ROLLUP_LEVELS - 1; level >= 0; level--)
        if (window.end - window.start > MOST_SAMPLES / 2 * rollup_spans[level])
            return rollup_spans[level];
    return 1;
}

/* Cuts at whole units let each piece be read from a few rollups. One that would leave a sliver at an end is skipped. */
static void place_cuts(const struct review_builder *builder)
{
    arena *pool = builder->request->pool;
    struct window window = builder->window;
    int64_t unit = unit_of_cuts(window);
    int64_t step = ((window.end - window.start) / MOST_SAMPLES / unit + 1) * unit;

    PB_ADD(pool, builder->review, cuts, window.start);
    for (int64_t cut = rollup_floor(window.start + step + unit / 2, unit); cut < window.end - step / 2; cut += step)
        PB_ADD(pool, builder->review, cuts, cut);
    PB_ADD(pool, builder->review, cuts, window.end);
}

bool review_handle_figures(struct request *request, GError **err)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();
    g_autoptr(GHashTable) projects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, project_free);
    struct review_builder builder = {request,
                                     request->body,
                                     PB_NEW(request->pool, review),
                                     PB_NEW(request->pool, review_summary),
                                     .clusters = clusters,
                                     .projects = projects};

    request->reply = builder.review;
    PB_ADD(request->pool, builder.review, summary, builder.summary);
    if (!choose_clusters(&builder, err) || !choose_period(&builder, err) || !review_add_clusters(&builder, err))
        return false;
    place_cuts(&builder);
    return builder.query->outline_only ||
           (review_add_cluster_use(&builder, err) && review_add_accounts(&builder, err) &&
            review_add_fairshare(&builder, err) && review_add_waits(&builder, err));
}
