/* Marks the changes in the outbox that are events. Accounting hears of a job whenever anything about it changes; an
 * event is a step in its life, told once, and by its origin alone, so that a job's events are in one series. */
#pragma once

#include "cluster/job/job.h"

/* Adds what has happened to the component since it was last told of. change->job is its view. */
void events_add_for_job(struct core *core, struct component *component, bool is_requeued, Change *change);

void events_add(struct core *core, Change *change, EventKind kind);
