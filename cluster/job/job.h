/* A job: a list of components that start together, with numbered runs.
 *
 * Code changes a job's facts and then calls job_changed, which derives everything else from them: its reason, its
 * place in the queue, its timer, what limits count, what its dependants hear, and what is stored and accounted. */
#pragma once

#include "cluster/base/part.h"
#include "cluster/base/payload.h"
#include "cluster/job/waits.h"
#include "common/policy/people.h"
#include "common/text/number.h"

/* A JobSpec that never changes, shared by all the components that ask for the very same. */
struct spec {
    const JobSpec *message;          /* without its name, comment, command and paths: spec_whole has those too */
    const struct shape *shape;       /* NULL only if slurm.conf has changed so that it no longer makes sense */
    struct shared_spec *shared_spec; /* spec.c's, like the rest */
    unsigned users;
    uint32_t captions_size;
    char captions[];
};

struct component {
    uint32_t id;
    EventKind told; /* its last event, or 0 */
    struct spec *spec;
    Placement *placement; /* in the run's pool, from its start; it stays after the resources are given back */
};

struct run {
    RunStatus status;
    arena *pool;
    GPtrArray *steps;            /* of struct step: those that have not ended */
    struct occupancy *occupancy; /* on the timeline, while it has its nodes */
};

struct job {
    JobStatus status;
    const Caller *owner; /* as fedd knew them at submission; one copy serves all their jobs */
    struct run *run;     /* NULL until this run starts */
    struct payload payload;
    struct array *array;
    struct dependency *dependency;
    struct siblings *siblings; /* if it originates here, in a federation */
    struct guest *guest;       /* if it originates elsewhere */

    const char *reason; /* static or interned */
    struct waits waits; /* of this run; while it is queued, its lane has the rest */
    uint32_t priority;
    bool unsaved;            /* its record must be stored at the next flush */
    bool unaccounted;        /* and its rows sent to dbd */
    bool counted_unfinished; /* what the array's counts hold of it */
    bool counted_active;
    bool is_staging_out;         /* feature/burst_buffer's */
    uint32_t counted;            /* what jobs->unfinished holds of it */
    uint32_t demotions;          /* policy/allocation's */
    uint32_t preemptions;        /* how many of its tasks have preempted jobs and not yet started */
    struct tally *tally;         /* policy's */
    struct headcount *headcount; /* feature/metrics's */
    struct entry *queued;        /* sched's */
    GSequenceIter *namesake;     /* depend/singleton.c's */
    GSequenceIter *timer;
    int64_t wake_at;
    int64_t attended_at;       /* when its srun or salloc was last heard of */
    const char *attended_from; /* and through which site, interned; NULL before that */

    size_t component_count;
    struct component components[];
};

enum job_transition {
    JOB_START,
    JOB_SUSPEND,
    JOB_RESUME,
    JOB_END,      /* its outcome is known; its processes must end */
    JOB_FINISH,   /* they have */
    JOB_WITHDRAW, /* it ends without having started */
    JOB_REQUEUE,
};

/* Whether the job's state allows the event. */
bool job_allows(const struct job *job, enum job_transition transition, GError **err);

/* The only place where a state changes. outcome is the state that FINISH and WITHDRAW lead to. */
void job_apply(struct job *job, enum job_transition transition, JobState outcome);

void job_changed(struct core *core, struct job *job);

/* For a change that only the store need know of, such as to its steps. */
void job_touched(struct core *core, struct job *job);

static inline uint32_t job_id(const struct job *job)
{
    return job->components[0].id;
}

/* The first component's, which speaks for the job in all but resources. It has no captions. */
static inline const JobSpec *job_spec(const struct job *job)
{
    return job->components[0].spec->message;
}

/* "" if it has none. */
const char *job_name(const struct job *job);

static inline bool job_is_batch(const struct job *job)
{
    return job->payload.parts[PAYLOAD_PROGRAM] != NULL;
}

