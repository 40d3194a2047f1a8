/* The reports that have come are dealt with in one round, a transaction on the writer, and the leases go out once that
 * has committed. A round that fails is dropped, since the controllers repeat themselves. */
#include "dbd/allocation/leases.h"

#include "common/allocation/lease.h"
#include "common/base/each.h"
#include "common/daemon/log.h"
#include "dbd/allocation/balances.h"
#include "dbd/allocation/eligible.h"
#include "dbd/allocation/lineage.h"
#include "dbd/policy/publisher.h"

/* Short of an edit, an allocation's total changes only by use that drew on no slice. */
enum {
    TOTALS_SECONDS = 30
};

struct report {
    const char *cluster;
    Slice slice;
};

struct round {
    arena *pool;
    GHashTable *reports; /* by allocation: a GArray of struct report */
    GArray *in_reach;    /* of struct address */
    Leases **leases;     /* for each of those */
};

/* What each allocation has for its controllers. Only rounds touch it. */
struct totals {
    arena *pool;
    GHashTable *views; /* by id */
    cluster_set *eligible;
    int64_t version;
    int64_t loaded_at; /* by the monotonic clock */
};

struct lease_manager {
    struct server *server;
    struct round *gathering;
    struct round *running;
    struct totals totals;
};

static struct round *round_new(void)
{
    struct round *round = g_new0(struct round, 1);

    round->pool = arena_new();
    round->reports = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    return round;
}

static void round_free(struct round *round)
{
    g_clear_pointer(&round->in_reach, g_array_unref);
    g_hash_table_unref(round->reports);
    arena_free(round->pool);
    g_free(round);
}

static bool refresh_totals(struct totals *totals, db *conn, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL("SELECT number FROM policy_version"), err);
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;

    if (!rows || !db_next(rows))
        return false;
    if (db_int(rows, 0) == totals->version &&
        g_get_monotonic_time() - totals->loaded_at < TOTALS_SECONDS * G_TIME_SPAN_SECOND)
        return true;

    g_autoptr(arena) pool = arena_new();
    const AllocationPage *page = allocation_balances(conn, pool, now, err);
    cluster_set *eligible = page ? clusters_eligible(conn, err) : NULL;
    if (!eligible)
        return false;
    g_clear_pointer(&totals->eligible, cluster_set_free);
    g_hash_table_remove_all(totals->views);
    for (size_t i = 0; i < page->n_allocations; i++)
        g_hash_table_insert(totals->views, &page->allocations[i]->allocation->id, page->allocations[i]);
    arena_free(totals->pool);
    *totals = (struct totals){g_steal_pointer(&pool), totals->views, eligible, db_int(rows, 0), g_get_monotonic_time()};
    return true;
}

static struct slice_entry *entry_of(arena *pool, struct slice_table *table, uint64_t allocation, const char *cluster)
{
    for (size_t i = 0; i < table->count; i++)
        if (g_str_equal(table->entries[i].cluster, cluster))
            return &table->entries[i];
    table->entries = arena_grow(pool, table->entries, table->count, sizeof *table->entries);

    struct slice_entry *entry = &table->entries[table->count++];
    *entry = (struct slice_entry){arena_strdup(pool, cluster), SLICE__INIT};
    entry->slice.allocation = allocation;
    return entry;
}

/* A cluster that has been deleted is not waited for. */
static bool load_entries(db *conn, arena *pool, struct slice_table *table, uint64_t allocation, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn,
                                       SQL("SELECT cluster, granted, returned, spent, reserved, wanted, serial, turn,"
                                           " in_doubt AND cluster IN (SELECT name FROM clusters), was_leased,"
                                           " cluster IN (" CLOSED_CLUSTERS ")"
                                           " FROM budget_slices WHERE budget = $1 ORDER BY cluster",
                                           DB_INT(allocation)),
                                       err);

    while (rows && db_next(rows)) {
        struct slice_entry *entry = entry_of(pool, table, allocation, db_text(rows, 0));

        entry->slice.granted = db_int(rows, 1);
        entry->slice.returned = db_int(rows, 2);
        entry->slice.spent = db_int(rows, 3);
        entry->slice.reserved = db_int(rows, 4);
        entry->slice.wanted = db_int(rows, 5);
        entry->slice.serial = (uint64_t)db_int(rows, 6);
        entry->turn = db_int(rows, 7);
        entry->in_doubt = db_bool(rows, 8);
        entry->was_leased = db_bool(rows, 9);
        entry->has_left = db_bool(rows, 10);
    }
    return rows != NULL;
}

