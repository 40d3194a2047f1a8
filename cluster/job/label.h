/* A job's labels are the fields of its spec that have no bearing on whether, where or when it may run: its name, its
 * files and the like. */
#pragma once

#include "proto/job.pb-c.h"

/* Makes the labels of one spec those of another, whose strings it borrows. */
void labels_copy(JobSpec *to, const JobSpec *from);
void labels_clear(JobSpec *spec);
