/* This cluster's place in its federation, according to the last policy. */
#pragma once

#include "cluster/core/core.h"

/* 0 outside a federation. */
uint32_t members_own_number(const struct core *core);

/* The interned name of the other member where this job id originates, or NULL if it could only be from here. */
const char *members_origin(const struct core *core, uint32_t job_id);

struct address members_address(const char *cluster);
