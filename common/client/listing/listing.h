/* Fetching a controller's listings whole. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Where to ask, and the pool that keeps the answers. */
struct source {
    client *link;
    const char *cluster;
    arena *pool;
};

/* A query that has been given to this gets only the members of JobView that were asked for, which is much faster in a
 * long queue. The paths are a comma list such as "state,spec.name", as in a field's source. */
void listing_ask_for(JobQuery *query, const char *paths, arena *pool);

/* Each appends to rows: JobViews, StepViews, NodeViews, PartitionViews and Reservations. */
bool listing_jobs(struct source from, const JobQuery *query, GPtrArray *rows, GError **err);
bool listing_steps(struct source from, const JobQuery *query, GPtrArray *rows, GError **err);
bool listing_nodes(struct source from, const GPtrArray *names /* NULL: all */, GPtrArray *rows, GError **err);
bool listing_partitions(struct source from, GPtrArray *rows, GError **err);
bool listing_reservations(struct source from, GPtrArray *rows, GError **err);

/* The value of one of the partition's settings, or NULL if it has none. */
const char *listing_partition_setting(const PartitionView *partition, const char *name);
