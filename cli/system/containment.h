/* What a private system takes over from a site's set-up of its nodes, and what it says of limits. */
#pragma once

#include "cli/system/system.h"
#include "common/conf/reader.h"

/* The value that a setting of slurm.conf gets here, or NULL to leave it out. Folders for jobs move into the system's,
 * and a site's scripts are kept only if this host has them. */
const char *containment_localise(const struct system *system, const struct cluster *cluster, struct conf_pair pair);

/* Copies gres.conf and the other files beside the cluster's source. Sets *changed if that changes one. */
bool containment_copy_files(const struct system *system, const struct cluster *cluster, bool *changed, GError **err);

/* Prints a line for each limit that a cluster asks for and this host cannot enforce. */
bool containment_report(const struct system *system, GError **err);
