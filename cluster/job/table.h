/* The jobs that the controller holds: until MinJobAge after they end. */
#pragma once

#include "cluster/job/job.h"

/* Since this core started. Each task of an array counts. */
struct job_counts {
    uint64_t submitted;
    uint64_t completed; /* whatever their exit status */
    uint64_t cancelled;
    uint64_t failed; /* through no fault of their own */
};

struct jobs {
    GTree *by_serial;   /* &job->status.serial to job: in order of creation */
    GHashTable *by_id;  /* each component's id to its job */
    GHashTable *active; /* the set of those that have nodes */
    GHashTable *arrays; /* id to struct array */
    struct specs *specs;
    GHashTable *owners; /* packed Caller to Caller, in pool */
    arena *pool;
    GPtrArray *unsaved; /* jobs */
    GPtrArray *unsaved_arrays;
    struct outcomes *outcomes;
    struct past_owners *past_owners;
    GSequence *timers; /* jobs, by wake_at */
    struct job_counts counts;

    uint64_t unfinished; /* with each array task counted */
};

/* A pending job that is in no table yet, and has no ids or specs. */
struct job *job_new(size_t component_count);

/* Likewise, with its owner. */
struct job *job_new_for(struct core *core, const Caller *owner, size_t component_count);

/* A copy that lasts as long as the core, and is the same for all callers that are alike but for their person. */
const Caller *jobs_intern_owner(struct core *core, const Caller *owner);

/* Frees a job that is in no table. */
void job_free(struct core *core, struct job *job);

/* The id that the next job would get. */
uint32_t jobs_next_id(const struct core *core);

/* Whether count more jobs, each of that many components, may be added. */
bool jobs_have_room(const struct core *core, uint64_t count, size_t component_count, GError **err);

/* Gives the job its serial and consecutive ids, and takes it. */
void jobs_add(struct core *core, struct job *job);

/* Likewise for another cluster's job, which brings its id; and for an offer, which cannot be found by its id. */
void jobs_add_with_id(struct core *core, struct job *job, uint32_t id);
void jobs_add_unlisted(struct core *core, struct job *job);

/* Takes a job that already has them. */
void jobs_insert(struct core *core, struct job *job);

/* Frees a job that was never stored. */
void jobs_remove(struct core *core, struct job *job);

/* Keeps a finished job's outcome, and frees the rest. */
void jobs_purge(struct core *core, struct job *job);

/* The job that has a component with this id, or NULL. */
struct job *jobs_find(const struct core *core, uint32_t id);

/* Likewise, with err set. component, unless NULL, gets the index of that component. */
struct job *jobs_require(const struct core *core, uint32_t id, size_t *component, GError **err);

/* For a run that has just ended. */
void jobs_count_end(struct core *core, const struct job *job);

/* Frees every job, when the core is about to be freed. */
void jobs_clear(struct core *core);
