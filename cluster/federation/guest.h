/* Another cluster's job on this one. It passes through up to three forms, each a job of its own kind:
 *
 *   an offer        queues here like any job, for a whole lot (see lot.h), but never starts and is not stored;
 *   a reservation   is a copy that holds the nodes found for the offer while its claim is on the way, in no table;
 *   a guest         is a reservation that was granted. It is stored, runs, is charged here, and reports to its origin.
 */
#pragma once

#include "cluster/federation/fed.h"
#include "cluster/job/job.h"

enum guest_form {
    GUEST_OFFER,
    GUEST_RESERVATION,
    GUEST_GRANTED,
};

struct guest {
    enum guest_form form;
    const char *origin; /* interned */
    int64_t since;      /* when the offer was last heard, or the claim was made */

    uint64_t lot;

    /* Of an offer. */
    uint64_t revision;
    int64_t placed_at; /* when it took its place in the queue */
    uint32_t count;    /* how many more claims it is good for */
    uint32_t claims_out;

    uint64_t token;
    ArrayView *array;  /* of a task */
    uint64_t sequence; /* of the last report */
    bool acknowledged; /* that report has been */
    bool settled;      /* the origin needs to hear no more, so the job may be purged; a restart only reports it again */
    GList unreported_link; /* in fed->unanswered if it is an offer */
};

static inline bool job_is_offer(const struct job *job)
{
    return job->guest && job->guest->form == GUEST_OFFER;
}

static inline bool job_is_reservation(const struct job *job)
{
    return job->guest && job->guest->form == GUEST_RESERVATION;
}

request_handler guest_handle_grant;
void guest_take_recall(struct core *core, const char *sender, const Recall *recall);
void guest_take_receipt(struct core *core, const char *sender, const ReportReceipt *receipt);

/* For job_changed: the origin is told at the end of the batch. */
void guest_note_change(struct core *core, struct job *job);
void guests_report(struct core *core);

/* Reports again what has not been acknowledged; or all, to learn of runs that their origins have given up. */
void guests_repeat(struct core *core, bool all);

/* The guests that are tasks of an array. The caller frees the list. */
GPtrArray *guests_of_array(const struct core *core, uint32_t array_id);

/* Takes the job out of the federation's tables, and frees its guest. */
void guest_free(struct core *core, struct job *job);

GuestRecord *guest_save(const struct job *job, arena *pool);
void guest_restore(struct core *core, struct job *job, const GuestRecord *record);
