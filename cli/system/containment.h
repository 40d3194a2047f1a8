/* Adapts the settings for cgroups, scripts and job folders in a site's slurm.conf to a private system on this host, and
 * says which limits cannot be enforced here. */
#pragma once

#include "cli/system/system.h"
#include "common/conf/reader.h"

/* The value that a setting of slurm.conf gets here, or NULL to leave it out. Folders for jobs move into the system's,
 * and a site's scripts are kept only if this host has them. */
const char *containment_local_value(const struct system *system, const struct cluster *cluster, struct conf_pair pair);

/* Copies gres.conf and the other files beside the cluster's source. Sets *changed if that changes one. */
bool containment_copy_files(const struct system *system, const struct cluster *cluster, bool *changed, GError **err);

/* Prints a line for each limit that a cluster asks for and this host cannot enforce. */
bool containment_report(const struct system *system, GError **err);
