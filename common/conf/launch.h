/* The settings of slurm.conf that say how nodes start and surround steps. */
#pragma once

#include "common/conf/setting.h"

enum tracking {
    TRACKING_DESCENDANTS,
    TRACKING_CGROUP, /* as well */
};

enum task_plugin {
    TASK_PLUGIN_AFFINITY = 1 << 0,
    TASK_PLUGIN_CGROUP = 1 << 1, /* the limits of cgroup.conf apply */
};

enum prolog_flag {
    PROLOG_CONTAIN = 1 << 0, /* logins can join the job */
    PROLOG_SERIAL = 1 << 1,
};

struct port_range {
    uint32_t first; /* 0 if any port will do */
    uint32_t last;
};

/* Times are in seconds. */
struct launch_conf {
    enum tracking tracking;
    unsigned task_plugins;  /* enum task_plugin */
    uint32_t sample_period; /* 0 is never */
    uint32_t unkillable_timeout;
    const char *prolog;
    const char *epilog;
    const char *task_prolog;
    const char *task_epilog;
    unsigned prolog_flags; /* enum prolog_flag */
    uint32_t script_timeout;
    uint32_t login_timeout;
    const char *scratch_dir;
    const char *private_tmp_dir;
    bool usage_report;
    bool append;
    unsigned propagated_limits; /* LIMIT_BITs, like the next */
    unsigned withheld_limits;
    const char *parameters; /* a comma list, like the next */
    const char *task_parameters;
    const char *interactive_options;
    const char *srun_prolog;
    const char *srun_epilog;
    uint32_t wait_time;
    struct port_range srun_ports;
};

extern const struct setting_word launch_tracking_words[];
extern const struct setting_word launch_task_plugin_words[];
extern const struct setting_word launch_prolog_flag_words[];
extern const struct setting_word launch_binding_words[]; /* as --cpu-bind spells them */

/* The names of the resource limits that a job can inherit, and ALL and NONE. */
#define LIMIT_BIT(resource) (1U << (resource))
extern const struct setting_word launch_limit_words[];

/* uint32_t: "30" or "task=30". */
extern const struct setting_type launch_frequency_type;

/* struct port_range: "60001-63000". */
extern const struct setting_type launch_port_range_type;
