#include "noded/configless/configless.h"

#include <sys/stat.h>

#include "common/base/each.h"
#include "common/client/client.h"
#include "common/daemon/log.h"
#include "common/text/list.h"

struct configless {
    GMutex lock; /* held during a fetch */
    struct servers *servers;
    struct cache *cache;
    const char *node_name;
    const char *cluster; /* interned; NULL until it is known */
    uint64_t least_epoch;
};

static bool stage_files_of(const struct configless *self, client *link, const char *cluster, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    ConfQuery query = CONF_QUERY__INIT;

    PB_SET(&query, epoch, self->least_epoch);
    const ConfFiles *files = client_call(link, pool, (struct call){VERB__CONF_GET, cluster, &query}, err);
    return files && cache_stage(self->cache, files, err);
}

static bool take_login(void *context, client *link G_GNUC_UNUSED, const ConfFiles *login, GError **err)
{
    return cache_save_login(((const struct configless *)context)->cache, login, err);
}

static bool take_files(void *context, client *link, const ConfFiles *login, GError **err)
{
    const struct configless *self = context;

    return take_login(context, link, login, err) && stage_files_of(self, link, self->cluster, err);
}

static const char *own_name(const struct configless *self)
{
    return self->node_name ? self->node_name : g_get_host_name();
}

static bool has_own_node(const struct configless *self, const struct conf *conf)
{
    return (self->node_name ? conf_find_node : conf_find_host)(conf, own_name(self));
}

/* Stages its files on the way. */
static bool ask_cluster(const struct configless *self, client *link, const char *cluster, bool *has_node, GError **err)
{
    g_autoptr(slurm_conf) conf = stage_files_of(self, link, cluster, err) ? conf_load(self->cache->staged, err) : NULL;

    *has_node = conf && has_own_node(self, conf);
    return conf != NULL;
}

static GPtrArray *list_own_clusters(client *link, GError **err)
{
    GPtrArray *clusters = client_clusters(link, "all", err);

    for (size_t i = clusters ? clusters->len : 0; i-- > 0;)
        if (!client_is_at_this_site(link, clusters->pdata[i]))
            g_ptr_array_remove_index(clusters, i);
    return clusters;
}

/* Every cluster must answer, since two may have nodes of one name. The result is interned. */
static const char *find_cluster(const struct configless *self, client *link, GError **err)
{
    g_autoptr(GPtrArray) clusters = list_own_clusters(link, err);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();

    if (!clusters)
        return NULL;
    EACH_ITEM (char, cluster, clusters) {
        bool has_node = clusters->len == 1;
        if (!has_node && !ask_cluster(self, link, cluster, &has_node, err)) {
            error_prefix(err, "could not tell which cluster has node \"%s\" (see --cluster)", own_name(self));
            return NULL;
        }
        if (has_node)
            g_ptr_array_add(matches, cluster);
    }
    if (matches->len == 1)
        return g_intern_string(matches->pdata[0]);
    g_autofree char *names = list_join(matches->len ? matches : clusters);
    error_set(err, ERR__INVALID_NODE,
              matches->len ? "node \"%s\" is in several clusters (%s): name one with --cluster"
                           : "node \"%s\" is in none of the site's clusters (%s): add it, or name another with -N",
              own_name(self), names);
    return NULL;
}

/* It stays with the cluster of last time for as long as that has the node. */
static bool take_files_of_any(void *context, client *link, const ConfFiles *login, GError **err)
{
    struct configless *self = context;
    bool has_node = false;

    if (!take_login(self, link, login, err) ||
        (self->cluster && !ask_cluster(self, link, self->cluster, &has_node, err)))
        return false;
    if (has_node)
        return true;
    const char *cluster = find_cluster(self, link, err);
    return cluster && stage_files_of(self, link, cluster, err);
}

/* That of the last good copy, interned; NULL if there is none. */
static const char *cached_cluster(const struct configless *self)
{
    g_autoptr(slurm_conf) conf = conf_load_source((struct conf_source){self->cache->conf, .globals_only = true}, NULL);

    return conf ? g_intern_string(conf->cluster_name) : NULL;
}

static bool commit_if_good(const struct configless *self, conf_test *test, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_load(self->cache->staged, err);

    return conf && conf_check_safe(conf, err) && test(conf, self->node_name, err) && cache_commit(self->cache, err);
}

static bool fill_cache(struct configless *self, const struct configless_options *options, conf_test *test, GError **err)
{
    const char *earlier = cached_cluster(self);
    g_autofree char *wanted = options->cluster ? g_ascii_strdown(options->cluster, -1) : NULL;
    g_autoptr(GError) failure = NULL;

    self->cluster = wanted ? g_intern_string(wanted) : earlier;
    if (servers_try(self->servers, wanted ? take_files : take_files_of_any, self, &failure) &&
        commit_if_good(self, test, &failure)) {
        self->cluster = cached_cluster(self);
        return true;
    }
    if (options->must_fetch || !earlier || earlier != self->cluster)
        return error_set(err, error_code(failure), "could not fetch a configuration: %s", failure->message);
    log_error("starting from the last good copy: %s", failure->message);
    return true;
}

struct configless *configless_open(const struct configless_options *options, const char *node_name, conf_test *test,
                                   GError **err)
{
    struct configless *self = g_new0(struct configless, 1);

    g_mutex_init(&self->lock);
    self->node_name = node_name;
    umask(S_IWGRP | S_IWOTH); /* every user's commands read the copy */
    if (!(self->servers = servers_new(&options->servers, err)) ||
        !(self->cache = cache_open(options->cache ? options->cache : CONFIGLESS_CACHE, err)) ||
        !fill_cache(self, options, test, err) || !(options->cache || cache_link(self->cache, err)))
        g_clear_pointer(&self, configless_close);
    return self;
}

void configless_close(struct configless *self)
{
    g_clear_pointer(&self->servers, servers_free);
    g_clear_pointer(&self->cache, cache_close);
    g_mutex_clear(&self->lock);
    g_free(self);
}

const struct cache *configless_cache(const struct configless *self)
{
    return self->cache;
}

bool configless_fetch_login(struct configless *self, GError **err)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    return servers_try(self->servers, take_login, self, err);
}

bool configless_fetch_files(struct configless *self, uint64_t epoch, GError **err)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    self->least_epoch = epoch;
    return servers_try(self->servers, take_files, self, err);
}
