/* A private system, and the folder that holds all of it:
 *
 *   env                  shell lines that set PATH and SLURM_CONF
 *   CLUSTER/             slurm.conf, the controller's state and the nodes' spool
 *   pid/NAME             each service's process id
 *   log/NAME.log         and its output
 *   bus/, munge/, db/    what nats-server, munged and PostgreSQL keep
 *   run/                 the list of clusters, addresses, and when each process started
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

#define HUB_NAME "hub"

struct site {
    const char *name;
    const char *suffix; /* ends the names of the site's own services, folders and files */
    unsigned bus_port;
    unsigned route_port; /* 0 unless there are several servers */
    unsigned fedd_port;
    unsigned relay_port; /* 0 unless there are several sites */
};

struct cluster {
    const char *name;
    struct site *site;
    const char *new_conf;      /* the text that its slurm.conf is to have; NULL to keep the file */
    const char *source_folder; /* of the CONF that it was given, or NULL */
    int64_t noded_since;       /* when this command started its noded; 0 if it did not */
};

typedef struct system {
    const char *folder;   /* absolute */
    const char *programs; /* the folder of skerry and its daemons */
    const char *user;     /* who runs the daemons */
    bool has_sites;       /* each cluster is a site, with its own bus-NAME/ and munge-NAME/ */
    bool has_spares;      /* no daemon is the only one of its kind */
    unsigned hub_port;
    GPtrArray *sites;    /* struct site; dbd is at the first */
    GPtrArray *clusters; /* struct cluster, in the order of their numbers in the federation */
    GPtrArray *started;  /* the names of the services that this command has started */
    int lock;
    arena *pool; /* holds all of the above, and every path that is asked for */
} private_system;

/* Touches nothing on disk. NULL, with err set, if no system can live at that path. */
struct system *system_new(const char *folder, GError **err);
void system_free(struct system *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(private_system, system_free)

/* A path in the system's folder. */
const char *system_path(const struct system *system, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool system_exists(const struct system *system);

/* Makes each cluster that is added a site of its own. */
bool system_use_sites(struct system *system, GError **err);
bool system_use_spares(struct system *system, GError **err);
bool system_add_cluster(struct system *system, const char *name, GError **err);

/* "alpha,beta" */
const char *system_cluster_names(const struct system *system);

/* Waits for any other command that works on the folder, which must be this user's. Makes the folder if need be. */
bool system_lock(struct system *system, GError **err);

/* Reads the clusters of an existing system, which must be those already added, if there are any. */
bool system_load(struct system *system, GError **err);

/* Makes the folders of a new system. Refuses to overwrite anything. */
bool system_create(struct system *system, GError **err);

/* Once this has run, the system exists. */
bool system_save(const struct system *system, GError **err);

/* Replaces a file as a whole. */
bool system_write(const char *path, const char *text, int mode, GError **err);
bool system_make_folder(const char *path, int mode, GError **err);
