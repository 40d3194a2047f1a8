/* skerry-dbd: keeps the policy, the history of jobs and the ledger of usage in PostgreSQL, and answers reports. */
#include <malloc.h>
#include <stdio.h>

#include "common/conf/dbd.h"
#include "common/daemon/daemon.h"
#include "common/daemon/log.h"
#include "dbd/admin/command.h"
#include "dbd/allocation/leases.h"
#include "dbd/allocation/lineage.h"
#include "dbd/db/migrate.h"
#include "dbd/dispatch/admission.h"
#include "dbd/dispatch/beacon.h"
#include "dbd/dispatch/dispatch.h"
#include "dbd/ingest/feeds.h"
#include "dbd/policy/people_map.h"
#include "dbd/policy/publisher.h"

enum {
    READERS = 8,
    OWN_READERS = 2,
    BEACON_MS = 1000,
    DATABASE_RETRY_MS = 100,
    STANDBY_RETRY_MS = 500,
};

struct dbd {
    struct server server;
    arena *pool;
    uv_timer_t timer;
    bool ready;       /* it is the primary, and the schema is up to date */
    bool standing_by; /* another dbd was last found to be the primary */
    bool confirming;  /* that this one still is */
    bool stopping;
    bool database_failing;
    unsigned connections; /* the writer's; like the next two, the writer has it while confirming */
    bool has_reconnected;
    bool has_new_people;
    arena *beacon_pool; /* while a beacon is being loaded */
    const DbdBeacon *beacon;
};

static void tick(uv_timer_t *timer);

static bool load_beacon(void *context, db *conn, GError **err)
{
    struct dbd *dbd = context;

    dbd->beacon = beacon_load(conn, dbd->beacon_pool, err);
    return dbd->beacon != NULL;
}

static bool update_people(struct dbd *dbd, db *conn, GError **err)
{
    g_autoptr(peers) trusted = bus_peers(dbd->server.bus);

    return people_map_update(conn, dbd->server.conf->site_name, trusted, &dbd->has_new_people, err);
}

static bool prepare_database(void *context, db *conn, GError **err)
{
    return migrate(conn, err) && update_people(context, conn, err) && load_beacon(context, conn, err);
}

/* A query straight after a restart must wait for the controllers that have not had time to be heard. */
static void start_serving(struct dbd *dbd)
{
    dbd->ready = true;
    dbd->standing_by = false;
    publisher_become_primary(dbd->server.publisher);
    uv_timer_start(&dbd->timer, tick, BEACON_MS, BEACON_MS);
    for (size_t i = 0; i < dbd->beacon->n_clusters; i++) {
        const ClusterEntry *cluster = dbd->beacon->clusters[i];
        struct address controller = {ROLE_CTLD, g_intern_string(cluster->site), g_intern_string(cluster->name)};

        if (cluster->beacon)
            feeds_receive_beacon(dbd->server.feeds, controller, cluster->beacon);
    }
}

static bool yields_to_another(struct dbd *dbd, const GError *err)
{
    if (!err || error_code(err) != ERR__DISABLED || dbd->stopping)
        return false;
    if (!dbd->standing_by)
        log_info("%s; standing by", err->message);
    dbd->standing_by = true;
    dbd->ready = false;
    uv_timer_start(&dbd->timer, tick, STANDBY_RETRY_MS, STANDBY_RETRY_MS);
    return true;
}

/* Beginning a transaction keeps the writer's connection open, or claims the database again. */
static bool confirm_lock(void *context, db *conn, GError **err)
{
    struct dbd *dbd = context;

    dbd->has_reconnected |= db_count_connections(conn) != dbd->connections;
    dbd->connections = db_count_connections(conn);
    return lineage_check(conn, err) && update_people(dbd, conn, err);
}

