/* skerry site init. */
#pragma once

#include "cli/option/option.h"
#include "cli/site/request.h"

extern const struct option_row init_options[];

/* Root's part, before it becomes SlurmUser. It does nothing unless the rest can be done too. */
bool prepare_init(const struct request *given, GError **err);

bool init_site(const struct request *request, GError **err);
