/* skerry site rotate and skerry hub rotate: they replace logins, keys and certificates while all runs. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row rotate_options[];
extern const struct option_row hub_rotate_options[];

bool rotate_site(const struct request *request, GError **err);
bool rotate_hub(const struct request *request, GError **err);
