/* Going on from a store that is older than the truth, because it was restored from a backup or made anew. */
#pragma once

#include "cluster/base/request.h"
#include "proto/recovery.pb-c.h"

/* Between core_restore and core_start. Drops the jobs that have moved on since the copy, without a word to dbd, whose
 * account of them stands. Holds those that are still waiting, since dbd may have missed a start. */
void recovery_begin(struct core *core, const LaterJobs *later_jobs);

/* Moves on well past an id that an earlier store gave out, since dbd may not have heard of the last ones. */
void recovery_skip_ids(struct core *core, uint32_t used);

/* A new store gives out no id until dbd has said which are used. Meanwhile this holds a request for one, and fails it
 * if that takes too long. */
bool recovery_await_ids(struct core *core, struct request *request, GError **err);
void recovery_confirm_ids(struct core *core);
