/* Why a job waits. Its origin says what it knows, and each other cluster where the job is queued adds its own part. */
#pragma once

#include "common/client/job/named.h"
#include "proto/why.pb-c.h"

/* For a job that is in its origin's queue. In pool, with the causes on every cluster filled in. */
Explanation *why_ask_clusters(client *link, const char *origin, const WhyQuery *query, arena *pool, GError **err);

/* Likewise for any job: history tells what one that has left the queue waited for. */
const Explanation *why_explain(client *link, const struct named_job *job, arena *pool, GError **err);
