/* Nodes belong together if they would print the same in every column that does not sum them up. */
#include "cli/sinfo/group.h"

#include "cli/sinfo/fields.h"
#include "common/base/each.h"
#include "common/base/pb.h"

struct grouper {
    struct grouping how;
    arena *pool;
    struct field_reader *readers;
    size_t reader_count;
    GHashTable *by_key;
    GHashTable *counted; /* a group's key and a node's name: one node may come through several partitions */
    GPtrArray *groups;
};

static const char *key_of(const struct grouper *grouper, const struct node_group *single)
{
    const struct sinfo_context context = {0};
    const struct field_scope scope = {grouper->pool, .context = &context};
    g_autoptr(GString) key = g_string_new(single->count ? "+" : "-");

    for (size_t i = 0; i < grouper->reader_count; i++) {
        const struct cell cell = field_read(&grouper->readers[i], single, scope);

        cell_append(key, &cell, DURATION_FULL, 0);
        g_string_append_c(key, '\n');
    }
    return arena_strdup(grouper->pool, key->str);
}

static void add(struct grouper *grouper, const struct node_group *single)
{
    const char *key = key_of(grouper, single);
    struct node_group *group = g_hash_table_lookup(grouper->by_key, key);

    if (!group) {
        group = arena_copy(grouper->pool, single, sizeof *single);
        group->count = 0;
        group->nodes = NULL;
        g_hash_table_insert(grouper->by_key, (void *)key, group);
        g_ptr_array_add(grouper->groups, group);
    }
    if (single->count &&
        g_hash_table_add(grouper->counted, g_strjoin("\n", key, single->cluster, single->first.name, NULL))) {
        group->nodes = arena_grow(grouper->pool, group->nodes, group->count, sizeof(const NodeView *));
        group->nodes[group->count++] = single->nodes[0];
    }
}

GPtrArray *sinfo_group(const GPtrArray *singles, struct grouping how, arena *pool)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct grouper grouper = {
        how, pool, ARENA_NEW(pool, struct field_reader, how.columns->count), 0, by_key, counted, g_ptr_array_new(),
    };
    const bool shows_partitions = layout_has(how.columns, "Partition") || layout_has(how.columns, "PartitionName");

    for (size_t i = 0; i < how.columns->count; i++) {
        if (sinfo_field_splits_rows(how.columns->columns[i].field, how.exact))
            grouper.readers[grouper.reader_count++].field = how.columns->columns[i].field;
    }
    EACH_ITEM (struct node_group, single, singles) {
        if (!single->count && (how.one_node_each || !shows_partitions))
            continue;
        if (how.one_node_each)
            g_ptr_array_add(grouper.groups, single);
        else
            add(&grouper, single);
    }
    return grouper.groups;
}

GPtrArray *sinfo_group_by_node(const GPtrArray *singles, arena *pool)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    GPtrArray *groups = g_ptr_array_new();

    EACH_ITEM (const struct node_group, single, singles) {
        struct node_group *group = single->count ? g_hash_table_lookup(by_node, single->nodes[0]) : NULL;

        if (single->count && !group) {
            group = arena_copy(pool, single, sizeof *single);
            group->first.n_partitions = 0;
            group->first.partitions = NULL;
            g_hash_table_insert(by_node, (void *)single->nodes[0], group);
            g_ptr_array_add(groups, group);
        }
        if (group)
            PB_ADD(pool, &group->first, partitions, single->partition->name);
    }
    return groups;
}
