#include "dbd/report/reservations.h"

#include <math.h>

#include "common/conf/conf.h"
#include "dbd/ledger/reservation_periods.h"
#include "dbd/report/scope.h"

static db_rows *query_reservation_periods(struct request *request, const ClusterEntry *cluster,
                                          const struct ledger_state *ledger, struct window window,
                                          const UsagePage *page, GError **err)
{
    const UsageQuery *query = request->body;
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT id, name, nodes, start_time, end_time, last - first"));
    for (size_t i = 0; i < page->n_resources; i++) {
        struct db_value name = DB_TEXT(page->resources[i]->name);

        db_builder_add(sql,
                       SQL(", sum(amount::float8) FILTER (WHERE resource = ?), sum(used) FILTER (WHERE resource = ?)",
                           name, name));
    }
    db_builder_add(sql, SQL(" FROM "));
    reservation_periods_add_use(sql, ledger, window);
    db_builder_add(sql, SQL(" AS use, CAST(NULL AS text) AS user_name WHERE true"));
    /* They are nobody's in particular, so what is private is for operators alone. */
    scope_add_privacy(sql, request, cluster, PRIVATE_USAGE, "'{}'::text[]");
    scope_add_privacy(sql, request, cluster, PRIVATE_RESERVATIONS, "'{}'::text[]");
    scope_add_names(sql, "name", DB_TEXTS(query->reservations, query->n_reservations));
    db_builder_add(sql, SQL(" GROUP BY id, name, nodes, start_time, end_time, first, last ORDER BY name, start_time"));
    return db_query(request->conn, db_builder_statement(sql), err);
}

bool reservations_list(struct request *request, const ClusterEntry *cluster, const struct ledger_state *ledger,
                       struct window window, UsagePage *page, GError **err)
{
    enum {
        ID,
        NAME,
        NODES,
        START,
        END,
        SECONDS,
        FIRST_AMOUNT
    };
    arena *pool = request->pool;
    g_autoptr(db_rows) rows = query_reservation_periods(request, cluster, ledger, window, page, err);

    while (rows && db_next(rows)) {
        ReservationUse *use = PB_NEW(pool, reservation_use);

        use->id = (uint32_t)db_int(rows, ID);
        use->name = db_text_in(pool, rows, NAME);
        use->nodes = db_text_in(pool, rows, NODES);
        use->start_time = db_int(rows, START);
        use->end_time = db_int(rows, END);
        for (int i = 0; i < (int)page->n_resources; i++) {
            ResourceTime *time = PB_NEW(pool, resource_time);

            time->name = page->resources[i]->name;
            PB_SET(time, count, (uint64_t)db_real(rows, FIRST_AMOUNT + 2 * i));
            PB_SET(time, reported, (double)time->count * (double)db_int(rows, SECONDS));
            PB_SET(time, allocated, db_real(rows, FIRST_AMOUNT + 2 * i + 1));
            PB_ADD(pool, use, resources, time);
        }
        PB_ADD(pool, page, reservations, use);
    }
    return rows != NULL;
}

bool reservations_divide(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                         GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql,
                   SQL("SELECT sum(idle) FILTER (WHERE NOT maintenance), sum(idle) FILTER (WHERE maintenance) FROM "));
    reservation_periods_add_use(sql, ledger, window);
    db_builder_add(sql, SQL(" AS use WHERE resource = ?", DB_TEXT(resource->name)));

    g_autoptr(db_rows) rows = db_query(conn, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    /* Reservations may overlap each other, and nodes that are down. */
    double free = fmax(0, resource->reported - resource->allocated - resource->down);
    double reserved = fmin(free, db_real(rows, 0));
    double planned = resource->planned;

    resource->allocated += reserved;
    PB_SET(resource, planned_down, fmin(free - reserved, db_real(rows, 1)));
    resource->planned = fmin(planned, free - reserved - resource->planned_down);
    resource->overcommitted += planned - resource->planned;
    return true;
}