/* A standby that has been promoted may lack the last edits, which the controllers must then forget too. */
static void note_lock(void *context, const GError *err)
{
    struct dbd *dbd = context;

    dbd->confirming = false;
    if (!err && (dbd->has_reconnected || dbd->has_new_people)) {
        dbd->has_reconnected = dbd->has_new_people = false;
        publisher_refresh(dbd->server.publisher);
    }
    yields_to_another(dbd, err);
}

static void note_database(struct dbd *dbd, const GError *err)
{
    if (err && !dbd->ready && error_code(err) != ERR__UNREACHABLE)
        daemon_abort(err);
    if (err && !dbd->database_failing)
        log_error("%s; trying again", err->message);
    if (!err && (dbd->database_failing || !dbd->ready))
        log_info("the database is ready");
    dbd->database_failing = err != NULL;
}

static void send_beacon(void *context, const GError *err)
{
    struct dbd *dbd = context;
    G_GNUC_UNUSED g_autoptr(arena) pool = g_steal_pointer(&dbd->beacon_pool);

    if (dbd->stopping || !dbd->ready)
        return;
    note_database(dbd, err);
    if (!err)
        bus_tell(dbd->server.bus, (struct address){ROLE_EVERYONE}, VERB__DBD_BEACON, dbd->beacon);
}

static void become_primary(void *context, const GError *err)
{
    struct dbd *dbd = context;

    if (!dbd->stopping && !yields_to_another(dbd, err)) {
        note_database(dbd, err);
        if (!err)
            start_serving(dbd);
    }
    send_beacon(dbd, err);
}

static void tick(uv_timer_t *timer)
{
    struct dbd *dbd = timer->data;

    if (g_hash_table_size(dbd->server.requests) == 0) /* a report's memory goes back as soon as it is done */
        malloc_trim(0);
    if (dbd->ready)
        feeds_tick(dbd->server.feeds);
    if (dbd->ready && !dbd->confirming) {
        dbd->confirming = true;
        db_workers_submit(dbd->server.writer, (struct db_task){confirm_lock, note_lock, dbd});
    }
    if (dbd->beacon_pool)
        return;
    dbd->beacon_pool = arena_new();
    if (dbd->ready)
        db_workers_submit(dbd->server.own_readers, (struct db_task){load_beacon, send_beacon, dbd});
    else
        db_workers_submit(dbd->server.writer, (struct db_task){prepare_database, become_primary, dbd});
}

static void refuse_early(struct dbd *dbd, const struct message *message)
{
    g_autoptr(GError) err = NULL;

    error_set(&err, ERR__UNREACHABLE, "skerry-dbd is waiting for PostgreSQL");
    if (message->envelope->has_id && !dbd->standing_by)
        bus_refuse(dbd->server.bus, message, err);
}

static void receive(void *context, struct message *message)
{
    struct dbd *dbd = context;
    Verb verb = message->envelope->verb;
    g_autoptr(arena) unclaimed = NULL;

    if (!dbd->ready) {
        unclaimed = message->pool;
        refuse_early(dbd, message);
    } else if (verb == VERB__FEED_BATCH) {
        feeds_receive_batch(dbd->server.feeds, message);
    } else if (verb == VERB__SLICE_REPORT) {
        lease_manager_take_report(dbd->server.lease_manager, message);
    } else if (verb == VERB__CLUSTER_BEACON) {
        unclaimed = message->pool;
        feeds_receive_beacon(dbd->server.feeds, message->from, message->body);
        publisher_receive_beacon(dbd->server.publisher, message->from, message->body);
    } else if (verb == VERB__POLICY_PUT && message->envelope->failure) {
        unclaimed = message->pool;
        publisher_receive_refusal(dbd->server.publisher, message->from, message->envelope->failure);
    } else if (verb == VERB__ADMISSION_CHECK) {
        unclaimed = message->pool;
        admissions_receive(dbd->server.admissions, message);
    } else if (message->envelope->has_id && !message->envelope->is_reply) {
        dispatch_request(&dbd->server, message);
    } else {
        unclaimed = message->pool;
    }
}

