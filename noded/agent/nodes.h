/* Which nodes this noded serves, and the CPUs, memory and load that it reports for them. */
#pragma once

#include "noded/machine/machine.h"

/* All of the cluster's nodes if they are emulated; otherwise the one that is named, or that has this host's name.
 * The caller frees the array of struct node_conf. */
GPtrArray *nodes_select(const struct machine *machine, const char *name, GError **err);

/* An emulated node claims to have what slurm.conf says. */
void nodes_report(const GPtrArray *nodes, const struct conf *conf, NodeHello *hello, arena *pool);

/* A NodeName line that describes this host. The caller frees it. */
char *nodes_describe_host(GError **err);
