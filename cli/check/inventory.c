#include "cli/check/inventory.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/text/hostlist.h"

/* Nodes that are alike, or those of a partition. */
struct group {
    const struct node_conf *sample;
    const struct partition_conf *partition;
    GPtrArray *names;
    uint64_t cpus;
};

#define GETTER(name) static struct cell name(const void *item, const struct field_scope *scope G_GNUC_UNUSED)
#define GROUP ((const struct group *)item)

GETTER(get_node_count)
{
    return cell_number(GROUP->names->len);
}

GETTER(get_total_cpus)
{
    return cell_number((int64_t)GROUP->cpus);
}

GETTER(get_node_list)
{
    return cell_text(arena_adopt(scope->pool, hostlist_fold(GROUP->names)));
}

GETTER(get_partition_name)
{
    return cell_text(
        arena_printf(scope->pool, "%s%s", GROUP->partition->name, GROUP->partition->is_default ? "*" : ""));
}

GETTER(get_setting)
{
    const void *record = GROUP->partition ? (const void *)GROUP->partition : GROUP->sample;
    const struct setting *row = setting_find(GROUP->partition ? partition_settings : node_settings, scope->field->name);
    return cell_text(arena_adopt(scope->pool, row->type->format(row, (const char *)record + row->offset)));
}

static const struct field kind_fields[] = {
    {"Nodes", .width = 6, .get = get_node_count},
    {"CPUs", .width = 5, .get = get_setting},
    {"RealMemory", .width = 10, .get = get_setting},
    {"Gres", .width = -32, .get = get_setting},
    {"NodeList", .get = get_node_list},
    {0},
};

static const struct field partition_fields[] = {
    {"Partition", .width = -24, .get = get_partition_name},
    {"State", .width = -8, .get = get_setting},
    {"MaxTime", .width = 12, .get = get_setting},
    {"Nodes", .width = 6, .get = get_node_count},
    {"CPUs", .width = 8, .get = get_total_cpus},
    {"NodeList", .get = get_node_list},
    {0},
};

static void group_free(void *group)
{
    g_ptr_array_unref(((struct group *)group)->names);
    g_free(group);
}

static struct group *add_group(GPtrArray *groups, struct group model)
{
    model.names = g_ptr_array_new();
    struct group *group = g_memdup2(&model, sizeof model);
    g_ptr_array_add(groups, group);
    return group;
}

static void join(struct group *group, const struct node_conf *node)
{
    g_ptr_array_add(group->names, (void *)node->name);
    group->cpus += node->cpus;
}

static GPtrArray *group_by_kind(const struct conf *conf)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_kind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH_ITEM (const struct node_conf, node, conf->nodes) {
        char *kind =
            g_strdup_printf("%u %" PRIu64 " %s", node->cpus, node->memory, node->gres.text ? node->gres.text : "");
        struct group *group = g_hash_table_lookup(by_kind, kind);
        group = group ? group : add_group(groups, (struct group){.sample = node});
        g_hash_table_insert(by_kind, kind, group);
        join(group, node);
    }
    return groups;
}

static GPtrArray *group_by_partition(const struct conf *conf)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    EACH_ITEM (const struct partition_conf, partition, conf->partitions) {
        struct group *group = add_group(groups, (struct group){.partition = partition});
        g_autoptr(bitmap) members = conf_select_nodes(conf, partition->nodes, NULL);
        EACH_BIT (index, members)
            join(group, conf->nodes->pdata[index]);
    }
    return groups;
}

bool inventory_print(const struct conf *conf, GError **err)
{
    g_autoptr(GPtrArray) kinds = group_by_kind(conf);
    g_autoptr(GPtrArray) partitions = group_by_partition(conf);
    uint64_t cpus = 0;
    EACH_ITEM (const struct group, kind, kinds)
        cpus += kind->cpus;
    printf("Cluster %s: %u nodes, %" PRIu64 " CPUs, %u partitions\n\n", conf->cluster_name, conf->nodes->len, cpus,
           partitions->len);
    return printer_print_tables(
        (struct printed_table[]){{"nodes", kind_fields, kinds}, {"partitions", partition_fields, partitions}, {0}},
        false, err);
}
