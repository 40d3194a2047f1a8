/* Counts a user's connections and bytes, and spaces out requests beyond a burst. */
#include "federation/server/user_limits.h"

bool allowance_connect(struct allowance *share, GError **err)
{
    if (share->connections >= share->max_connections)
        return error_set(err, ERR__RATE_LIMIT, "you already have %u connections to fedd", share->connections);
    share->connections++;
    return true;
}

bool allowance_has_room(const struct allowance *share, size_t bytes, GError **err)
{
    if (share->bytes + bytes > ALLOWANCE_BYTES)
        return error_set(err, ERR__RATE_LIMIT, "fedd already holds %zu MiB of your requests and replies",
                         share->bytes >> 20);
    return true;
}

int64_t allowance_delay(struct allowance *share, int64_t now)
{
    const int64_t cost = G_USEC_PER_SEC / ALLOWANCE_REQUESTS_PER_SECOND;

    share->paid_until = MAX(share->paid_until, now) + cost;
    return MAX(0, share->paid_until - now - ALLOWANCE_BURST * cost);
}
