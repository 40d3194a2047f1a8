/* skerry site rotate: replaces the site's logins, keys and certificates while it runs. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row rotate_options[];

bool rotate_site(const struct request *request, GError **err);
