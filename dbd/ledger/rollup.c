/* Each span is summed from what is already there when it ends: a day from segments, a longer span from days. */
#include "dbd/ledger/rollup.h"

#include "dbd/ledger/days.h"

enum {
    DELAY_SECONDS = 3600,       /* most late records have come by then */
    WORK_MICROSECONDS = 100000, /* the writer has other work */
};

void rollup_discard(db *conn, struct ledger_state *ledger, int64_t from)
{
    if (from >= ledger->rolled_until)
        return;
    days_discard(conn, ledger, from);
    ledger->rolled_until = from > 0 ? rollup_floor(from, DAY) : NOT_ROLLED;
    db_queue(conn, SQL("WITH sizes AS (DELETE FROM size_rollups WHERE cluster = $1 AND start_time + span > $2)"
                       " DELETE FROM rollups WHERE cluster = $1 AND start_time + span > $2",
                       DB_TEXT(ledger->cluster), DB_INT(ledger->rolled_until)));
}

bool rollup_is_current(const struct ledger_state *ledger)
{
    return ledger->as_of == 0 || ledger->rolled_until + DAY > ledger->as_of - DELAY_SECONDS;
}

/* Nothing needs summing before the first segment. */
static bool place_watermark(db *conn, struct ledger_state *ledger, GError **err)
{
    struct window extent = {ledger->as_of - DELAY_SECONDS};

    if (!sums_widen(conn, ledger->cluster, ledger->as_of, &extent, err))
        return false;
    ledger->rolled_until = rollup_floor(extent.start, DAY);
    return true;
}

static bool store_usage(db *conn, const struct ledger_state *ledger, struct window window, GError **err)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query,
                   SQL("INSERT INTO rollups (cluster, span, start_time, resource, charges, seconds, decayed)"
                       " SELECT ?, ?, ?, resource, array_agg(charge), array_agg(seconds), array_agg(decayed) FROM"
                       " (SELECT charge, resource, sum(seconds) AS seconds, sum(decayed) AS decayed FROM ",
                       DB_TEXT(ledger->cluster), DB_INT(window.end - window.start), DB_INT(window.start)));
    sums_add_usage(query, ledger, window);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, resource OFFSET 0) AS sums GROUP BY resource"));

    g_autoptr(db_rows) stored = sums_query(conn, db_builder_statement(query), err);
    return stored != NULL;
}

static bool store_sizes(db *conn, const struct ledger_state *ledger, struct window window, GError **err)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query, SQL("INSERT INTO size_rollups (cluster, span, start_time, charges, sizes, jobs, seconds)"
                              " SELECT ?, ?, ?, array_agg(charge), array_agg(size), array_agg(jobs), array_agg(seconds)"
                              " FROM (SELECT charge, size, sum(jobs)::bigint AS jobs, sum(seconds)::bigint AS seconds"
                              " FROM ",
                              DB_TEXT(ledger->cluster), DB_INT(window.end - window.start), DB_INT(window.start)));
    sums_add_sizes(query, ledger, window, ROLLUP_SIZE_RESOURCE);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, size) AS sums WHERE size > 0"));

    g_autoptr(db_rows) stored = sums_query(conn, db_builder_statement(query), err);
    return stored != NULL;
}

static bool roll_day(db *conn, struct ledger_state *ledger, GError **err)
{
    int64_t end = ledger->rolled_until + DAY;

    for (int level = 0; level < ROLLUP_LEVELS && end % rollup_spans[level] == 0; level++) {
        const struct window span = {end - rollup_spans[level], end};

        if (!store_usage(conn, ledger, span, err) || !store_sizes(conn, ledger, span, err))
            return false;
    }
    ledger->rolled_until = end;
    return true;
}

bool rollup_advance(db *conn, struct ledger_state *ledger, bool *is_done, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + WORK_MICROSECONDS;

    db_prefer_indexes(conn);
    if (ledger->rolled_until == NOT_ROLLED && !rollup_is_current(ledger) && !place_watermark(conn, ledger, err))
        return false;
    *is_done = false;
    do {
        if (!(rollup_is_current(ledger) ? days_advance(conn, ledger, is_done, err) : roll_day(conn, ledger, err)))
            return false;
    } while (!*is_done && g_get_monotonic_time() < deadline);
    return true;
}

bool rollup_discard_all(db *conn, int64_t from, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL("SELECT cluster FROM feeds"), err);

    while (rows && db_next(rows)) {
        struct ledger_state ledger;

        if (!ledger_state_read(conn, db_text(rows, 0), &ledger, err))
            return false;
        rollup_discard(conn, &ledger, from);
        ledger_state_write(conn, &ledger);
    }
    return rows != NULL;
}
