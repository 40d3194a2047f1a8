/* A site's leaving of the others. A Departure may be NULL, for a site that has never begun to. */
#pragma once

#include <stdbool.h>

#include "proto/cluster.pb-c.h"

static inline bool departure_is_under_way(const Departure *departure)
{
    return departure && departure->stage == DEPARTURE__STAGE__LEAVING;
}

static inline bool departure_is_done(const Departure *departure)
{
    return departure && departure->stage == DEPARTURE__STAGE__LEFT;
}
