/* Counters are rebuilt from sums of the ledger, with one sum for each stretch of time between two resets. */
#include "dbd/ledger/usage.h"

#include "dbd/ledger/segments.h"

#define EXEMPT_QOS "FROM qos WHERE 'nodecay' = ANY(string_to_array(lower(flags), ','))"

struct usage_walk {
    struct ledger_state ledger;
    const char *only;
    counter_set *counters; /* NULL before the first step */
    int64_t reached;
};

static bool load_exemptions(db *conn, counter_set *counters, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL("SELECT name " EXEMPT_QOS), err);

    while (rows && db_next(rows))
        counters_exempt(counters, db_text(rows, 0));
    return rows != NULL;
}

/* Adds their times, in order, to cuts. Before the present period, only a QOS's own resets still matter. */
static bool load_resets(db *conn, counter_set *counters, const char *cluster, int64_t until, GArray *cuts, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("WITH past AS (SELECT * FROM usage_resets WHERE cluster = $1 AND at <= $2)"
                     " SELECT max(at), qos, account, user_name, partition FROM past WHERE qos IS NOT NULL"
                     " OR at >= (SELECT coalesce(max(at), 0) FROM past WHERE qos IS NULL AND account IS NULL)"
                     " GROUP BY qos, account, user_name, partition ORDER BY 1",
                     DB_TEXT(cluster), DB_INT(until)),
                 err);

    while (rows && db_next(rows)) {
        struct ledger_reset reset = {cluster,          db_text(rows, 1), db_text(rows, 2),
                                     db_text(rows, 3), db_text(rows, 4), .at = db_int(rows, 0)};

        counters_note_reset(counters, &reset);
        g_array_append_val(cuts, reset.at);
    }
    return rows != NULL;
}

/* For sums whose charges are new to the counters. */
static bool load_charges(db *conn, counter_set *counters, const GArray *sums, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t *ids = ARENA_NEW(pool, int64_t, sums->len);
    size_t count = 0;

    for (unsigned i = 0; i < sums->len; i++)
        if (g_hash_table_add(seen, &g_array_index(sums, struct sum, i).charge))
            ids[count++] = g_array_index(sums, struct sum, i).charge;

    g_autoptr(db_rows) rows =
        db_query(conn, SQL("SELECT " CHARGE_COLUMNS " FROM charges WHERE id = ANY($1)", DB_INTS(ids, count)), err);
    while (rows && db_next(rows)) {
        struct charge charge = charge_read(pool, rows, 0);

        counters_note_charge(counters, &charge);
    }
    return rows != NULL;
}

static bool count_until(usage_walk *walk, db *conn, int64_t until, GError **err)
{
    const struct window window = {walk->reached, until};
    g_autoptr(db_builder) query = db_builder_new();

    if (window.start >= window.end)
        return true;
    db_builder_add(query, SQL("SELECT charge, resource, sum(seconds), sum(decayed) FROM "));
    sums_add_usage(query, &walk->ledger, window);
    db_builder_add(query, SQL(walk->only ? " AS parts WHERE resource = ?" : " AS parts", DB_TEXT(walk->only)));
    db_builder_add(query, SQL(" GROUP BY charge, resource"));

    g_autoptr(db_rows) rows = sums_query(conn, db_binary_results(db_builder_statement(query)), err);
    g_autoptr(GArray) unknown_charges = g_array_new(false, false, sizeof(struct sum));
    while (rows && db_next(rows)) {
        const struct sum sum = {db_int(rows, 0), window, db_text(rows, 1), db_real(rows, 2), db_real(rows, 3)};

        if (!counters_add_sum(walk->counters, &sum))
            g_array_append_val(unknown_charges, sum);
    }
    if (!rows || (unknown_charges->len > 0 && !load_charges(conn, walk->counters, unknown_charges, err)))
        return false;
    for (unsigned i = 0; i < unknown_charges->len; i++)
        counters_add_sum(walk->counters, &g_array_index(unknown_charges, struct sum, i));
    walk->reached = until;
    return true;
}

static bool count_afresh(usage_walk *walk, db *conn, int64_t until, int64_t last_reset, GError **err)
{
    g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(int64_t));

    g_clear_pointer(&walk->counters, counters_free);
    walk->counters = counters_new(walk->ledger.cluster, walk->ledger.half_life);
    walk->reached = 0;
    if (!load_exemptions(conn, walk->counters, err) ||
        !load_resets(conn, walk->counters, walk->ledger.cluster, last_reset, cuts, err))
        return false;
    for (unsigned i = 0; i < cuts->len; i++)
        if (!count_until(walk, conn, MIN(g_array_index(cuts, int64_t, i), until), err))
            return false;
    return count_until(walk, conn, until, err);
}

usage_walk *usage_walk_new(const struct ledger_state *ledger, const char *only)
{
    return g_memdup2(&(usage_walk){*ledger, only}, sizeof(usage_walk));
}

void usage_walk_free(usage_walk *walk)
{
    g_clear_pointer(&walk->counters, counters_free);
    g_free(walk);
}

/* A reset takes back use that has been counted, so the walk then starts again. */
UsageCounters *usage_walk_to(usage_walk *walk, db *conn, arena *pool, int64_t when, GError **err)
{
    g_autoptr(db_rows) resets =
        db_query(conn,
                 SQL("SELECT FROM usage_resets WHERE cluster = $1 AND at > $2 AND at <= $3 LIMIT 1",
                     DB_TEXT(walk->ledger.cluster), DB_INT(walk->reached), DB_INT(when)),
                 err);

    if (!resets)
        return NULL;
    const bool goes_on = walk->counters && walk->reached <= when && db_count(resets) == 0;
    if (!(goes_on ? count_until(walk, conn, when, err) : count_afresh(walk, conn, when, when, err)))
        return NULL;
    counters_age(walk->counters, when);
    return counters_take(walk->counters, pool, true);
}

counter_set *usage_rebuild(db *conn, const struct ledger_state *ledger, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(usage_walk) walk = usage_walk_new(ledger, NULL);

    db_prefer_indexes(conn);
    g_autoptr(GPtrArray) unfinished =
        count_afresh(walk, conn, ledger->as_of, INT64_MAX, err) ? segments_unfinished(conn, pool, ledger, err) : NULL;

    if (!unfinished)
        return NULL;
    for (unsigned i = 0; i < unfinished->len; i++)
        counters_add(walk->counters, unfinished->pdata[i], ledger->as_of);
    return g_steal_pointer(&walk->counters);
}

const char *usage_basis(db *conn, arena *pool, const struct ledger_state *ledger, GError **err)
{
    g_autoptr(db_rows) rows = db_query(
        conn,
        SQL("SELECT concat_ws(' ', $2::bigint, (SELECT count(*) FROM usage_resets WHERE cluster = $1),"
            " (SELECT imports FROM feeds WHERE cluster = $1), ARRAY(SELECT name " EXEMPT_QOS " ORDER BY name))",
            DB_TEXT(ledger->cluster), DB_INT(ledger->half_life)),
        err);

    return rows && db_next(rows) ? db_text_in(pool, rows, 0) : NULL;
}
