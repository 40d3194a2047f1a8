/* Threads that do the database work, so that the loop never waits for PostgreSQL. Each has its own connection. */
#pragma once

#include <uv.h>

#include "dbd/db/db.h"

typedef struct lane lane;

/* One transaction. */
struct task {
    /* On one of the lane's threads. What it did is committed if it returns true, and rolled back otherwise. */
    bool (*run)(void *context, db *link, GError **err);
    /* Afterwards, on the loop's thread, exactly once. err is borrowed, and NULL if the transaction committed. */
    void (*done)(void *context, const GError *err);
    void *context;
};

/* With one thread, tasks run and finish in the order that they were submitted. */
lane *lane_open(uv_loop_t *loop, const struct db_settings *settings, enum db_access access, unsigned threads);

/* Waits for the tasks that are running, and fails the others. It fails later ones at once. */
void lane_stop(lane *work);

/* The loop must run once more to finish. */
void lane_close(lane *work);

/* On the loop's thread. */
void lane_submit(lane *work, struct task task);
