/* Waiting for jobs and cancelling them. */
#pragma once

#include "common/client/job/named.h"

/* The request of a JOB_WAIT, in pool. The controller answers once the job has started or, with until_ended, ended. It
 * may also answer with no job, and must then be asked again: job_wait_is_over tells client_call_until which. */
JobWait *job_wait_request(uint32_t id, bool until_ended, arena *pool);
reply_test job_wait_is_over;

/* The request of a JOB_SIGNAL that cancels a job or, unless step is NULL, one of its steps. In pool. */
JobSignal *job_cancel_request(uint32_t id, const uint32_t *step, arena *pool);

/* Returns once the whole of a job has ended, through any outage. Appends JobViews, in pool: one for each component or,
 * for an array, the task that fared worst. History answers for a job that has left the queue. */
bool client_job_wait(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err);

/* Succeeds, too, if the job has ended and is still in the queue. */
bool client_job_cancel(client *link, const struct named_job *job, arena *pool, GError **err);

/* Takes a waiting job out of one cluster's queue and leaves it in the others, as scancel --sibling does. */
bool client_job_remove_sibling(client *link, JobRef *job, const char *sibling, arena *pool, GError **err);
