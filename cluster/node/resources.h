/* Lists of the resources that nodes have and that shares hold. None has billing. */
#pragma once

#include "cluster/node/machine.h"

/* All that a set of nodes has: CPUs, memory, nodes and each kind of GRES. */
struct tres_list resources_of_nodes(const struct machine *machine, const bitmap *nodes, arena *pool);

/* Adds an amount of GRES to a list of resources: as "gres/gpu", and with a type as "gres/gpu:a100" too. */
void resources_add_gres(arena *pool, struct tres_list *list, const char *name, const char *type, uint64_t count);

/* Adds a node's CPUs, memory and GRES. */
void resources_add_node(arena *pool, struct tres_list *list, const struct node_conf *node);

/* Without the GRES and licences that AccountingStorageTRES does not name. */
struct tres_list resources_tracked(const struct conf *conf, struct tres_list list, arena *pool);

/* What the shares hold together, as far as it is tracked. */
struct tres_list resources_of_shares(const struct conf *conf, NodeShare *const *shares, size_t count, arena *pool);

/* Sets its nodes and resources from its shares and licences. */
void resources_sum_placement(const struct conf *conf, Placement *placement, arena *pool);
