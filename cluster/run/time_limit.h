/* run_part's hooks that end jobs whose time is up: by their limit, their deadline, or their account's minutes. */
#pragma once

#include "cluster/job/job.h"

int64_t time_limit_track(struct core *core, struct job *job);
bool time_limit_wake(struct core *core, struct job *job);
void time_limit_tick(struct core *core);
