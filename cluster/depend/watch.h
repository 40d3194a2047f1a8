/* Keeps the latest outcome of each job that something depends on, whether the job is here or on another cluster, and
 * tells the jobs and the clusters that wait for it. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "proto/federation.pb-c.h"

struct watch {
    uint64_t key;
    Watch target;
    const char *origin; /* the other cluster that has the job; NULL if this one does */
    Outcome outcome;
    bool answered;     /* whether outcome means anything yet */
    GQueue dependants; /* jobs here, through links in their terms */
    GSList *listeners; /* interned names of the clusters that watch it */
    int64_t used_at;
};

struct depends *depends_new(void);
void depends_free(struct depends *depends);

/* Finds or starts a watch. It lasts while it has dependants, and for a few seconds without. Requests that are held on
 * it are woken by its news. */
struct watch *watch_get(struct core *core, const Watch *target);

/* NULL until the origin has answered. */
const Outcome *watch_outcome(struct core *core, struct watch *watch);

/* Forgets that the origin knew of no such job: there may be one by the next time that someone asks. */
void watch_doubt(struct watch *watch);

/* For job_changed. */
void watches_note_change(struct core *core, const struct job *job);

/* Reconsiders the jobs whose watches have had news. Whether there were any. */
bool watches_recheck(struct core *core);

/* Has the job reconsidered at the next watches_recheck. */
void watches_mark_job(struct core *core, const struct job *job);

/* Asks the origins again, and drops the watches that nobody uses. */
void watches_repeat(struct core *core);

/* Every watch, by job. The caller frees the list. */
GList *watches_list(const struct core *core);

void watch_take_question(struct core *core, const char *sender, const Watch *target);
void watch_take_outcome(struct core *core, const char *sender, const Outcome *news);
