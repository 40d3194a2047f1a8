/* Counts a user's connections and bytes, and spaces out requests beyond a burst. */
#include "federation/server/user_limits.h"

bool user_limits_connect(struct user_limits *limits, GError **err)
{
    if (limits->connections >= limits->max_connections)
        return error_set(err, ERR__RATE_LIMIT, "you already have %u connections to fedd", limits->connections);
    limits->connections++;
    return true;
}

bool user_limits_has_room(const struct user_limits *limits, size_t bytes, GError **err)
{
    if (limits->bytes + bytes > USER_MAX_BYTES)
        return error_set(err, ERR__RATE_LIMIT, "fedd already holds %zu MiB of your requests and replies",
                         limits->bytes >> 20);
    return true;
}

int64_t user_limits_delay(struct user_limits *limits, int64_t now)
{
    const int64_t cost = G_USEC_PER_SEC / USER_MAX_REQUESTS_PER_SECOND;

    limits->paid_until = MAX(limits->paid_until, now) + cost;
    return MAX(0, limits->paid_until - now - USER_MAX_BURST * cost);
}
