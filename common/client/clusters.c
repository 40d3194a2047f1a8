/* What the directory says about clusters' names, federations and job ids. */
#include "common/client/client.h"

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/client/private.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

const Directory *client_directory(client *link, GError **err)
{
    if (!link->directory)
        link->directory = client_call(link, link->pool, (struct call){VERB__DIRECTORY}, err);
    return link->directory;
}

void client_forget_directory(client *link)
{
    arena_free(link->pool);
    link->pool = arena_new();
    link->directory = NULL;
}

const ClusterEntry *client_find_entry(const Directory *directory, const char *name)
{
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (g_ascii_strcasecmp(directory->clusters[i]->name, name) == 0)
            return directory->clusters[i];
    return NULL;
}

const ClusterEntry *client_entry(const client *link, const char *cluster)
{
    static const ClusterEntry unknown = CLUSTER_ENTRY__INIT;
    const ClusterEntry *entry = link->directory ? client_find_entry(link->directory, cluster) : NULL;
    return entry ? entry : &unknown;
}

bool client_is_at_this_site(const client *link, const char *cluster)
{
    const char *site = client_entry(link, cluster)->site;
    return !site || g_strcmp0(site, link->directory->site) == 0;
}

bool client_is_refused_by_site(client *link, const char *cluster, const GError *err)
{
    return error_code(err) == ERR__DENIED && client_directory(link, NULL) && !client_is_at_this_site(link, cluster);
}

bool client_has_controller(const ClusterEntry *cluster)
{
    return cluster->site || !cluster->has_accounted_until;
}

static void add_once(GPtrArray *clusters, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(clusters, name, g_str_equal, NULL))
        g_ptr_array_add(clusters, (char *)name);
}

static const char *list_clusters(const Directory *directory, arena *pool)
{
    GString *list = g_string_new("all");
    for (size_t i = 0; i < directory->n_clusters; i++)
        g_string_append_printf(list, ",%s", directory->clusters[i]->name);
    return arena_adopt(pool, g_string_free(list, false));
}

static bool add_named(client *link, GPtrArray *clusters, const char *name, GError **err)
{
    if (g_ascii_strcasecmp(name, client_local_cluster(link)) == 0) {
        add_once(clusters, client_local_cluster(link));
        return true;
    }
    const Directory *directory = client_directory(link, err);
    if (!directory)
        return false;
    if (g_ascii_strcasecmp(name, "all") == 0) {
        for (size_t i = 0; i < directory->n_clusters; i++)
            if (client_has_controller(directory->clusters[i]))
                add_once(clusters, directory->clusters[i]->name);
        return true;
    }
    const ClusterEntry *entry = client_find_entry(directory, name);
    if (!entry) {
        g_autoptr(arena) pool = arena_new();
        error_set(err, ERR__INVALID_CLUSTER, "there is no cluster \"%s\"", name);
        return suggest(err, name, list_clusters(directory, pool));
    }
    add_once(clusters, entry->name);
    return true;
}

GPtrArray *client_clusters(client *link, const char *names, GError **err)
{
    g_autoptr(GPtrArray) wanted = list_split(names ? names : client_local_cluster(link));
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();

    EACH_ITEM (const char, name, wanted)
        if (!add_named(link, clusters, name, err))
            return NULL;
    if (clusters->len > 0)
        return g_steal_pointer(&clusters);
    error_set(err, ERR__INVALID_CLUSTER, "the list of clusters is empty");
    return NULL;
}

const char *client_cluster(client *link, const char *name, GError **err)
{
    g_autoptr(GPtrArray) clusters = client_clusters(link, name, err);

    if (clusters && clusters->len > 1)
        error_set(err, ERR__BAD_INPUT, "only one cluster can be used at a time, not \"%s\"", name);
    return clusters && clusters->len == 1 ? clusters->pdata[0] : NULL;
}

static bool is_sibling(const client *link, const ClusterEntry *entry)
{
    const ClusterEntry *local = client_find_entry(link->directory, client_local_cluster(link));
    return local && local->federation && g_strcmp0(local->federation, entry->federation) == 0;
}

GPtrArray *client_federation(client *link, GError **err)
{
    const Directory *directory = client_directory(link, err);
    if (!directory)
        return NULL;

    GPtrArray *members = g_ptr_array_new();
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (is_sibling(link, directory->clusters[i]))
            add_once(members, directory->clusters[i]->name);
    add_once(members, client_local_cluster(link));
    return members;
}

uint32_t client_member_number(client *link, const char *cluster)
{
    const ClusterEntry *entry = client_directory(link, NULL) ? client_entry(link, cluster) : NULL;
    return entry ? entry->number : 0;
}

const char *client_origin(client *link, uint32_t job_id, GError **err)
{
    const uint32_t number = job_id >> JOB_ID_LOCAL_BITS;
    if (number == 0)
        return client_local_cluster(link);

    const Directory *directory = client_directory(link, err);
    if (!directory)
        return NULL;
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (directory->clusters[i]->number == number && is_sibling(link, directory->clusters[i]))
            return directory->clusters[i]->name;
    return client_local_cluster(link);
}
