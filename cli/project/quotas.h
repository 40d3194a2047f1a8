/* Disk quotas, which the site's DiskQuotaProgram knows. docs/allocations.md says what it must print. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/conf/conf.h"

/* A figure that is not given is -1. */
struct disk_quota {
    const char *project; /* NULL for the home directory, whose sizes are megabytes and not gigabytes */
    const char *path;
    int64_t used, quota, files, file_quota;
};

/* Runs the program, if there is one, as the caller, and adds what it says of the user and the projects to quotas. */
bool quotas_fetch(const struct conf *conf, const char *user, const GPtrArray *projects, GPtrArray *quotas, arena *pool,
                  GError **err);
