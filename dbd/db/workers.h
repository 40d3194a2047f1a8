/* Threads that do the database work, so that the loop never waits for PostgreSQL. Each has its own connection. */
#pragma once

#include <uv.h>

#include "dbd/db/db.h"

typedef struct db_workers db_workers;

/* One transaction. */
struct db_task {
    /* On one of the workers' threads. What it did is committed if it returns true, and rolled back otherwise. */
    bool (*run)(void *context, db *conn, GError **err);
    /* Afterwards, on the loop's thread, exactly once. err is borrowed, and NULL if the transaction committed. */
    void (*done)(void *context, const GError *err);
    void *context;
    const char *user; /* interned: who asked for it, and may not have all the threads; NULL if it is dbd's own */
};

/* With one thread, tasks run and finish in the order that they were submitted. */
db_workers *db_workers_open(uv_loop_t *loop, const struct db_settings *settings, enum db_access access,
                            unsigned threads);

/* Waits for a task that is writing, and fails the others. It fails later ones at once. */
void db_workers_stop(db_workers *workers);

/* The loop must run once more to finish. */
void db_workers_close(db_workers *workers);

/* On the loop's thread. */
void db_workers_submit(db_workers *workers, struct db_task task);