static inline bool job_is_pending(const struct job *job)
{
    return job->status.state == JOB_STATE__PENDING;
}

/* The person whose job it is. That is status.user, who pays, unless the map of people has changed since. */
static inline const char *job_owner(const struct job *job)
{
    return caller_person(job->owner);
}

/* The login that it runs as. */
static inline const char *job_login(const struct job *job)
{
    return job->owner->user;
}

/* Its own processes ask as the login that it runs as, whoever's that is. A person whom another site's map leads to the
 * same login is someone else. */
static inline bool job_belongs_to(const struct job *job, const Caller *caller)
{
    if (caller->uid == job->status.uid && (!caller->site || g_strcmp0(caller->site, job->owner->site) == 0))
        return true;
    return g_strcmp0(caller_person(caller), job_owner(job)) == 0;
}

/* Only such an owner may decide what the job does: dbd's map must not lend anyone a login of this site. */
static inline bool job_runs_as(const struct job *job, const Caller *caller)
{
    return caller->uid == job->status.uid && job_belongs_to(job, caller);
}

/* By an operator or a coordinator, so that its owner cannot release it. */
static inline bool job_is_held_by_overseer(const struct job *job)
{
    return job->status.hold == JOB_STATUS__HOLD__BY_ADMIN || job->status.hold == JOB_STATUS__HOLD__BY_COORDINATOR;
}

/* Running, suspended or completing: it has its nodes. */
bool job_is_active(const struct job *job);
bool job_is_finished(const struct job *job);

/* Finished, with its files staged out: what those who wait for it are waiting for. */
static inline bool job_is_over(const struct job *job)
{
    return job_is_finished(job) && !job->is_staging_out;
}

/* Completing or finished. */
bool job_is_ending(const struct job *job);

/* When this run started, here or on another cluster; 0 if it has not. */
int64_t job_start_time(const struct job *job);

/* How its script exited, likewise: the signal, above 32 bits of exit code. */
uint64_t job_exit_status(const struct job *job);

/* The job's state, unless the component ends or has ended before the others. */
JobState job_component_state(const struct job *job, size_t component);

/* How many jobs this record stands for: more than one if it is an array's waiting tasks. */
uint32_t job_multiplicity(const struct job *job);

/* The shortest of its components', in minutes, or UNLIMITED. */
uint32_t job_time_limit(const struct job *job);

/* Seconds that this run has run, suspensions apart. */
uint32_t job_elapsed(const struct job *job, int64_t now);

/* And the seconds of those suspensions. */
uint32_t job_suspended(const struct job *job, int64_t now);

/* When the time of a job that has started will be up, if it is not suspended again. INT64_MAX for never. */
int64_t job_limit_time(const struct job *job, int64_t now);

/* As users write it: "12", "12_3" or "12_[4-9]". */
const char *job_label(const struct job *job, arena *pool);

/* Whether it is a batch job that has not ruled that out. */
bool job_may_requeue(const struct core *core, const struct job *job);

/* Whether its run waits for PrologSlurmctld. */
static inline bool job_awaits_prolog(const struct job *job)
{
    return job->run && job->run->status.script_stage == RUN_STATUS__SCRIPT_STAGE__IN_PROLOG;
}

/* For tables of jobs, so that their order does not depend on where the jobs lie in memory. */
unsigned job_hash(const void *job);

/* The last moment at which a job can start and still meet its deadline; INT64_MAX if it has none. */
int64_t job_last_start(const JobSpec *spec);

struct partition;
uint32_t job_grace_minutes(const struct core *core, const struct partition *partition);

struct partition;

/* OverTimeLimit, in a partition that may be NULL. */

/* Acts on the timers that are due. */
void jobs_wake_due(struct core *core);
int64_t jobs_next_wake(const struct core *core); /* in milliseconds */

/* Takes the job out of everything that job_changed put it in. */
void job_unlink(struct core *core, struct job *job);
