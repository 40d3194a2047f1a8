/* What started jobs have drawn. Private to this folder. */
#pragma once

#include "cluster/policy/allocation/need.h"

/* How many seconds a component's draws pay for, from the start of its open segment. */
int64_t draws_seconds(const Placement *placement, double rate);

/* Whether its open segment passes from one draw to the next after one time, and by another. */
bool draws_change_between(const struct job *job, size_t component, int64_t after, int64_t until);
