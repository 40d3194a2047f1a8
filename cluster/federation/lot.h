/* An origin's jobs that are ready, and differ only in their labels (SPEC_VARIES_IN_LOT), form a lot. Other clusters
 * queue for the lot, and a claim gets its first job. So when one job starts, the clusters that wait for the next need
 * not be told. */
#pragma once

#include "cluster/federation/siblings.h"

struct lot {
    const Caller *caller;
    GBytes *specs;          /* packed one after another, without their labels */
    const struct job *sole; /* if the job is a lot by itself */
    uint32_t array;         /* its id, or 0: its tasks share a throttle, so they keep apart from other jobs */
    unsigned hash;

    uint64_t number; /* never used again */
    GSequence *jobs; /* in the order that they became ready */
    int64_t joined_at;

    GPtrArray *sent_offers; /* by the index of the peer; may be short, and hold NULL */

    /* offer.c's */
    unsigned misses;  /* how many peers have been asked in vain since one last took a job */
    bool was_refused; /* by any peer, ever */
    bool is_doubted;  /* the peers that may run it may have changed */
    bool is_misnamed; /* the job that peers show for it has been changed or taken back by its user */
    GList stale_link; /* without data while it is in no queue */
};

GHashTable *lots_new(void);

/* NULL if there is none. */
struct lot *lot_find(const struct core *core, uint64_t number);

/* Those that hold tasks of an array: usually one. */
const GSList *lots_of_array(const struct core *core, uint32_t array);

/* Sets job->siblings->lot, which it makes if need be. */
void lot_join(struct core *core, struct job *job);

/* The lot stays, even if it is empty. */
void lot_leave(struct job *job);

/* It has no sent offers left. */
void lot_free(struct core *core, struct lot *lot);

/* NULL if it is empty. */
struct job *lot_first(const struct lot *lot);

/* The caller frees the list. */
GPtrArray *lot_jobs(const struct lot *lot);

/* How many claims could be granted now. */
uint32_t lot_available(const struct lot *lot);
