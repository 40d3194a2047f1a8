/* The folder in which a node keeps what it has fetched:
 *
 *   bus/      stands in for BusLogins
 *   conf/     the last good copy of the cluster's files
 *   fetched/  the next, while it is checked; afterwards the last but one, or one that was refused
 */
#pragma once

#include "common/base/error.h"
#include "proto/conf.pb-c.h"

struct cache {
    char *folder;
    char *logins;
    char *conf;   /* the path of slurm.conf in conf/ */
    char *staged; /* and in fetched/ */
    int lock;
};

/* Makes the folder if need be, and locks it against another noded. */
struct cache *cache_open(const char *folder, GError **err);
void cache_close(struct cache *cache);

bool cache_save_login(const struct cache *cache, const ConfFiles *login, GError **err);

/* The first fills fetched/, and the second puts that in the place of conf/, all at once. */
bool cache_stage(const struct cache *cache, const ConfFiles *files, GError **err);
bool cache_commit(const struct cache *cache, GError **err);

/* Makes CONF_FETCHED_FOLDER lead to conf/, so that commands find it. */
bool cache_link(const struct cache *cache, GError **err);
