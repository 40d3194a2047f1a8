/* What is down or planned depends on what is free at each moment, so a window is swept from change to change. */
#include "dbd/ledger/days.h"

#define AMOUNT "coalesce(resource_counts[array_position(resource_names, ?)], 0)"

/* As the index of job_runs spells it. */
#define WAITED_IN \
    "holder IS NULL AND touches(least(submit_time, eligible_time, start_time), coalesce(start_time, end_time), ?, ?)"

void days_add_capacity(db_builder *query, const struct ledger_state *ledger, const char *resource)
{
    db_builder_add(query, SQL("(SELECT since, lead(since) OVER (ORDER BY since) AS until, " AMOUNT " AS amount"
                              " FROM capacities WHERE cluster = ?) AS sizes",
                              DB_TEXT(resource), DB_TEXT(ledger->cluster)));
}

/* Rows of a start, an end that may be NULL, and the amount that is had, allocated, down or waited for between them. */
static void add_stays(db_builder *query, const struct ledger_state *ledger, struct window window, const char *resource)
{
    db_builder_add(query, SQL("SELECT since, until, amount, 0, 0, 0 FROM "));
    days_add_capacity(query, ledger, resource);
    db_builder_add(query, SQL(" UNION ALL SELECT first, last, 0, " AMOUNT ", 0, 0 FROM ", DB_TEXT(resource)));
    sums_add_segments(query, ledger, window);
    db_builder_add(query, SQL(" AS held UNION ALL SELECT start_time, end_time, 0, 0, " AMOUNT
                              ", 0 FROM outages WHERE cluster = ?",
                              DB_TEXT(resource), DB_TEXT(ledger->cluster)));
    if (g_str_equal(resource, "cpu"))
        db_builder_add(query, SQL(" UNION ALL SELECT eligible_time, coalesce(start_time, end_time), 0, 0, 0,"
                                  " cpu_count::numeric * job_count FROM job_runs WHERE cluster = ? AND eligible_time "
                                  "IS NOT NULL AND " WAITED_IN,
                                  DB_TEXT(ledger->cluster), DB_INT(window.start), DB_INT(window.end)));
}

void days_add_occupancy(db_builder *query, const struct ledger_state *ledger, struct window window,
                        const char *resource)
{
    db_builder_add(query, SQL("(WITH stays (since, until, had, allocated, down, waiting) AS ("));
    add_stays(query, ledger, window, resource);
    db_builder_add(
        query, SQL("), clipped AS MATERIALIZED (SELECT had::float8, allocated::float8, down::float8,"
                   " waiting::float8, greatest(since, ?) AS first, least(coalesce(until, ?), ?) AS last FROM stays),"
                   " changes (at, free, down, waiting) AS ("
                   " SELECT first, had - allocated, down, waiting FROM clipped WHERE first < last UNION ALL"
                   " SELECT last, allocated - had, -down, -waiting FROM clipped WHERE first < last),"
                   " levels AS (SELECT lead(at) OVER time - at AS seconds, greatest(0, sum(free) OVER time) AS free,"
                   " sum(down) OVER time AS down, coalesce(sum(waiting) OVER time, 0) AS waiting FROM changes"
                   " WINDOW time AS (ORDER BY at ROWS UNBOUNDED PRECEDING))"
                   " SELECT (SELECT sum(allocated * (last - first)) FROM clipped WHERE first < last) AS allocated,"
                   " sum(seconds * least(down, free)) AS down,"
                   " sum(seconds * least(waiting, greatest(0, free - down))) AS planned,"
                   " sum(seconds * waiting) AS wanted FROM levels)",
                   DB_INT(window.start), DB_INT(ledger->as_of), DB_INT(window.end)));
}

void days_add_waits(db_builder *query, const struct ledger_state *ledger, struct window window)
{
    db_builder_add(query,
                   SQL("(SELECT coalesce(account, 'root') AS account, string_agg(int8send(coalesce(cpu_count, 1) << 32"
                       " | least(greatest(0, start_time::numeric - coalesce(eligible_time, submit_time)),"
                       " 4294967295)::bigint), '') AS waits FROM job_runs WHERE cluster = ? AND " WAITED_IN
                       " AND start_time >= ? AND start_time < ? GROUP BY 1)",
                       DB_TEXT(ledger->cluster), DB_INT(window.start), DB_INT(window.end), DB_INT(window.start),
                       DB_INT(window.end)));
}

void days_discard(db *conn, const struct ledger_state *ledger, int64_t from)
{
    if (from < ledger->rolled_until)
        db_queue(conn, SQL("DELETE FROM days WHERE cluster = $1 AND start_time > $2", DB_TEXT(ledger->cluster),
                           DB_INT(MAX(from, 0) - DAY)));
}

static void store_day(db *conn, const struct ledger_state *ledger, struct window day)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query,
                   SQL("INSERT INTO days (cluster, start_time, allocated, down, planned, wanted, accounts, waits)"
                       " SELECT ?, ?, * FROM ",
                       DB_TEXT(ledger->cluster), DB_INT(day.start)));
    days_add_occupancy(query, ledger, day, "cpu");
    db_builder_add(query,
                   SQL(" AS occupancy, (SELECT array_agg(account) AS accounts, array_agg(waits) AS waits FROM "));
    days_add_waits(query, ledger, day);
    db_builder_add(query, SQL(" AS by_account) AS started"));
    db_queue(conn, db_builder_statement(query));
}

/* They begin where the rollups do. */
bool days_advance(db *conn, const struct ledger_state *ledger, bool *is_current, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn,
                                       SQL("SELECT coalesce((SELECT max(start_time) + $2 FROM days WHERE cluster = $1),"
                                           " (SELECT min(start_time) FROM rollups WHERE cluster = $1 AND span = $2))",
                                           DB_TEXT(ledger->cluster), DB_INT(DAY)),
                                       err);

    if (!rows || !db_next(rows))
        return false;
    *is_current = db_is_null(rows, 0) || db_int(rows, 0) >= ledger->rolled_until;
    if (!*is_current)
        store_day(conn, ledger, (struct window){db_int(rows, 0), db_int(rows, 0) + DAY});
    return true;
}

bool days_cut(db *conn, const struct ledger_state *ledger, struct window window, struct window parts[DAYS_PARTS],
              GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("SELECT coalesce(min(start_time), $2), coalesce(max(start_time) + $4, $2) FROM days"
                     " WHERE cluster = $1 AND start_time >= $2 AND start_time + $4 <= $3",
                     DB_TEXT(ledger->cluster), DB_INT(window.start), DB_INT(window.end), DB_INT(DAY)),
                 err);

    if (!rows || !db_next(rows))
        return false;
    parts[DAYS_STORED] = (struct window){db_int(rows, 0), db_int(rows, 1)};
    parts[DAYS_BEFORE] = (struct window){window.start, parts[DAYS_STORED].start};
    parts[DAYS_AFTER] = (struct window){parts[DAYS_STORED].end, window.end};
    return true;
}
