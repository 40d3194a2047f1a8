/* cgroup.conf: which limits nodes put on steps. */
#pragma once

#include "common/conf/setting.h"

enum cgroup_version {
    CGROUP_ANY_VERSION,
    CGROUP_V1,
    CGROUP_V2,
};

struct cgroup_conf {
    enum cgroup_version version;
    bool constrain_memory;
    bool constrain_swap;
    bool constrain_cpus;
    bool constrain_devices;
    uint32_t allowed_memory; /* percent of what was allocated, like the next */
    uint32_t allowed_swap;
    uint32_t least_memory; /* megabytes */
};

extern const struct setting cgroup_settings[];
