/* JobCompLoc: the program that is told of each component of each run that ends here, and of jobs that never ran. */
#pragma once

#include "cluster/job/job.h"

/* NULL if there is none. */
const char *completion_program(const struct conf *conf);

/* For a job that has just reached a final state, in the same batch. */
void completion_report(struct core *core, const struct job *job);
