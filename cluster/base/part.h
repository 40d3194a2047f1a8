/* A part of the controller: a layer or a feature, with the hooks by which the core and the lower layers call it.
 *
 * core/parts.c lists the parts, and each hook is called for one part after another in that order. Every member is
 * optional. Hooks are only for calls that would point upward: to call a lower layer, call it. */
#pragma once

#include "cluster/base/request.h"
#include "proto/diagnosis.pb-c.h"

struct inquiry;
struct job;
struct node;

/* A list of these ends with an empty row; so does a list of the next. */
struct record_row {
    enum record_kind kind;
    bool (*restore)(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
};

/* common/auth/roles.c says who may send each verb. */
struct verb_row {
    Verb verb;
    request_handler *handle;
};

enum cluster_event {
    CLUSTER_POLICY_CHANGED, /* the last policy is still in memory */
    CLUSTER_RECONFIGURED,
    CLUSTER_DBD_HEARD,
    CLUSTER_BURST_BUFFER_FAILED,
    CLUSTER_STOPPING, /* the core is about to be freed */
};

enum job_event {
    JOB_CHANGED,    /* at the end of job_changed */
    JOB_RECALLED,   /* it is to end, and another cluster is running it */
    JOB_HURRIED,    /* scancel --hurry */
    JOB_RUN_ENDED,  /* it has reached a final state and given back its nodes, if it had any */
    JOB_REQUEUING,  /* its run is over, and another will follow */
    JOB_REQUEUED,   /* it is pending again */
    JOB_STAGED_OUT, /* well or not */
    JOB_PURGED,     /* delete what is stored for it; this may come twice */
    JOB_UNTRACKED,  /* undo prepare and track */
    JOB_FREED,      /* also for one that was refused, and so may lack its specs */
};

struct part {
    /* A core's life. start comes when every record is restored and every job tracked. Parts are freed in reverse
     * order, once there are no jobs. */
    void (*init)(struct core *core);
    const struct record_row *records;
    void (*start)(struct core *core);
    void (*free)(struct core *core);

    const struct verb_row *verbs;

    /* Housekeeping, once a second. No job may wait for this to be submitted, start, end or be released. */
    void (*tick)(struct core *core);

    /* Does what is due, and says whether that may have given another part work. If so, all begin again. */
    bool (*settle)(struct core *core);

    /* When settle or flush will have work even if nothing happens, in milliseconds; INT64_MAX for never. */
    int64_t (*next_wake)(const struct core *core);

    /* At the end of each batch. */
    void (*flush)(struct core *core);

    void (*cluster_event)(struct core *core, enum cluster_event event);
    void (*node_changed)(struct core *core, const struct node *node);
    void (*diagnose)(const struct core *core, Diagnosis *reading, arena *pool);

    /* May change a submission of so many jobs, with strings in the request's pool, or refuse it. */
    bool (*admit)(const struct core *core, const struct request *request, const Submission *submission, uint32_t count,
                  GError **err);

    /* After each change to a job, these four run in turn: see job/lifecycle.c. They must be safe to repeat.
     *
     * prepare updates what the other three read. prerequisite gives the reason why a pending job may not start on any
     * cluster, or NULL, and lowers *wake to when that may change by itself. obstacle gives the reason why one that is
     * eligible may not join this cluster's queue, or NULL. track brings the part's counts up to date, and gives the
     * time at which the job must be woken, or INT64_MAX. */
    void (*prepare)(struct core *core, struct job *job);
    const char *(*prerequisite)(struct core *core, struct job *job, int64_t *wake);
    const char *(*obstacle)(struct core *core, const struct job *job);
    int64_t (*track)(struct core *core, struct job *job);

    /* The job's timer has run out. True if the part has acted on it, and then no other is asked. */
    bool (*wake)(struct core *core, struct job *job);

    /* Whether a finished job must not be purged yet. */
    bool (*keeps)(const struct core *core, const struct job *job);

    void (*job_event)(struct core *core, struct job *job, enum job_event event);

    /* For what the part keeps on a job. The last task to leave an array's remainder is that very job. */
    void (*save_job)(struct core *core, struct job *job, JobRecord *record);
    bool (*restore_job)(struct core *core, struct job *job, const JobRecord *record, GError **err);
    void (*split_job)(struct core *core, struct job *task, const struct job *remainder);
    void (*describe_job)(const struct core *core, const struct job *job, JobView *view, unsigned details, arena *pool);
    void (*explain_job)(const struct inquiry *inquiry);
};

/* EACH_PART (part, core, hook): those that have the hook. */
#define EACH_PART(name, core, hook) \
    for (const struct part *const *name##_at = (core)->parts, *name; ((name) = *name##_at); name##_at++) \
        if ((name)->hook)

static inline void parts_tell(struct core *core, enum cluster_event event)
{
    EACH_PART (part, core, cluster_event)
        part->cluster_event(core, event);
}

static inline void parts_tell_job(struct core *core, struct job *job, enum job_event event)
{
    EACH_PART (part, core, job_event)
        part->job_event(core, job, event);
}