static void connected(void *context)
{
    struct dbd *dbd = context;

    if (dbd->ready)
        feeds_note_reconnection(dbd->server.feeds);
    tick(&dbd->timer);
}

static void note_edit(struct server *server)
{
    feeds_note_edit(server->feeds);
}

static bus *open_bus(struct dbd *dbd, GError **err)
{
    const struct dbd_conf *conf = dbd->server.conf;
    struct bus_settings settings = {conf->bus_host, conf->bus_port, conf->bus_logins,
                                    .self = {ROLE_DBD, g_intern_string(conf->site_name)}};

    return bus_open(dbd->server.loop, &settings,
                    (struct bus_listener){.receive = receive, .connected = connected, .context = dbd}, err);
}

static void *start(const struct daemon *daemon, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(findings) found = findings_new();
    struct dbd *dbd = ARENA_NEW(pool, struct dbd, 1);
    struct server *server = &dbd->server;

    server->loop = daemon->loop;
    server->conf = dbd_conf_load(pool, daemon->conf_path, found, err);
    if (!server->conf || !findings_check(found, FINDING_UNSAFE, err) || !daemon_become(server->conf->slurm_user, err))
        return NULL;
    daemon_list_unused(found);
    server->bus = open_bus(dbd, err);
    if (!server->bus)
        return NULL;

    server->writer = db_workers_open(server->loop, &server->conf->storage, DB_WRITE, 1);
    server->readers = db_workers_open(server->loop, &server->conf->storage, DB_READ, READERS);
    server->own_readers = db_workers_open(server->loop, &server->conf->storage, DB_READ, OWN_READERS);
    server->requests = g_hash_table_new(g_str_hash, g_str_equal);
    server->feeds = feeds_open(server);
    server->admissions = admissions_open(server);
    server->publisher = publisher_open(server, note_edit);
    server->lease_manager = lease_manager_open(server);
    uv_timer_init(server->loop, &dbd->timer);
    dbd->timer.data = dbd;
    uv_timer_start(&dbd->timer, tick, 0, DATABASE_RETRY_MS);
    dbd->pool = g_steal_pointer(&pool);
    return dbd;
}

static void stop(void *state)
{
    struct dbd *dbd = state;
    struct server *server = &dbd->server;

    dbd->stopping = true;
    db_workers_stop(server->writer);
    db_workers_stop(server->readers);
    db_workers_stop(server->own_readers);
    admissions_close(server->admissions);
    feeds_close(server->feeds);
    lease_manager_close(server->lease_manager);
    publisher_close(server->publisher);
    db_workers_close(server->writer);
    db_workers_close(server->readers);
    db_workers_close(server->own_readers);
    bus_close(server->bus);
    uv_close((uv_handle_t *)&dbd->timer, NULL);
}

static void finish(void *state)
{
    struct dbd *dbd = state;

    g_hash_table_unref(dbd->server.requests);
    arena_free(dbd->pool);
}

/* The build makes the manual pages and the completion from these. */
static gboolean print_tables(const char *option G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,
                             void *context G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    arena *pool = arena_new();

    for (const struct setting *row = dbd_settings; row->key; row++)
        printf("dbd keys\t%s\t%s\n", row->key, setting_explain(row, pool));
    command_print_tables(pool);
    arena_free(pool);
    exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    static const GOptionEntry options[] = {
        {"tables", 0, G_OPTION_FLAG_NO_ARG | G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, print_tables},
        {0},
    };
    static const struct daemon_program program = {
        .name = "skerry-dbd",
        .summary = "Keeps accounts, the history of jobs and the ledger of usage in PostgreSQL.",
        .options = options,
        .own_conf = "slurmdbd.conf",
        .start = start,
        .stop = stop,
        .finish = finish,
    };

    /* With a heap each, every thread would keep the memory of the largest report that it has ever made. */
    mallopt(M_ARENA_MAX, 1);
    return daemon_main(argc, argv, &program);
}
