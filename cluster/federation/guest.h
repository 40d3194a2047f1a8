/* The holder's side of a claim: starting another cluster's job, and reporting on it. */
#pragma once

#include "cluster/federation/fed.h"
#include "cluster/job/job.h"

request_handler guest_handle_grant;
void guest_take_recall(struct core *core, const char *sender, const Recall *recall);
void guest_take_receipt(struct core *core, const char *sender, const ReportReceipt *receipt);

/* For job_changed: the origin is told at the end of the batch. */
void guest_note_change(struct core *core, struct job *job);
void guests_report(struct core *core);

/* Reports again what has not been acknowledged; or all, to learn of runs that their origins have given up. An
 * origin whose site has left is not waited for. */
void guests_repeat(struct core *core, bool all);

/* For a site that has left: ends the runs that it holds for the others, whose origins have given them up. */
void guests_end_foreign(struct core *core);

/* The guests that are tasks of an array. The caller frees the list. */
GPtrArray *guests_of_array(const struct core *core, uint32_t array_id);

/* Takes the job out of the federation's tables, and frees its guest. */
void guest_free(struct core *core, struct job *job);

GuestRecord *guest_save(const struct job *job, arena *pool);
void guest_restore(struct core *core, struct job *job, const GuestRecord *record);
