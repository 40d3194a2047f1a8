/* The list is read afresh each time, so a beacon also shows that the database answers. */
#include "dbd/dispatch/beacon.h"

#include "common/base/pb.h"
#include "dbd/ledger/state.h"
#include "dbd/policy/clusters.h"

/* When this process first asked, in microseconds: it rises with each start. */
static uint64_t own_epoch(void)
{
    static size_t epoch;

    if (g_once_init_enter(&epoch))
        g_once_init_leave(&epoch, (size_t)g_get_real_time());
    return epoch;
}

int64_t beacon_clock_ms(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static bool add_progress(db *conn, const Directory *known, GError **err)
{
    for (size_t i = 0; i < known->n_clusters; i++) {
        struct ledger_state ledger;

        if (!ledger_state_read(conn, known->clusters[i]->name, &ledger, err))
            return false;
        if (ledger.as_of > 0)
            PB_SET(known->clusters[i], accounted_until, ledger.as_of);
        known->clusters[i]->waiting_at = ledger.waiting_at;
    }
    return true;
}

DbdBeacon *beacon_load(db *conn, arena *pool, GError **err)
{
    const Directory *known = clusters_list(conn, pool, err);
    DbdBeacon *beacon = PB_NEW(pool, dbd_beacon);

    if (!known || !add_progress(conn, known, err))
        return NULL;
    beacon->epoch = own_epoch();
    PB_SET(beacon, clock_ms, beacon_clock_ms());
    beacon->clusters = known->clusters;
    beacon->n_clusters = known->n_clusters;
    return beacon;
}

bool beacon_handle_ping(struct request *request, GError **err)
{
    request->reply = beacon_load(request->conn, request->pool, err);
    return request->reply != NULL;
}
