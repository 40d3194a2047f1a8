/* The configuration files of a system. A cluster's slurm.conf holds its policy, and may be edited; the addresses,
 * which can change at any full start, are in files under run/ that it includes. */
#pragma once

#include "cli/system/system.h"
#include "common/bus/logins.h"

const char *confs_cluster_path(const struct system *system, const struct cluster *cluster);
const char *confs_dbd_path(const struct system *system);
const char *confs_spool(const struct system *system, const struct cluster *cluster);
const char *confs_munge_socket(const struct system *system, const struct site *site);
struct bus_site confs_bus_site(const struct system *system, const struct site *site);

/* Adds a cluster for each of paths, which ends with NULL, and checks its file. */
bool confs_add_clusters(struct system *system, char **paths, GError **err);
bool confs_add_default_clusters(struct system *system, GError **err);

/* Whether the cluster's new_conf differs from its file. */
bool confs_cluster_changes(const struct system *system, const struct cluster *cluster);
bool confs_write_cluster(const struct system *system, const struct cluster *cluster, GError **err);

/* Checks the files of an existing system, and learns its ports from them. */
bool confs_load(struct system *system, GError **err);

/* Finds free ports, and writes each file that names one. */
bool confs_write_addresses(struct system *system, GError **err);

/* Writes what the bus of each site needs, for the ports that it has. */
bool confs_write_buses(struct system *system, GError **err);
bool confs_have_authorities(const struct system *system);

bool confs_write_env(const struct system *system, GError **err);

/* With spares, how many run of each. The copies, counted from 0, are told apart by their addresses on loopback. */
enum {
    DAEMON_COPIES = 2,
    BUS_COPIES = 3,
};
const char *confs_host(const struct system *system, unsigned copy);
