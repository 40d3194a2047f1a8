/* What an update shares with scontrol hold. */
#pragma once

#include "cluster/job/job.h"

/* The caller calls job_changed. */
void control_hold(struct core *core, const Caller *caller, struct job *job);
