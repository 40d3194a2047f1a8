#include "federation/metrics/collector.h"

#include <unistd.h>

#include "common/base/each.h"

enum {
    TIMEOUT_MS = 3000 /* well within the ten seconds that Prometheus waits */
};

struct collector {
    router *routes;
    arena *pool;
    GPtrArray *queries;
    size_t unanswered;
    uv_timer_t end;
    struct snapshot snapshot;
    void (*done)(void *context, const struct snapshot *snapshot);
    void *context;
};

struct query {
    struct routed_request routed;
    struct collector *collector;
    struct cluster_status *status; /* NULL in the one for the directory */
};

static void on_closed(uv_handle_t *end)
{
    struct collector *collector = end->data;

    g_ptr_array_unref(collector->queries);
    arena_free(collector->pool);
    g_free(collector);
}

void collector_cancel(struct collector *collector)
{
    EACH_ITEM (struct query, query, collector->queries)
        router_cancel(collector->routes, &query->routed);
    uv_close((uv_handle_t *)&collector->end, on_closed);
}

static void on_end(uv_timer_t *end)
{
    struct collector *collector = end->data;

    collector_cancel(collector);
    collector->done(collector->context, &collector->snapshot);
}

static void on_answer(void *context, const Envelope *reply);

static void ask(struct collector *collector, Verb verb, struct cluster_status *status)
{
    struct query *query = ARENA_NEW(collector->pool, struct query, 1);
    Envelope *request = PB_NEW(collector->pool, envelope);

    request->verb = verb;
    envelope_stamp(request);
    request->cluster = status ? status->cluster->name : NULL;
    request->caller = router_own_caller(collector->pool);
    PB_SET(request, dispensable, true);
    *query = (struct query){{request, on_answer, query}, collector, status};
    g_ptr_array_add(collector->queries, query);
    collector->unanswered++;
    router_ask(collector->routes, &query->routed);
}

static void ask_controllers(struct collector *collector, const Directory *listing)
{
    struct snapshot *snapshot = &collector->snapshot;

    snapshot->directory = listing;
    snapshot->clusters = ARENA_NEW(collector->pool, struct cluster_status, listing->n_clusters);
    for (size_t i = 0; i < listing->n_clusters; i++) {
        const ClusterEntry *cluster = listing->clusters[i];
        if (!cluster->site)
            continue;
        const bool is_ours = g_str_equal(cluster->site, listing->site);
        struct cluster_status *status = &snapshot->clusters[snapshot->count++];
        *status = (struct cluster_status){cluster, cluster->reachable && !is_ours};
        if (cluster->reachable && is_ours)
            ask(collector, VERB__DIAGNOSIS, status);
    }
}

static void on_answer(void *context, const Envelope *reply)
{
    const struct query *query = context;
    struct collector *collector = query->collector;

    if (!reply->failure && query->status) {
        query->status->diagnosis = pb_unpack_lenient(collector->pool, &diagnosis__descriptor, reply->body, NULL);
        query->status->is_up = query->status->diagnosis != NULL;
    } else if (!reply->failure) {
        ask_controllers(collector, pb_unpack_lenient(collector->pool, &directory__descriptor, reply->body, NULL));
    }
    if (--collector->unanswered == 0)
        uv_timer_start(&collector->end, on_end, 0, 0);
}

struct collector *collector_start(uv_loop_t *loop, router *routes,
                                  void (*done)(void *context, const struct snapshot *snapshot), void *context)
{
    struct collector *collector = g_new(struct collector, 1);

    *collector = (struct collector){routes, arena_new(), g_ptr_array_new(), .done = done, .context = context};
    uv_timer_init(loop, &collector->end);
    collector->end.data = collector;
    uv_timer_start(&collector->end, on_end, TIMEOUT_MS, 0);
    ask(collector, VERB__DIRECTORY, NULL);
    return collector;
}
