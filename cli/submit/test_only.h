/* What --test-only says of a job that an allocation would pay for. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Starts as {link, pool}. */
struct quoter {
    client *link;
    arena *pool;
    bool has_asked;
    const AllocationPage *balances; /* NULL if dbd could not be asked */
};

/* Notes the cost and the balance after it on standard error, unless the forecast has no quotes. */
void quote_print(struct quoter *quoter, const Forecast *forecast, const char *where);
