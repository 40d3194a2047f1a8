/* The job that a command works on: the one that the user names, or else the one in SLURM_JOB_ID. */
#pragma once

#include "common/client/client.h"
#include "proto/step.pb-c.h"

struct target {
    JobRef *ref;
    const char *cluster;
};

/* The job that this process runs in, or NULL. */
const char *target_current_job(void);

/* job is as the user wrote it; NULL means the current one. clusters is any -M option. */
bool target_find(struct target *target, client *link, const char *job, const char *clusters, arena *pool, GError **err);

/* The StepViews, in pool, of the running steps that the target names. The caller frees the array. Fails if there are
 * none. */
GPtrArray *target_list_steps(client *link, const struct target *target, arena *pool, GError **err);
