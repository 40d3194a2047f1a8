/* The actions of skerry hub, but for rotate. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row hub_init_options[];
extern const struct option_row expel_options[];

bool init_hub(const struct request *request, GError **err);
bool admit_site(const struct request *request, GError **err);
bool expel_site(const struct request *request, GError **err);
