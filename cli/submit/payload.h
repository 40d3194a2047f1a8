/* What a job's processes inherit from the command that submits them. */
#pragma once

#include "cli/submit/job_options.h"

/* The environment, umask and resource limits, as --export, --export-file and --propagate ask. In pool. */
Payload *payload_new(const struct job_options *options, arena *pool, GError **err);

/* Whether that --export value passes on the whole environment. */
bool payload_exports_all(const char *export);
