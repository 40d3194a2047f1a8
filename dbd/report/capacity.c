#include "dbd/report/capacity.h"

#include "dbd/ledger/days.h"

bool capacity_measure(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                      GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT (array_agg(amount ORDER BY since DESC))[1],"
                            " sum(amount::float8 * greatest(0, least(until, ?) - greatest(since, ?))) FROM ",
                            DB_INT(MIN(window.end, ledger->as_of)), DB_INT(window.start)));
    days_add_capacity(sql, ledger, resource->name);
    db_builder_add(sql, SQL(" WHERE since < ?", DB_INT(window.end)));

    g_autoptr(db_rows) rows = db_query(conn, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    PB_SET(resource, count, (uint64_t)db_int(rows, 0));
    PB_SET(resource, reported, db_real(rows, 1));
    return true;
}

bool capacity_divide(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                     GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();
    struct window parts[DAYS_PARTS] = {[DAYS_AFTER] = window};

    if (g_str_equal(resource->name, "cpu") && !days_cut(conn, ledger, window, parts, err))
        return false;
    db_builder_add(sql,
                   SQL("SELECT sum(allocated), sum(down), sum(planned), sum(wanted) FROM (SELECT allocated, down,"
                       " planned, wanted FROM days WHERE cluster = ? AND start_time >= ? AND start_time < ?"
                       " UNION ALL ",
                       DB_TEXT(ledger->cluster), DB_INT(parts[DAYS_STORED].start), DB_INT(parts[DAYS_STORED].end)));
    days_add_occupancy(sql, ledger, parts[DAYS_BEFORE], resource->name);
    db_builder_add(sql, SQL(" UNION ALL "));
    days_add_occupancy(sql, ledger, parts[DAYS_AFTER], resource->name);
    db_builder_add(sql, SQL(") AS parts"));

    g_autoptr(db_rows) rows = db_query(conn, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    PB_SET(resource, allocated, db_real(rows, 0));
    PB_SET(resource, down, db_real(rows, 1));
    PB_SET(resource, planned, db_real(rows, 2));
    PB_SET(resource, overcommitted, db_real(rows, 3) - resource->planned);
    return true;
}
