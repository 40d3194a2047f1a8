/* What a running component costs, and who pays. policy_charge is defined here. */
#pragma once

#include "cluster/policy/binding.h"

/* The rates that a running component adds to this cluster's own counters. They are read from its segment,
 * so they are those of the ledger, whatever has become of the tree. */
struct charge;

/* Starts, keeps or stops *charge, as the job now requires. */
void charge_follow(struct core *core, const struct job *job, size_t component, struct charge **charge);

/* Frees *charge, unless it is NULL. */
void charge_stop(struct core *core, struct charge **charge);
