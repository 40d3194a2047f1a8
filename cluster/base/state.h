/* All that a controller's core knows. core/core.h says how a core is driven. */
#pragma once

#include "cluster/base/batch.h"
#include "common/base/each.h"
#include "common/bus/bus.h"
#include "common/conf/conf.h"
#include "proto/policy.pb-c.h"
#include "proto/store.pb-c.h"

/* What the controller in charge knows of the other one that slurm.conf may name. */
struct backup {
    unsigned own;           /* this one's place in conf->controllers */
    int64_t other_heard_ms; /* when the other last said that it stands by */
    bool epoch_guessed;     /* from the clock, because the store is new or restored */
    bool yielding;          /* the shell is to let the other take over */
    bool deposed;           /* the other has taken over unasked, so the shell must stop at once */
};

/* What lower layers ask of the scheduler, which acts on it before the batch is over. */
struct sched_needs {
    uint64_t changes; /* counts what has happened that may let a job start */
    bool priorities;  /* those of the waiting jobs may have changed */
    bool reasons;     /* what limits, partitions or reservations allow may have changed */
};

struct core {
    const struct conf *conf;         /* borrowed */
    const char *name;                /* interned */
    uint32_t member_number;          /* in its federation; 0 outside one */
    const struct part *const *parts; /* ends with NULL */

    int64_t now_ms;        /* never decreases */
    int64_t now;           /* the same, in seconds */
    GTimeZone *time_zone;  /* borrowed from the driver, for messages and daily reservations; NULL is UTC */
    int64_t clock_step_ms; /* whole seconds, by which this core's time is ahead of that in the stored records */
    int64_t started_at;
    int64_t last_tick; /* in seconds; 0 before the first */
    int64_t next_tick_ms;

    ClusterRecord record;
    bool record_changed;
    bool runs_scripts; /* set by a driver that will run programs and report back; a simulation must not */
    struct backup backup;
    bool outdated;            /* its records now call for another core, which must take over after the next flush */
    struct core *predecessor; /* while it is being restored to take over from one */
    uint64_t dbd_epoch;       /* as last heard */

    /* The policy, or NULL, and its people: those of whom the outbox's new changes speak. Borrowed. */
    const Policy *named_by;
    const struct people *people;

    struct batch *batch; /* what the inputs since the last flush have led to */
    struct sched_needs sched_needs;

    /* The state of each part, which its folder defines. */
    struct requests *requests;
    struct receipts *receipts;
    struct blobs *blobs;
    struct machine *machine;
    struct timeline *timeline;
    struct shapes *shapes;
    struct jobs *jobs;
    struct lost_runs *lost_runs;
    struct policy *policy;
    struct allocations *allocations;
    struct calendar *calendar;
    struct script_calls *script_calls;
    struct job_submit *job_submit;
    struct fed *fed;
    struct sched *sched;
    struct depends *depends;
    struct singletons *singletons;
    struct buffers *buffers;
    struct triggers *triggers;
    GHashTable *fedd_links; /* run */
    GHashTable *headcounts; /* feature/metrics */
    GQueue replacing;       /* feature/nonstop: the ids of the jobs that wait for replacement nodes */
};

/* Something has happened that may let a job start. */
static inline void core_need_pass(struct core *core)
{
    core->sched_needs.changes++;
}

/* Whether there is a job_submit.lua, and a shell to run it. */
static inline bool core_runs_job_submit(const struct core *core)
{
    return core->runs_scripts && core->conf->scripts.has_submit_script;
}

/* Moves the epoch and the serials past those of any store that was lost before now. */
static inline void core_skip_to_now(struct core *core)
{
    const unsigned serials_per_second_bits = 22;
    core->backup.epoch_guessed = true;
    core->record.epoch = MAX(core->record.epoch, (uint64_t)core->now);
    core->record.next_serial = MAX(core->record.next_serial, (uint64_t)core->now << serials_per_second_bits);
}
