/* What one user may take of fedd, so that no user can crowd out the others. Time is a value, in microseconds. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

enum {
    ALLOWANCE_CONNECTIONS = 8192,
    ALLOWANCE_BYTES = 256 << 20, /* of requests and replies in fedd's memory */
    ALLOWANCE_REQUESTS_PER_SECOND = 10000,
    ALLOWANCE_BURST = 20000,
    ALLOWANCE_TURNS = 32, /* requests that daemons are working on: others never wait behind more than these */
};

struct allowance {
    unsigned max_connections;
    unsigned connections;
    size_t bytes;
    int64_t paid_until; /* when the requests so far would be over, had they come at the steady rate */
    unsigned turns;
    GQueue line; /* of connections that wait for a turn */
};

/* These fail with ERR__RATE_LIMIT, on which a command waits and tries again. */
bool allowance_connect(struct allowance *share, GError **err);
bool allowance_has_room(const struct allowance *share, size_t bytes, GError **err);

/* Counts a request, and returns how long it must wait. */
int64_t allowance_delay(struct allowance *share, int64_t now);
