/* A snapshot is every cluster's policy at one version. One is loaded at a time, so a burst of edits costs few. A lost
 * message needs no timer: the controller's next beacon shows that it lacks the version. */
#include "dbd/policy/publisher.h"

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "common/policy/departure.h"
#include "common/policy/position.h"
#include "dbd/policy/clusters.h"
#include "dbd/policy/departures.h"
#include "dbd/policy/policy.h"

enum {
    SILENCE_MS = 2500, /* beacons come each second */
    WAIT_MS = 7000,    /* less than a command waits by default */
    CHECK_MS = 100,
};

struct snapshot {
    arena *pool;
    uint64_t serial;
    Policy **policies;
    const Directory *clusters;
};

struct controller {
    struct publisher *publisher;
    struct address address;
    Position stored;
    uint64_t heard_at;   /* 0 once it has said that it is leaving */
    bool is_editing;     /* a task of the writer's is at work for it */
    const char *refusal; /* interned: why it does not take the policy that it was last sent; or NULL */
};

/* An edit whose reply waits until the controllers have stored the change. */
struct waiter {
    struct request *request;
    uint64_t serial;  /* of the first snapshot that has its change */
    Position version; /* of that snapshot, once it is loaded */
    uint64_t deadline;
};

struct publisher {
    struct server *server;
    void (*edited)(struct server *server);
    uv_timer_t timer;   /* runs while there are waiters */
    uint64_t opened_at; /* when this dbd became the primary */
    struct snapshot current;
    struct snapshot loading;
    uint64_t wanted_serial;
    GHashTable *controllers; /* by cluster */
    GQueue waiters;
};

static uint64_t now_of(const struct publisher *publisher)
{
    return uv_now(publisher->server->loop);
}

static const Policy *find_policy(const struct publisher *publisher, const char *cluster)
{
    for (Policy **policy = publisher->current.policies; policy && *policy; policy++)
        if (g_str_equal((*policy)->cluster, cluster))
            return *policy;
    return NULL;
}

/* Just after dbd starts, a controller has not had time to be heard. */
static bool is_reachable(const struct publisher *publisher, const struct controller *controller)
{
    const uint64_t heard_at = controller ? controller->heard_at : publisher->opened_at;

    return heard_at && now_of(publisher) - heard_at < SILENCE_MS;
}

static bool may_yet_confirm(const struct publisher *publisher, const struct controller *controller)
{
    return is_reachable(publisher, controller) && !(controller && controller->refusal);
}

/* The first cluster from an index on whose controller lacks a version; the count of clusters if there is none. One
 * whose site has left is waited for while it answers, and is never missed. */
static size_t find_lagging(const struct publisher *publisher, const Position *version, size_t from, bool only_awaited)
{
    const Directory *known = publisher->current.clusters;

    for (; from < known->n_clusters; from++) {
        const struct controller *controller = g_hash_table_lookup(publisher->controllers, known->clusters[from]->name);

        if (departure_is_done(known->clusters[from]->departure) && !(controller && only_awaited))
            continue;
        if (known->clusters[from]->beacon && (!controller || position_compare(&controller->stored, version) < 0) &&
            (!only_awaited || may_yet_confirm(publisher, controller)))
            break;
    }
    return from;
}

static void note_lagging(const struct publisher *publisher, struct request *request, const char *cluster)
{
    const struct controller *controller = g_hash_table_lookup(publisher->controllers, cluster);

    if (controller && controller->refusal)
        request_notice(request, "cluster \"%s\" keeps its old policy until it is upgraded: %s", cluster,
                       controller->refusal);
    else
        request_notice(request, "cluster \"%s\" has not confirmed the change: it will get it when it is next in reach",
                       cluster);
}

static void release(struct publisher *publisher, const struct waiter *waiter)
{
    const Directory *known = publisher->current.clusters;

    if (publisher->current.serial < waiter->serial)
        request_notice(waiter->request, "the change is saved, but has not been sent to the controllers yet");
    else
        for (size_t i = 0; (i = find_lagging(publisher, &waiter->version, i, false)) < known->n_clusters; i++)
            note_lagging(publisher, waiter->request, known->clusters[i]->name);
    server_reply(publisher->server, waiter->request);
}

