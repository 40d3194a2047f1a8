/* Which runs a HistoryQuery selects. SQL does most of it; what needs the stored record is checked afterwards. */
#pragma once

#include "dbd/db/db.h"
#include "proto/history.pb-c.h"

typedef struct job_match job_match;

/* Borrows the query. NULL, with err set, if it names tasks that make no sense. */
job_match *job_match_new(const HistoryQuery *query, GError **err);
void job_match_free(job_match *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_match, job_match_free)

/* Appends conditions on the table job_runs, under that name. They borrow from match. */
void job_match_add_conditions(const job_match *match, db_builder *sql, const char *cluster);

/* A row that has passed those. */
struct run {
    int64_t id;
    int64_t leader;
    int64_t part;
    ProtobufCBinaryData record;
};

/* Whether the run is selected: all of it, or only some of its steps. */
enum selection {
    SELECT_NOTHING,
    SELECT_STEPS,
    SELECT_ALL
};
enum selection job_match_run(const job_match *match, const struct run *run);

/* For SELECT_STEPS: whether this step, by its position, is one of them. */
bool job_match_step(const job_match *match, const struct run *run, int64_t position);
