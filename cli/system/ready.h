/* The last stage of skerry up: the services are running, and the system must be able to run jobs. */
#pragma once

#include "cli/system/system.h"

/* Returns once the database answers, and each controller has its policy and has heard from its nodes. */
bool ready_wait(struct system *system, GError **err);

/* Federates a new system's clusters, and lets its owner submit. Safe to repeat. */
bool ready_set_up(struct system *system, GError **err);
