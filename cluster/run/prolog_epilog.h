/* PrologSlurmctld and EpilogSlurmctld. A run holds its nodes from before the one until after the other. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/script/script.h"

/* These start the program if that is due, and say whether the run has to wait. Its end then moves the run on. */
bool prolog_start(struct core *core, struct job *job);
bool epilog_start(struct core *core, struct job *job);

/* A script for the run has ended. failure is NULL if it succeeded. */
void prolog_epilog_finish(struct core *core, struct job *job, ScriptCall__Kind kind, const char *failure);
