/* The actions of skerry site that join a site to others. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row grant_options[];
extern const struct option_row join_options[];

bool invite_site(const struct request *request, GError **err);
bool join_hub(const struct request *request, GError **err);
bool trust_site(const struct request *request, GError **err);

/* What a card says, as both its own site and those that trust it are shown. */
void print_claims(arena *pool, const struct peer *site);