static bool is_due(const struct publisher *publisher, const struct waiter *waiter)
{
    if (now_of(publisher) >= waiter->deadline)
        return true;
    return publisher->current.serial >= waiter->serial &&
           find_lagging(publisher, &waiter->version, 0, true) == publisher->current.clusters->n_clusters;
}

static void release_due(struct publisher *publisher)
{
    while (publisher->waiters.head && is_due(publisher, publisher->waiters.head->data))
        release(publisher, g_queue_pop_head(&publisher->waiters));
    if (!publisher->waiters.head)
        uv_timer_stop(&publisher->timer);
}

static void check_waiters(uv_timer_t *timer)
{
    release_due(timer->data);
}

static void send_if_behind(const struct publisher *publisher, struct controller *controller)
{
    const Policy *policy = find_policy(publisher, controller->address.cluster);

    if (!policy || !is_reachable(publisher, controller) || position_compare(&controller->stored, policy->version) >= 0)
        return;
    controller->refusal = NULL;
    bus_tell(publisher->server->bus, controller->address, VERB__POLICY_PUT, policy);
}

static bool load_snapshot(void *context, db *conn, GError **err)
{
    struct snapshot *snapshot = &((struct publisher *)context)->loading;

    snapshot->clusters = clusters_list(conn, snapshot->pool, err);
    snapshot->policies = snapshot->clusters ? policy_load_all(conn, snapshot->pool, err) : NULL;
    for (Policy **policy = snapshot->policies; policy && *policy; policy++)
        departures_apply(*policy, snapshot->clusters, snapshot->pool);
    return snapshot->policies != NULL;
}

static void load_if_stale(struct publisher *publisher);

/* After a failure, the next beacon tries again. */
static void publish_snapshot(void *context, const GError *err)
{
    struct publisher *publisher = context;
    struct snapshot loaded = publisher->loading;

    publisher->loading = (struct snapshot){0};
    if (err) {
        arena_free(loaded.pool);
        return;
    }
    for (GList *link = publisher->waiters.head; link && *loaded.policies; link = link->next) {
        struct waiter *waiter = link->data;

        if (waiter->serial > publisher->current.serial)
            waiter->version = *loaded.policies[0]->version;
    }
    g_clear_pointer(&publisher->current.pool, arena_free);
    publisher->current = loaded;
    EACH_VALUE (struct controller, controller, publisher->controllers)
        send_if_behind(publisher, controller);
    release_due(publisher);
    load_if_stale(publisher);
}

static void load_if_stale(struct publisher *publisher)
{
    if (publisher->loading.pool || publisher->current.serial == publisher->wanted_serial)
        return;
    publisher->loading = (struct snapshot){arena_new(), publisher->wanted_serial};
    db_workers_submit(publisher->server->own_readers, (struct db_task){load_snapshot, publish_snapshot, publisher});
}

void publisher_refresh(struct publisher *publisher)
{
    publisher->wanted_serial++;
    load_if_stale(publisher);
}

void publisher_reply_when_stored(struct publisher *publisher, struct request *request)
{
    struct waiter *waiter = ARENA_NEW(request->pool, struct waiter, 1);

    *waiter = (struct waiter){request, publisher->wanted_serial + 1, .deadline = now_of(publisher) + WAIT_MS};
    g_queue_push_tail(&publisher->waiters, waiter);
    uv_timer_start(&publisher->timer, check_waiters, CHECK_MS, CHECK_MS);
    publisher_refresh(publisher);
}

/* A controller can be ahead only if the database was restored from a backup. */
static bool take_new_incarnation(void *context G_GNUC_UNUSED, db *conn, GError **err)
{
    return db_run(
        conn, SQL("UPDATE policy_version SET incarnation = greatest(incarnation + 1, $1)", DB_INT(g_get_real_time())),
        err);
}

static bool finish_draining(void *context, db *conn, GError **err)
{
    const struct controller *controller = context;

    return clusters_finish_draining(conn, controller->address.cluster, err);
}

static void finish_editing(void *context, const GError *err)
{
    struct controller *controller = context;

    controller->is_editing = false;
    if (err)
        return;
    publisher_refresh(controller->publisher);
    controller->publisher->edited(controller->publisher->server);
}

