/* What one user may take of fedd, so that no user can crowd out the others. Time is a value, in microseconds. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

enum {
    USER_MAX_CONNECTIONS = 8192,
    USER_MAX_BYTES = 256 << 20, /* of requests and replies in fedd's memory */
    USER_MAX_REQUESTS_PER_SECOND = 10000,
    USER_MAX_BURST = 20000,
    USER_MAX_IN_PROGRESS = 32, /* requests that daemons are working on: others never wait behind more than these */
};

struct user_limits {
    unsigned max_connections;
    unsigned connections;
    size_t bytes;
    int64_t paid_until; /* when the requests so far would be over, had they come at the steady rate */
    unsigned in_progress;
    GQueue waiting;        /* of connections whose request waits because too many are in progress */
    GThreadPool *look_ups; /* one at a time, on a thread that no other user waits for; NULL until the first */
};

/* These fail with ERR__RATE_LIMIT, on which a command waits and tries again. */
bool user_limits_connect(struct user_limits *limits, GError **err);
bool user_limits_has_room(const struct user_limits *limits, size_t bytes, GError **err);

/* Counts a request, and returns how long it must wait. */
int64_t user_limits_delay(struct user_limits *limits, int64_t now);
