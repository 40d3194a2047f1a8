/* Finding jobs for the library's callers, and describing them in its own types. */
#pragma once

#include "cli/library/skerry.h"
#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* The jobs that a name stands for, and whom to ask about them. */
struct lookup {
    client *link;
    arena *pool;
    const char *cluster;
    JobFilter *filter;
};

/* Sets cluster and filter. A name of NULL stands for the caller's jobs. */
bool jobs_name(struct lookup *lookup, const char *name, GError **err);

/* Each appends to an array of JobView, in the lookup's pool. */
bool jobs_find(const struct lookup *lookup, GPtrArray *views, GError **err);
bool jobs_await(const struct lookup *lookup, GPtrArray *views, GError **err);

/* A copy, for skerry_jobs_free. NULL if there are no views. */
struct skerry_job *jobs_export(const GPtrArray *views);
