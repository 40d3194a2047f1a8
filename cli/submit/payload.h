/* A job's payload: the environment, umask and resource limits that its processes inherit from the submitter. */
#pragma once

#include "cli/submit/job_options.h"
#include "common/conf/launch.h"

/* The environment, umask and resource limits, as --export, --export-file and --propagate ask. In pool. */
Payload *payload_new(const struct job_options *options, arena *pool, GError **err);

/* Without --propagate, drops the limits that slurm.conf keeps from jobs. */
void payload_withhold_limits(Payload *payload, const struct job_options *options, const struct launch_conf *site);

/* Whether that --export value passes on the whole environment. */
bool payload_exports_all(const char *export);
