/* The settings of preemption and backfill, and what goes with a GPU. */
#pragma once

#include "common/conf/setting.h"

enum preempt_type {
    PREEMPT_NOBODY,
    PREEMPT_BY_PARTITION, /* a higher PriorityTier wins */
    PREEMPT_BY_QOS,       /* a QOS wins over those that it lists */
};

/* One of the first four, and any of the others. */
enum preempt_mode {
    PREEMPT_OFF = 1 << 0,
    PREEMPT_CANCEL = 1 << 1,
    PREEMPT_REQUEUE = 1 << 2,
    PREEMPT_SUSPEND = 1 << 3,
    PREEMPT_GANG = 1 << 4,   /* jobs that share CPUs take turns */
    PREEMPT_WITHIN = 1 << 5, /* of a QOS: a job may preempt one of the same QOS and a lower priority */
};
#define PREEMPT_ACTIONS (PREEMPT_OFF | PREEMPT_CANCEL | PREEMPT_REQUEUE | PREEMPT_SUSPEND)

extern const struct setting_word preempt_type_words[];
extern const struct setting_word preempt_mode_words[];
extern const struct setting_type preempt_mode_type; /* unsigned: enum preempt_mode; 0, and not shown, if unset */

/* The mode that a QOS names, which the database has checked. 0 for "cluster" or NULL. */
unsigned preempt_mode_of_text(const char *text);

/* DefCpuPerGPU and DefMemPerGPU. Zero means none is set. */
struct gpu_defaults {
    uint32_t cpus;
    struct memory_setting memory;
};

/* SchedulerParameters. A bound of 0 is no bound. */
struct scheduler_conf {
    const char *text; /* as written; NULL if unset */
    uint32_t queue_depth;
    uint32_t window; /* minutes */
    uint32_t min_priority_to_book;
    uint32_t min_age_to_book; /* seconds */
    uint32_t max_jobs_tested;
    uint32_t max_jobs_per_partition;
    uint32_t max_jobs_per_user;
    uint32_t max_jobs_per_user_in_partition;
    uint32_t max_jobs_per_association;
    uint32_t max_tasks_booked;
    uint32_t max_switch_wait; /* seconds */
    uint32_t max_array_tasks;
    uint32_t max_script_bytes;
};

extern const struct setting scheduler_parameters[];
extern const struct setting_type scheduler_parameters_type;
