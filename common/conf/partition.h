/* A partition, as a PartitionName line of slurm.conf, or scontrol, describes it. */
#pragma once

#include "common/conf/scheduling.h"

enum partition_conf_state {
    PARTITION_CONF_UP,
    PARTITION_CONF_DOWN,     /* accepts jobs, starts none */
    PARTITION_CONF_DRAIN,    /* starts jobs, accepts none */
    PARTITION_CONF_INACTIVE, /* does neither */
};

enum oversubscribe_mode {
    OVERSUBSCRIBE_NO,
    OVERSUBSCRIBE_EXCLUSIVE, /* jobs get whole nodes */
    OVERSUBSCRIBE_YES,       /* jobs that ask to may share CPUs with each other */
    OVERSUBSCRIBE_FORCE,     /* all do */
};

struct oversubscribe_conf {
    enum oversubscribe_mode mode;
    uint32_t ways; /* how many jobs may hold one CPU */
};

/* Strings are NULL when unset; limits are UNLIMITED; times are in minutes. */
struct partition_conf {
    const char *name;
    const char *nodes; /* as written: conf_select_nodes resolves it */
    bool is_default;
    enum partition_conf_state state;
    const char *alternate;
    bool hidden;

    /* Comma lists. An unset Allow list, which is what ALL gives, admits everyone. */
    const char *allow_groups;
    const char *allow_accounts;
    const char *allow_qos;
    const char *deny_accounts;
    const char *deny_qos;
    const char *alloc_nodes;
    bool root_only;
    bool disable_root_jobs;
    bool requires_reservation;

    const char *qos;
    uint32_t default_time; /* 0 if unset */
    uint32_t max_time;
    uint32_t over_time_limit; /* 0 if unset */
    uint32_t grace_time;      /* seconds */
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint32_t max_cpus_per_node;
    struct memory_setting default_memory;
    struct memory_setting max_memory;
    struct gpu_defaults gpu_defaults;

    struct oversubscribe_conf oversubscribe;
    unsigned preempt_mode; /* enum preempt_mode; 0 for the cluster's */
    bool exclusive_user;
    bool least_loaded_first;
    uint32_t priority_job_factor;
    uint32_t priority_tier;
    const char *billing_weights;
};

/* The keys of a PartitionName line, for setting_set_defaults, setting_apply and setting_list. */
extern const struct setting partition_settings[];

/* What must hold of a partition once all of its keys are in, whether they come from slurm.conf or from scontrol. */
bool partition_check(const struct partition_conf *partition, GError **err);
