/* Stores jobs, steps and node outages. Each row replaces the one with the same key. */
#pragma once

#include "dbd/ledger/state.h"
#include "proto/feed.pb-c.h"

/* The column part of an array's tasks that have not started. */
#define PART_WAITING_TASKS UINT32_MAX

typedef struct records records;

/* Borrows both. */
records *records_new(db *conn, const struct ledger_state *ledger);
void records_free(records *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(records, records_free)

void records_add_job(records *rows, const JobView *job);
void records_add_step(records *rows, const StepView *step);
void records_add_outage(records *rows, const Outage *outage);

/* The job is stored as having ended, whatever its state. */
void records_add_ended_job(records *rows, const JobView *job);

/* Queues all that was added, and drops the days that it bears on. */
void records_queue(records *rows);

/* Ends, at the ledger's as_of time, the runs and outages that a controller had open when it lost its store, or its site
 * left. */
void records_close_open(db *conn, const struct ledger_state *ledger);

/* The columns leader and part, by which jobs are listed. */
uint32_t records_leader(const JobView *job);
uint32_t records_part(const JobView *job);

/* The column position, by which a job's steps are listed. */
int64_t records_step_position(uint32_t step_id);

/* The id of the newest job that originated in a cluster, or 0. */
bool records_last_id(db *conn, const char *cluster, uint32_t *id, GError **err);
