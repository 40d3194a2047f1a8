/* gres.conf: which device files stand for a node's generic resources. */
#pragma once

#include "common/conf/node.h"
#include "proto/resource.pb-c.h"

typedef struct devices devices;

extern const struct setting device_settings[];

/* With a path of NULL there are none. What is amiss with a key is added to found. */
devices *devices_load(const char *path, findings *found, GError **err);
void devices_free(devices *table);

/* Whether files are listed for each of the nodes (struct node_conf) that has GPUs. */
bool devices_cover_gpus(const devices *table, const GPtrArray *nodes);

/* Fails if the files listed for a node are missing, or are not as many as slurm.conf says that it has. */
bool devices_check(const devices *table, const struct node_conf *node, GError **err);

/* The paths of the node's devices that share does not hold. The caller frees the array; table owns the strings. */
GPtrArray *devices_withheld(const devices *table, const struct node_conf *node, const NodeShare *share);

/* Where those that share holds come among the node's files of that name, as "0,3"; NULL if it holds no file. That is
 * how their driver counts them, whatever the order of the types in slurm.conf. The caller frees the text. */
char *devices_held_places(const devices *table, const struct node_conf *node, const NodeShare *share, const char *name);
