/* The list is read afresh each time, so a beacon also shows that the database answers. */
#include "dbd/serve/beacon.h"

#include "dbd/policy/clusters.h"

/* When this process first asked, in microseconds: it rises with each start. */
static uint64_t own_epoch(void)
{
    static size_t epoch;

    if (g_once_init_enter(&epoch))
        g_once_init_leave(&epoch, (size_t)g_get_real_time());
    return epoch;
}

DbdBeacon *beacon_load(db *link, arena *pool, GError **err)
{
    const Directory *known = clusters_list(link, pool, err);
    DbdBeacon *beacon = PB_NEW(pool, dbd_beacon);

    if (!known)
        return NULL;
    beacon->epoch = own_epoch();
    beacon->clusters = known->clusters;
    beacon->n_clusters = known->n_clusters;
    return beacon;
}

bool beacon_handle_ping(struct request *request, GError **err)
{
    request->reply = beacon_load(request->link, request->pool, err);
    return request->reply != NULL;
}
