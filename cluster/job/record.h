/* Jobs as the store and the outbox have them. */
#pragma once

#include "cluster/job/job.h"

/* Adds what has changed since the last flush to the batch. */
void jobs_save(struct core *core);

/* A component's row, in the batch's pool. */
JobView *job_accounting_view(const struct core *core, const struct job *job, size_t component);

/* Sends dbd the run's rows now, for a run that the next is about to replace: by a requeue, or a new grant. */
void job_account(struct core *core, struct job *job, bool is_requeued);

bool job_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