static void store_entry(db *conn, const struct slice_entry *entry)
{
    const Slice *slice = &entry->slice;

    db_queue(conn,
             SQL("INSERT INTO budget_slices VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
                 " ON CONFLICT (budget, cluster) DO UPDATE"
                 " SET (granted, returned, spent, reserved, wanted, serial, turn, in_doubt, was_leased)"
                 " = ($3, $4, $5, $6, $7, $8, $9, $10, $11)",
                 DB_INT(slice->allocation), DB_TEXT(entry->cluster), DB_INT(slice->granted), DB_INT(slice->returned),
                 DB_INT(slice->spent), DB_INT(slice->reserved), DB_INT(slice->wanted), DB_INT(slice->serial),
                 DB_INT(entry->turn), DB_BOOL(entry->in_doubt), DB_BOOL(entry->was_leased)));
}

/* NULL if the cluster is out of reach. */
static Leases *leases_for(const struct round *round, const char *cluster)
{
    for (size_t i = 0; i < round->in_reach->len; i++)
        if (g_str_equal(g_array_index(round->in_reach, struct address, i).cluster, cluster))
            return round->leases[i];
    return NULL;
}

static void set_terms(struct slice_table *table, const struct round *round, const AllocationView *view)
{
    table->total = view->allocation->total - allocation_amount(view->shared_out);
    for (size_t i = 0; i < round->in_reach->len; i++)
        table->shares +=
            allocation_applies_on(view->allocation, g_array_index(round->in_reach, struct address, i).cluster);
}

static void send_lease(const struct round *round, const char *cluster, Lease lease)
{
    Leases *leases = leases_for(round, cluster);

    if (leases)
        PB_ADD(round->pool, leases, leases, arena_copy(round->pool, &lease, sizeof lease));
}

/* A report that is not believed is handed back as it came, so that a controller whose policy is only out of date waits
 * quietly for the new one. */
static void take_report(const struct lease_manager *lease_manager, struct slice_table *table, struct report *report,
                        const AllocationView *view)
{
    const struct round *round = lease_manager->running;
    const uint64_t allocation = report->slice.allocation;
    const size_t count = table->count;
    struct slice_entry *entry = entry_of(round->pool, table, allocation, report->cluster);

    entry->is_barred = view && !cluster_set_has(lease_manager->totals.eligible, allocation, report->cluster);
    if (!view || slice_entry_is_believed(entry)) {
        slice_table_take_report(entry, &report->slice);
        return;
    }
    log_recurring_error("cluster %s reports a slice of allocation %s, which is not for it", report->cluster,
                        view->allocation->name);
    table->count = count; /* without the entry, if that is new */
    send_lease(round, report->cluster,
               (Lease){PROTOBUF_C_MESSAGE_INIT(&lease__descriptor), &report->slice, .ceiling = table->total});
}

