/* The options that skerry review and skerry whatif share, and the query to dbd that both begin with. */
#pragma once

#include "cli/option/option.h"
#include "common/client/client.h"
#include "proto/review.pb-c.h"

struct review_request {
    const char *start;
    const char *end;
    const char *clusters;
    const char *accounts;
    const char *shares;
    const char *half_life;
    const char *conf;
    const char *csv; /* the name of a table; "" for the usual one */
    bool json;
};

extern const struct option_row review_option_rows[];

/* Whether a proposal is to be replayed. */
bool review_request_proposes(const struct review_request *asked);

/* Refuses options that do not go together. */
bool review_request_check(const struct review_request *asked, GError **err);

/* What dbd has to say, in pool. */
Review *review_request_ask(const struct review_request *asked, bool outline_only, client *link, arena *pool,
                           GError **err);
