/* Control groups for steps. Each subsystem uses the version 1 hierarchy that has its controller, if that is mounted,
 * and otherwise version 2. Groups are named skerry-SPOOL/JOB/STEP, and the last step to leave removes those above it.
 */
#pragma once

#include "common/conf/cgroup.h"
#include "common/conf/conf.h"
#include "noded/spool/spool.h"

enum cgroup_subsystem {
    CGROUP_TRACKING,
    CGROUP_MEMORY,
    CGROUP_CPUS,
    CGROUP_DEVICES,
    CGROUP_SUBSYSTEMS,
};

typedef struct cgroups cgroups;

/* NULL if nothing is asked for, or nothing is possible. What is not possible is added to unenforced. */
cgroups *cgroups_find(const struct conf *conf, const struct cgroup_conf *settings, GPtrArray *unenforced);
void cgroups_free(cgroups *host);

/* From here on, a host or a group of NULL has nothing to do. */
bool cgroups_enforce(const cgroups *host, enum cgroup_subsystem subsystem);

typedef struct cgroup cgroup;

/* A step's group, whether or not it exists. host and spool must outlive it. */
cgroup *cgroup_name(const cgroups *host, const struct spool *spool, const StepKey *key);
void cgroup_free(cgroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cgroup, cgroup_free)

struct cgroup_limits {
    uint64_t job_memory; /* megabytes, like the next; 0 is no limit */
    uint64_t step_memory;
    const char *cpus;        /* NULL is all */
    const GPtrArray *denied; /* the paths of devices */
};

bool cgroup_create(const cgroup *group, const struct cgroup_limits *limits, GError **err);

/* False while it still has processes. */
bool cgroup_remove(const cgroup *group);

/* The files that a process writes its id to, to join. The caller frees the list. */
GStrv cgroup_procs_files(const cgroup *group);
bool cgroup_join(const cgroup *group, GError **err);

/* Adds the ids of its processes to an array of pid_t. */
void cgroup_list(const cgroup *group, GArray *processes);
bool cgroup_ran_out_of_memory(const cgroup *group);
