#include "cluster/node/resources.h"

#include <string.h>

#include "common/text/hostlist.h"
#include "common/text/list.h"

void resources_add_gres(arena *pool, struct tres_list *list, const char *name, const char *type, uint64_t count)
{
    g_autofree char *plain = g_strconcat("gres/", name, NULL);
    tres_add(pool, list, plain, count);
    if (type) {
        g_autofree char *typed = g_strconcat(plain, ":", type, NULL);
        tres_add(pool, list, typed, count);
    }
}

void resources_add_node(arena *pool, struct tres_list *list, const struct node_conf *node)
{
    tres_add(pool, list, "cpu", node->cpus);
    tres_add(pool, list, "mem", node->memory);
    for (const struct gres_conf *gres = node->gres.items; gres && gres < node->gres.items + node->gres.count; gres++)
        resources_add_gres(pool, list, gres->name, gres->type, gres->count);
}

struct tres_list resources_of_nodes(const struct machine *machine, const bitmap *nodes, arena *pool)
{
    struct tres_list list = {0};
    EACH_BIT (index, nodes)
        resources_add_node(pool, &list, machine->nodes[index].conf);
    tres_add(pool, &list, "node", bitmap_count(nodes));
    return list;
}

struct tres_list resources_tracked(const struct conf *conf, struct tres_list list, arena *pool)
{
    struct tres_list tracked = {0};
    for (size_t i = 0; i < list.count; i++)
        if (!strchr(list.items[i]->name, '/') || list_contains_any_case(conf->accounting_tres, list.items[i]->name))
            tres_add(pool, &tracked, list.items[i]->name, list.items[i]->count);
    return tracked;
}

struct tres_list resources_of_shares(const struct conf *conf, NodeShare *const *shares, size_t count, arena *pool)
{
    struct tres_list list = {0};
    for (size_t i = 0; i < count; i++) {
        tres_add(pool, &list, "cpu", shares[i]->cpus);
        if (shares[i]->memory)
            tres_add(pool, &list, "mem", shares[i]->memory);
        for (size_t j = 0; j < shares[i]->n_gres; j++)
            resources_add_gres(pool, &list, shares[i]->gres[j]->name, shares[i]->gres[j]->type,
                               shares[i]->gres[j]->count);
    }
    tres_add(pool, &list, "node", count);
    return resources_tracked(conf, list, pool);
}

void resources_sum_placement(const struct conf *conf, Placement *placement, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(placement->n_shares);
    for (size_t i = 0; i < placement->n_shares; i++)
        g_ptr_array_add(names, (void *)placement->shares[i]->node);
    placement->nodes = arena_adopt(pool, hostlist_fold(names));
    struct tres_list all = resources_of_shares(conf, placement->shares, placement->n_shares, pool);
    for (size_t i = 0; i < placement->n_licenses; i++)
        tres_add(pool, &all, arena_printf(pool, "license/%s", placement->licenses[i]->name),
                 placement->licenses[i]->count);
    struct tres_list tracked = resources_tracked(conf, all, pool);
    TRES_STORE(placement, resources, tracked);
}
