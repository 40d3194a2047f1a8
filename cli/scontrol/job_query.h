/* Finding the jobs that a command's words name, on whichever clusters they are. */
#pragma once

#include "cli/scontrol/session.h"

/* Adds ids such as "12,13_4", "JobId=12" and "Name=sweep" to the filter. */
bool job_query_parse(char **words, JobFilter *filter, arena *pool, GError **err);

/* Calls visit for each cluster that has some of the filter's jobs, with the filter narrowed to those meanwhile.
 * A filter without ids goes to the session's cluster. */
typedef bool (*cluster_visitor)(void *context, struct source at, GError **err);
bool job_query_each_cluster(struct session *session, JobFilter *filter, cluster_visitor visit, void *context,
                            GError **err);

/* Appends to rows what listing_jobs or listing_steps finds. */
typedef bool (*job_lister)(struct source from, const JobQuery *query, GPtrArray *rows, GError **err);
bool job_query_list(struct session *session, JobFilter *filter, job_lister list, GPtrArray *rows, GError **err);