/* An allocation that has been deleted has nothing to give, but its controllers still get their answer. */
static bool grant_slices(const struct lease_manager *lease_manager, db *conn, const GArray *reports, GError **err)
{
    const struct round *round = lease_manager->running;
    const uint64_t allocation = g_array_index(reports, struct report, 0).slice.allocation;
    const AllocationView *view = g_hash_table_lookup(lease_manager->totals.views, &allocation);
    struct slice_table table = {0};

    if (!load_entries(conn, round->pool, &table, allocation, err))
        return false;
    if (view)
        set_terms(&table, round, view);
    for (size_t i = 0; i < reports->len; i++)
        take_report(lease_manager, &table, &g_array_index(reports, struct report, i), view);
    for (struct slice_entry *entry = table.entries; entry < table.entries + table.count; entry++) {
        entry->in_reach = leases_for(round, entry->cluster) != NULL;
        entry->is_barred = !cluster_set_has(lease_manager->totals.eligible, allocation, entry->cluster);
    }
    slice_table_grant(&table);
    for (struct slice_entry *entry = table.entries; entry < table.entries + table.count; entry++) {
        send_lease(round, entry->cluster, slice_table_lease(&table, entry));
        if (view)
            store_entry(conn, entry);
    }
    return true;
}

static bool run_round(void *context, db *conn, GError **err)
{
    struct lease_manager *lease_manager = context;

    if (!lineage_check(conn, err) || !refresh_totals(&lease_manager->totals, conn, err))
        return false;
    EACH_VALUE (const GArray, reports, lease_manager->running->reports)
        if (!grant_slices(lease_manager, conn, reports, err))
            return false;
    return true;
}

static void begin_round(struct lease_manager *lease_manager);

static void finish_round(void *context, const GError *err)
{
    struct lease_manager *lease_manager = context;
    struct round *round = g_steal_pointer(&lease_manager->running);

    for (size_t i = 0; !err && i < round->in_reach->len; i++)
        if (round->leases[i]->n_leases > 0)
            bus_tell(lease_manager->server->bus, g_array_index(round->in_reach, struct address, i), VERB__SLICE_LEASE,
                     round->leases[i]);
    round_free(round);
    begin_round(lease_manager);
}

static void begin_round(struct lease_manager *lease_manager)
{
    if (lease_manager->running || !lease_manager->gathering)
        return;

    struct round *round = lease_manager->running = g_steal_pointer(&lease_manager->gathering);
    round->in_reach = publisher_in_reach(lease_manager->server->publisher);
    round->leases = ARENA_NEW(round->pool, Leases *, round->in_reach->len);
    for (size_t i = 0; i < round->in_reach->len; i++)
        round->leases[i] = PB_NEW(round->pool, leases);
    db_workers_submit(lease_manager->server->writer, (struct db_task){run_round, finish_round, lease_manager});
}

static void gather(struct round *round, const char *cluster, const Slice *slice)
{
    GArray *reports = g_hash_table_lookup(round->reports, &slice->allocation);

    if (!reports) {
        reports = g_array_new(false, false, sizeof(struct report));
        g_hash_table_insert(round->reports, arena_copy(round->pool, &slice->allocation, sizeof slice->allocation),
                            reports);
    }
    g_array_append_vals(reports, &(struct report){cluster, *slice}, 1);
}

void lease_manager_take_report(struct lease_manager *lease_manager, struct message *message)
{
    G_GNUC_UNUSED g_autoptr(arena) pool = message->pool;
    const SliceReports *reports = message->body;

    if (!publisher_knows(lease_manager->server->publisher, message->from))
        return;
    if (!lease_manager->gathering)
        lease_manager->gathering = round_new();
    for (size_t i = 0; i < reports->n_slices; i++)
        gather(lease_manager->gathering, message->from.cluster, reports->slices[i]);
    begin_round(lease_manager);
}

struct lease_manager *lease_manager_open(struct server *server)
{
    struct lease_manager *lease_manager = g_new0(struct lease_manager, 1);

    lease_manager->server = server;
    lease_manager->totals.pool = arena_new();
    lease_manager->totals.views = g_hash_table_new(g_int64_hash, g_int64_equal);
    return lease_manager;
}

void lease_manager_close(struct lease_manager *lease_manager)
{
    g_clear_pointer(&lease_manager->gathering, round_free);
    g_hash_table_unref(lease_manager->totals.views);
    g_clear_pointer(&lease_manager->totals.eligible, cluster_set_free);
    arena_free(lease_manager->totals.pool);
    g_free(lease_manager);
}
