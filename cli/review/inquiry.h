/* What skerry review and skerry whatif are both asked, and the question that they both begin with. */
#pragma once

#include "cli/client/client.h"
#include "cli/option/option.h"
#include "proto/review.pb-c.h"

struct inquiry {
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
bool inquiry_proposes(const struct inquiry *asked);

/* Refuses options that do not go together. */
bool inquiry_check(const struct inquiry *asked, GError **err);

/* What dbd has to say, in pool. */
Review *inquiry_ask(const struct inquiry *asked, bool outline_only, client *link, arena *pool, GError **err);
