#include "common/conf/cgroup.h"

static const struct setting_word versions[] = {
    {"autodetect", CGROUP_ANY_VERSION},
    {"cgroup/v1", CGROUP_V1},
    {"cgroup/v2", CGROUP_V2},
    {0},
};

#define FIELD(member) offsetof(struct cgroup_conf, member)

const struct setting cgroup_settings[] = {
    {"CgroupPlugin", &setting_choice, FIELD(version), "autodetect", versions, .help = "Which version to use"},
    {"ConstrainRAMSpace", &setting_flag, FIELD(constrain_memory), .help = "Whether to limit memory"},
    {"ConstrainSwapSpace", &setting_flag, FIELD(constrain_swap), .help = "Whether to limit swap"},
    {"ConstrainCores", &setting_flag, FIELD(constrain_cpus), .help = "Whether to confine jobs to their CPUs"},
    {"ConstrainDevices", &setting_flag, FIELD(constrain_devices),
     .help = "Whether to hide the devices that a job does not hold"},
    {"AllowedRAMSpace", &setting_positive, FIELD(allowed_memory), "100",
     .help = "Percent of the memory that was allocated"},
    {"AllowedSwapSpace", &setting_number, FIELD(allowed_swap), .help = "Likewise, for swap"},
    {"MinRAMSpace", &setting_number, FIELD(least_memory), "30", .help = "The lowest limit, in megabytes"},
    {0},
};
