/* The settings of slurm.conf that say how nodes are checked, and what a reconfiguration keeps. */
#pragma once

#include "common/conf/setting.h"

enum health_check_flag {
    CHECK_IDLE = 1 << 0,
    CHECK_DRAINED_IDLE = 1 << 1,
    CHECK_MIXED = 1 << 2,
    CHECK_ALLOCATED = 1 << 3,
    CHECK_ANY_STATE = CHECK_IDLE | CHECK_DRAINED_IDLE | CHECK_MIXED | CHECK_ALLOCATED,
    CHECK_IN_TURN = 1 << 4, /* spread over the interval, rather than all at once */
};

enum return_to_service {
    RETURN_NEVER,
    RETURN_AFTER_SILENCE,
    RETURN_AFTER_RESTART, /* as well */
};

enum reconfigure_flag {
    KEEP_PARTITION_STATES = 1 << 0,
    KEEP_PARTITION_EDITS = 1 << 1,
};

struct upkeep_conf {
    const char *check_program;
    uint32_t check_interval; /* seconds; 0 is never */
    unsigned check_flags;    /* enum health_check_flag */
    const char *node_parameters;
    const char *tmp_fs;         /* whose size is a node's TmpDisk */
    unsigned reconfigure_flags; /* enum reconfigure_flag */
};

extern const struct setting_word upkeep_check_words[];
extern const struct setting_word upkeep_return_words[];
extern const struct setting_word upkeep_node_options[];
extern const struct setting_word upkeep_reconfigure_words[];
