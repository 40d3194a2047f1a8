/* This host: its cgroups, devices and CPU topology, and which limits it can enforce. noded and the fork server each
 * load it. */
#pragma once

#include "common/conf/conf.h"
#include "common/conf/gres.h"
#include "noded/machine/cgroup.h"
#include "noded/machine/topology.h"
#include "noded/spool/spool.h"

struct machine {
    const struct conf *conf;
    struct cgroup_conf cgroup_conf;
    cgroups *cgroups;      /* NULL if none are wanted, or none can be had */
    devices *devices;      /* from gres.conf */
    topology *topology;    /* NULL unless tasks are to be bound to CPUs */
    bool has_private_tmp;  /* it is wanted and possible */
    GPtrArray *unenforced; /* a sentence for each limit that is asked for and cannot be enforced here */
    arena *pool;
};

/* Reads cgroup.conf and gres.conf, if they are beside slurm.conf. conf must outlive the result. */
struct machine *machine_load(const struct conf *conf, GError **err);
void machine_free(struct machine *machine);
