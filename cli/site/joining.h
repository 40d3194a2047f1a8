/* The actions of skerry site that set a site up and join it to others. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row init_options[];
extern const struct option_row grant_options[];
extern const struct option_row join_options[];

bool init_site(const struct request *request, GError **err);
bool invite_site(const struct request *request, GError **err);
bool join_hub(const struct request *request, GError **err);
bool trust_site(const struct request *request, GError **err);

/* For root with --hub, before it becomes SlurmUser, who may not be able to make it. */
bool make_hub_folder(const struct request *request, GError **err);
