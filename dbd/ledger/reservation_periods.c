#include "dbd/ledger/reservation_periods.h"

#include "dbd/ledger/charge.h"
#include "dbd/ledger/resources.h"

/* The resources of the period t. One that 0.1.0 recorded has no billing, and gets its CPUs' share of the cluster's. */
#define RESOURCES_HAD \
    "(SELECT * FROM unnest(t.resource_names, t.resource_counts) UNION ALL SELECT 'billing'," \
    " round(t.resource_counts[array_position(t.resource_names, 'cpu')] * coalesce((" \
    "SELECT c.resource_counts[array_position(c.resource_names, 'billing')]::numeric" \
    " / nullif(c.resource_counts[array_position(c.resource_names, 'cpu')], 0) FROM capacities AS c" \
    " WHERE c.cluster = t.cluster AND c.since <= t.start_time ORDER BY c.since DESC LIMIT 1), 1))" \
    " WHERE 'billing' <> ALL (t.resource_names))"

void reservation_periods_store(db *conn, arena *pool, const char *cluster, const ReservationPeriod *reservation_period)
{
    struct tres_list resources = TRES_LIST(reservation_period, resources);
    int64_t *payers = ARENA_NEW(pool, int64_t, reservation_period->n_payers);
    int64_t start = CLAMP(reservation_period->start_time, 0, UINT32_MAX),
            end = CLAMP(reservation_period->end_time, start, UINT32_MAX);

    for (size_t i = 0; i < reservation_period->n_payers; i++) {
        const Payer *payer = reservation_period->payers[i];
        const Segment use = {.user = payer->user ? payer->user : "",
                             .n_account_path = payer->n_account_path,
                             .account_path = payer->account_path,
                             .usage_factor = 1};
        struct charge charge = charge_of(cluster, &use);

        charge_store(conn, cluster, &charge, start);
        payers[i] = charge.id;
    }
    db_queue(conn, SQL("INSERT INTO tenancies (cluster, id, start_time, end_time, name, nodes, maintenance, payers,"
                       " resource_names, resource_counts) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
                       " ON CONFLICT (cluster, id, start_time) DO UPDATE SET (end_time, name, nodes, maintenance,"
                       " payers, resource_names, resource_counts) = ($4, $5, $6, $7, $8, $9, $10)",
                       DB_TEXT(cluster), DB_INT(reservation_period->id), DB_INT(start), DB_INT(end),
                       DB_TEXT(reservation_period->name), DB_TEXT(reservation_period->nodes),
                       DB_BOOL(reservation_period->maintenance), DB_INTS(payers, reservation_period->n_payers),
                       resources_names(pool, resources), resources_counts(pool, resources)));
}

void reservation_periods_add_use(db_builder *query, const struct ledger_state *ledger, struct window window)
{
    db_builder_add(
        query,
        SQL("(SELECT *, greatest(0, amount::float8 * (last - first) - used) AS idle"
            " FROM (SELECT *, greatest(start_time, ?) AS first, least(end_time, ?) AS last FROM tenancies"
            " WHERE cluster = ?) AS t, LATERAL " RESOURCES_HAD " AS had (resource, amount),"
            " LATERAL (SELECT coalesce(sum(s.resource_counts[array_position(s.resource_names, resource)]::float8"
            " * greatest(0, least(s.end_time, last) - greatest(s.start_time, first))), 0) AS used FROM segments AS s"
            " WHERE s.cluster = t.cluster AND s.reservation = t.name"
            " AND touches(s.start_time, s.end_time, first, last)) AS jobs"
            " WHERE first < last)",
            DB_INT(window.start), DB_INT(MIN(window.end, ledger->as_of)), DB_TEXT(ledger->cluster)));
}

/* An account's billing is that of its jobs alone, which is what its allocation pays for. */
void reservation_periods_add_idle(db_builder *query, const struct ledger_state *ledger, struct window window)
{
    db_builder_add(query, SQL("(SELECT charge, resource, idle / cardinality(payers) AS seconds FROM "));
    reservation_periods_add_use(query, ledger, window);
    db_builder_add(query, SQL(" AS use, unnest(payers) AS charge WHERE NOT maintenance AND resource <> 'billing')"));
}
