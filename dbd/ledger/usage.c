/* Counters are rebuilt from sums of the ledger, with one sum for each stretch of time between two resets. */
#include "dbd/ledger/usage.h"

#include "dbd/ledger/segments.h"

#define EXEMPT_QOS "FROM qos WHERE 'nodecay' = ANY(string_to_array(lower(flags), ','))"

static bool load_exemptions(db *link, tally *counters, GError **err)
{
    g_autoptr(db_rows) rows = db_query(link, SQL("SELECT name " EXEMPT_QOS), err);

    while (rows && db_next(rows))
        tally_exempt(counters, db_text(rows, 0));
    return rows != NULL;
}

/* Adds their times, in order, to cuts. Before the present period, only a QOS's own resets still matter. */
static bool load_resets(db *link, tally *counters, const char *cluster, int64_t until, GArray *cuts, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(link,
                 SQL("WITH past AS (SELECT * FROM usage_resets WHERE cluster = $1 AND at <= $2)"
                     " SELECT max(at), qos, account, user_name, partition FROM past WHERE qos IS NOT NULL"
                     " OR at >= (SELECT coalesce(max(at), 0) FROM past WHERE qos IS NULL AND account IS NULL)"
                     " GROUP BY qos, account, user_name, partition ORDER BY 1",
                     DB_TEXT(cluster), DB_INT(until)),
                 err);

    while (rows && db_next(rows)) {
        struct ledger_reset reset = {cluster,          db_text(rows, 1), db_text(rows, 2),
                                     db_text(rows, 3), db_text(rows, 4), .at = db_int(rows, 0)};

        tally_note_reset(counters, &reset);
        g_array_append_val(cuts, reset.at);
    }
    return rows != NULL;
}

static bool load_sums(db *link, tally *counters, const struct book *book, struct window window, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query, SQL("SELECT resource, seconds, decayed, " CHARGE_COLUMNS " FROM"
                              " (SELECT charge, resource, sum(seconds) AS seconds, sum(decayed) AS decayed FROM "));
    sums_add_usage(query, book, window);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, resource) AS sums JOIN charges ON id = charge"));

    g_autoptr(db_rows) rows = db_query(link, db_builder_statement(query), err);
    while (rows && db_next(rows)) {
        struct charge charge = charge_read(pool, rows, 3);

        tally_add_sum(counters, &charge, &(struct sum){window, db_text(rows, 0), db_real(rows, 1), db_real(rows, 2)});
    }
    return rows != NULL;
}

static tally *load_past(db *link, const struct book *book, int64_t until, int64_t last_reset, GError **err)
{
    g_autoptr(tally) counters = tally_new(book->cluster, book->half_life);
    g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(int64_t));
    struct window window = {0};

    if (!load_exemptions(link, counters, err) || !load_resets(link, counters, book->cluster, last_reset, cuts, err))
        return NULL;
    g_array_append_val(cuts, until);
    for (unsigned i = 0; i < cuts->len; i++) {
        window = (struct window){window.end, CLAMP(g_array_index(cuts, int64_t, i), window.end, until)};
        if (window.start < window.end && !load_sums(link, counters, book, window, err))
            return NULL;
    }
    return g_steal_pointer(&counters);
}

UsageCounters *usage_in_book(db *link, arena *pool, const struct book *book, int64_t when, GError **err)
{
    g_autoptr(tally) counters = load_past(link, book, when, when, err);

    return counters ? tally_take(counters, pool, true) : NULL;
}

UsageCounters *usage_at(db *link, arena *pool, const char *cluster, int64_t when, GError **err)
{
    struct book book;

    return book_read(link, cluster, &book, err) ? usage_in_book(link, pool, &book, when, err) : NULL;
}

tally *usage_rebuild(db *link, const struct book *book, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(tally) counters = load_past(link, book, book->as_of, INT64_MAX, err);
    g_autoptr(GPtrArray) unfinished = counters ? segments_unfinished(link, pool, book, err) : NULL;

    if (!unfinished)
        return NULL;
    for (unsigned i = 0; i < unfinished->len; i++)
        tally_add(counters, unfinished->pdata[i], book->as_of);
    return g_steal_pointer(&counters);
}

const char *usage_basis(db *link, arena *pool, const struct book *book, GError **err)
{
    g_autoptr(db_rows) rows = db_query(
        link,
        SQL("SELECT concat_ws(' ', $2::bigint, (SELECT count(*) FROM usage_resets WHERE cluster = $1),"
            " (SELECT imports FROM feeds WHERE cluster = $1), ARRAY(SELECT name " EXEMPT_QOS " ORDER BY name))",
            DB_TEXT(book->cluster), DB_INT(book->half_life)),
        err);

    return rows && db_next(rows) ? db_text_in(pool, rows, 0) : NULL;
}
