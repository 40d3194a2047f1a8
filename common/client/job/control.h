/* Learning what becomes of a job. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Whether a call failed only because the controller could not be heard. */
bool outcome_is_outage(const GError *err);

typedef bool reply_test(const void *reply);

/* Repeats a call, through any outage, until its reply passes is_final (if that is NULL, any does). */
void *outcome_await(client *link, arena *pool, struct call call, reply_test *is_final, GError **err);

/* The request of a JOB_WAIT, and the test of its reply. */
JobWait *outcome_wait_request(uint32_t id, bool until_ended, arena *pool);
reply_test outcome_has_job;

/* The request of a JOB_SIGNAL that cancels a job or, unless step is NULL, one of its steps. */
JobSignal *outcome_cancel_request(uint32_t id, const uint32_t *step, arena *pool);
