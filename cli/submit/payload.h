/* A job's payload: the environment, umask and resource limits that its processes inherit from the submitter. */
#pragma once

#include "cli/submit/job_options.h"

/* The environment, umask and resource limits, as --export, --export-file and --propagate ask. In pool. */
Payload *payload_new(const struct job_options *options, arena *pool, GError **err);

/* Whether that --export value passes on the whole environment. */
bool payload_exports_all(const char *export);