static bool has_drained(const Policy *policy, const ClusterBeacon *beacon)
{
    for (size_t i = 0; i < policy->n_members; i++)
        if (g_str_equal(policy->members[i]->cluster, policy->cluster) &&
            policy->members[i]->state == MEMBER__STATE__DRAIN_REMOVE)
            return beacon->pending_jobs == 0 && beacon->running_jobs == 0;
    return false;
}

static void edit_if_needed(struct publisher *publisher, struct controller *controller, const ClusterBeacon *beacon)
{
    const Policy *policy = find_policy(publisher, controller->address.cluster);

    if (!policy || controller->is_editing || publisher->current.serial != publisher->wanted_serial)
        return;
    const int order = position_compare(&controller->stored, policy->version);
    if (order < 0 || (order == 0 && !has_drained(policy, beacon)))
        return;
    log_info("cluster %s %s", policy->cluster,
             order > 0 ? "has a later policy than the database: replacing it"
                       : "has drained, and leaves its federation");
    controller->is_editing = true;
    db_workers_submit(publisher->server->writer,
                      (struct db_task){order > 0 ? take_new_incarnation : finish_draining, finish_editing, controller});
}

/* A cluster's name belongs to the site that registered it. */
static bool is_from_its_site(const struct publisher *publisher, struct address controller)
{
    const Directory *known = publisher->current.clusters;

    for (size_t i = 0; known && i < known->n_clusters; i++)
        if (g_str_equal(known->clusters[i]->name, controller.cluster) && known->clusters[i]->site)
            return g_strcmp0(known->clusters[i]->site, controller.site) == 0;
    return true;
}

void publisher_become_primary(struct publisher *publisher)
{
    publisher->opened_at = now_of(publisher);
    EACH_VALUE (struct controller, controller, publisher->controllers)
        controller->heard_at = publisher->opened_at;
    publisher_refresh(publisher);
}

void publisher_receive_beacon(struct publisher *publisher, struct address from, const ClusterBeacon *beacon)
{
    struct controller *controller = g_hash_table_lookup(publisher->controllers, from.cluster);

    if (!is_from_its_site(publisher, from))
        return;
    if (!controller) {
        controller = g_new0(struct controller, 1);
        controller->publisher = publisher;
        controller->address = from;
        g_hash_table_insert(publisher->controllers, (char *)from.cluster, controller);
    }
    controller->address.site = from.site;
    controller->stored = beacon->policy ? *beacon->policy : (Position)POSITION__INIT;
    controller->heard_at = beacon->leaving ? 0 : now_of(publisher);
    send_if_behind(publisher, controller);
    edit_if_needed(publisher, controller, beacon);
    release_due(publisher);
    load_if_stale(publisher);
}

void publisher_receive_refusal(struct publisher *publisher, struct address from, const Failure *failure)
{
    if (!publisher_knows(publisher, from))
        return;
    struct controller *controller = g_hash_table_lookup(publisher->controllers, from.cluster);
    controller->refusal = g_intern_string(failure->message);
    release_due(publisher);
}

bool publisher_knows(const struct publisher *publisher, struct address controller)
{
    const struct controller *known = g_hash_table_lookup(publisher->controllers, controller.cluster);

    return known && known->address.site == controller.site && is_from_its_site(publisher, controller);
}

GArray *publisher_in_reach(const struct publisher *publisher)
{
    GArray *addresses = g_array_new(false, false, sizeof(struct address));

    EACH_VALUE (const struct controller, controller, publisher->controllers)
        if (is_reachable(publisher, controller))
            g_array_append_val(addresses, controller->address);
    return addresses;
}

struct publisher *publisher_open(struct server *server, void (*edited)(struct server *server))
{
    struct publisher *publisher = g_new0(struct publisher, 1);

    publisher->server = server;
    publisher->edited = edited;
    publisher->wanted_serial = 1;
    publisher->controllers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    uv_timer_init(server->loop, &publisher->timer);
    publisher->timer.data = publisher;
    return publisher;
}

static void free_publisher(uv_handle_t *timer)
{
    g_free(timer->data);
}

void publisher_close(struct publisher *publisher)
{
    while (publisher->waiters.head)
        release(publisher, g_queue_pop_head(&publisher->waiters));
    g_clear_pointer(&publisher->current.pool, arena_free);
    g_hash_table_unref(publisher->controllers);
    uv_close((uv_handle_t *)&publisher->timer, free_publisher);
}
