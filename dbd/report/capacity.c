/* What is down or planned depends on what is free at each moment, so the window is swept from change to change. */
#include "dbd/report/capacity.h"

#define AMOUNT "coalesce(resource_counts[array_position(resource_names, ?)], 0)"

/* A subquery of the times that the cluster had each size. */
static void add_sizes(db_builder *sql, const struct book *book, const char *resource)
{
    db_builder_add(sql, SQL("(SELECT since, lead(since) OVER (ORDER BY since) AS until, " AMOUNT " AS amount"
                            " FROM capacities WHERE cluster = ?) AS sizes",
                            DB_TEXT(resource), DB_TEXT(book->cluster)));
}

bool capacity_measure(db *link, const struct book *book, struct window window, ResourceTime *resource, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT (array_agg(amount ORDER BY since DESC))[1],"
                            " sum(amount::float8 * greatest(0, least(until, ?) - greatest(since, ?))) FROM ",
                            DB_INT(MIN(window.end, book->as_of)), DB_INT(window.start)));
    add_sizes(sql, book, resource->name);
    db_builder_add(sql, SQL(" WHERE since < ?", DB_INT(window.end)));

    g_autoptr(db_rows) rows = db_query(link, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    PB_SET(resource, count, (uint64_t)db_int(rows, 0));
    PB_SET(resource, reported, db_real(rows, 1));
    return true;
}

/* Rows of a start, an end that may be NULL, and the amount that is had, allocated, down or waited for between them. */
static void add_stays(db_builder *sql, const struct book *book, struct window window, const char *resource)
{
    db_builder_add(sql, SQL("SELECT since, until, amount, 0, 0, 0 FROM "));
    add_sizes(sql, book, resource);
    db_builder_add(sql, SQL(" UNION ALL SELECT first, last, 0, " AMOUNT ", 0, 0 FROM ", DB_TEXT(resource)));
    sums_add_segments(sql, book, window);
    db_builder_add(sql, SQL(" AS held UNION ALL SELECT start_time, end_time, 0, 0, " AMOUNT
                            ", 0 FROM outages WHERE cluster = ?",
                            DB_TEXT(resource), DB_TEXT(book->cluster)));
    if (g_str_equal(resource, "cpu"))
        db_builder_add(sql, SQL(" UNION ALL SELECT eligible_time, coalesce(start_time, end_time), 0, 0, 0, cpu_count"
                                " FROM job_runs WHERE cluster = ? AND holder IS NULL AND eligible_time < ? AND "
                                "(end_time IS NULL OR end_time > ?)",
                                DB_TEXT(book->cluster), DB_INT(window.end), DB_INT(window.start)));
}

bool capacity_divide(db *link, const struct book *book, struct window window, ResourceTime *resource, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("WITH stays (since, until, had, allocated, down, waiting) AS ("));
    add_stays(sql, book, window, resource->name);
    db_builder_add(sql,
                   SQL("), clipped AS (SELECT *, greatest(since, ?) AS first,"
                       " least(coalesce(until, ?), ?) AS last FROM stays),"
                       " changes AS (SELECT at, sum(sign * had) AS had, sum(sign * allocated) AS allocated,"
                       " sum(sign * down) AS down, sum(sign * waiting) AS waiting"
                       " FROM clipped, LATERAL (VALUES (first, 1::float8), (last, -1)) AS edges (at, sign)"
                       " WHERE first < last GROUP BY at),"
                       " levels AS (SELECT lead(at) OVER time - at AS seconds, sum(allocated) OVER time AS allocated,"
                       " greatest(0, sum(had - allocated) OVER time) AS free, sum(down) OVER time AS down,"
                       " coalesce(sum(waiting) OVER time, 0) AS waiting FROM changes WINDOW time AS (ORDER BY at))"
                       " SELECT sum(seconds * allocated), sum(seconds * least(down, free)),"
                       " sum(seconds * least(waiting, greatest(0, free - down))), sum(seconds * waiting) FROM levels",
                       DB_INT(window.start), DB_INT(book->as_of), DB_INT(window.end)));

    g_autoptr(db_rows) rows = db_query(link, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    PB_SET(resource, allocated, db_real(rows, 0));
    PB_SET(resource, down, db_real(rows, 1));
    PB_SET(resource, planned, db_real(rows, 2));
    PB_SET(resource, overcommitted, db_real(rows, 3) - resource->planned);
    return true;
}
