/* skerry site leave: this site leaves the others, or they settle the affairs of one that is gone. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row leave_options[];

bool leave_site(const struct request *request, GError **err);
