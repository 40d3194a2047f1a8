/* --conf-server: a node that has only the munge key fetches its login and its cluster's files from fedd. */
#pragma once

#include "common/conf/conf.h"
#include "noded/configless/cache.h"
#include "noded/configless/servers.h"

#define CONFIGLESS_CACHE "/var/spool/skerry/conf-cache"

struct configless_options {
    struct server_options servers;
    char *cluster;   /* NULL for the one that has this node */
    char *cache;     /* NULL for CONFIGLESS_CACHE, which commands find by themselves */
    bool must_fetch; /* the copy of last time will not do */
};

/* Whether this host could serve its node with a configuration. */
typedef bool conf_test(const struct conf *conf, const char *node_name, GError **err);

/* Leaves good files in the cache: new ones or, if they cannot be had, those of last time. node_name is NULL for the
 * node with this host's name. */
struct configless *configless_open(const struct configless_options *options, const char *node_name, conf_test *test,
                                   GError **err);
void configless_close(struct configless *self);

const struct cache *configless_cache(const struct configless *self);

/* These two block, and are safe on any thread. The second also stages the files, of that epoch of the controller or a
 * later one. */
bool configless_fetch_login(struct configless *self, GError **err);
bool configless_fetch_files(struct configless *self, uint64_t epoch, GError **err);
