/* Questions about a configuration that has been loaded. None of them reads a file. */
#include "common/conf/conf.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/hostlist.h"

const struct node_conf *conf_find_node(const struct conf *conf, const char *name)
{
    return g_hash_table_lookup(conf->nodes_by_name, name);
}

const struct node_conf *conf_find_host(const struct conf *conf, const char *host)
{
    const size_t length = strcspn(host, ".");

    EACH_ITEM (const struct node_conf, node, conf->nodes)
        if (strcspn(node->hostname, ".") == length && g_ascii_strncasecmp(node->hostname, host, length) == 0)
            return node;
    return NULL;
}

const struct partition_conf *conf_find_partition(const struct conf *conf, const char *name)
{
    EACH_ITEM (const struct partition_conf, partition, conf->partitions)
        if (g_str_equal(partition->name, name))
            return partition;
    return NULL;
}

bitmap *conf_select_nodes(const struct conf *conf, const char *hostlist, GError **err)
{
    g_autoptr(GPtrArray) names = hostlist_expand(hostlist ? hostlist : "", err);
    g_autoptr(bitmap) selected = bitmap_new(conf->nodes->len);

    if (!names)
        return NULL;
    EACH_ITEM (const char, name, names) {
        const struct node_conf *node = conf_find_node(conf, name);
        const bitmap *set = g_hash_table_lookup(conf->node_sets, name);

        if (node) {
            bitmap_set(selected, node->index);
        } else if (set) {
            bitmap_or(selected, set);
        } else if (g_ascii_strcasecmp(name, "ALL") == 0) {
            bitmap_set_all(selected);
        } else {
            error_set(err, ERR__INVALID_NODE, "there is no node or NodeSet \"%s\"", name);
            return NULL;
        }
    }
    return g_steal_pointer(&selected);
}

uint32_t conf_hello_seconds(const struct conf *conf)
{
    enum {
        LEAST_SECONDS = 2,
        HELLOS_PER_SECOND = 1000,
    };
    uint32_t seconds = conf->nodes->len / HELLOS_PER_SECOND;
    return MAX(conf->node_timeout ? MIN(seconds, conf->node_timeout / 3) : seconds, LEAST_SECONDS);
}
