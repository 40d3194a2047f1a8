/* The services of a system, and the order in which they start and stop. */
#pragma once

#include "cli/system/system.h"

bool services_any_running(const struct system *system);

/* Starts those that are not running. */
bool services_start(struct system *system, GError **err);

/* Stops a cluster's daemons, so that they read its slurm.conf when they next start. Its jobs run on. */
void services_stop_cluster(const struct system *system, const struct cluster *cluster);

/* Stops the buses, the hub and every daemon that uses them. Jobs run on. */
void services_stop_buses(const struct system *system);

/* Stops those that this command started. */
void services_stop_started(const struct system *system);

/* Stops every service and every job. It goes on after a failure. */
bool services_stop_all(const struct system *system, GError **err);
