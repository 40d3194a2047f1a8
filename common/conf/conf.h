/* A cluster's slurm.conf, parsed. A new key is a field here and a row in keys.c. */
#pragma once

#include "common/base/bitmap.h"
#include "common/conf/burst_buffer.h"
#include "common/conf/launch.h"
#include "common/conf/node.h"
#include "common/conf/nonstop.h"
#include "common/conf/partition.h"
#include "common/conf/scripts.h"
#include "common/conf/setting.h"
#include "common/conf/topology.h"

#define CONF_MAX_PARTITIONS 4096
#define CONF_USUAL_PATH "/etc/slurm/slurm.conf"
#define CONF_FETCHED_FOLDER "/run/slurm/conf" /* a link to the copy that skerry-noded --conf-server keeps */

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

struct health_check_conf {
    const char *program;
    uint32_t interval; /* seconds; 0 is never */
    unsigned flags;    /* enum health_check_flag */
};

enum select_type {
    SELECT_CONS_TRES,
    SELECT_LINEAR, /* jobs get whole nodes */
};

enum select_parameter {
    SELECT_CPU = 1 << 0,
    SELECT_CORE = 1 << 1,
    SELECT_SOCKET = 1 << 2,
    SELECT_MEMORY = 1 << 3,
    SELECT_LEAST_LOADED = 1 << 4,
    SELECT_ONE_TASK_PER_CORE = 1 << 5,
    SELECT_PACK_NODES = 1 << 6,
};

enum scheduler_type {
    SCHEDULER_BACKFILL,
    SCHEDULER_BUILTIN,
};

enum partition_limits {
    PARTITION_LIMITS_NO,
    PARTITION_LIMITS_ALL,
    PARTITION_LIMITS_ANY,
};

enum enforce_flag {
    ENFORCE_ASSOCIATIONS = 1 << 0,
    ENFORCE_LIMITS = 1 << 1,
    ENFORCE_QOS = 1 << 2,
    ENFORCE_SAFE = 1 << 3,
    ENFORCE_WCKEYS = 1 << 4,
};

enum private_flag {
    PRIVATE_ACCOUNTS = 1 << 0,
    PRIVATE_EVENTS = 1 << 1,
    PRIVATE_JOBS = 1 << 2,
    PRIVATE_NODES = 1 << 3,
    PRIVATE_PARTITIONS = 1 << 4,
    PRIVATE_RESERVATIONS = 1 << 5,
    PRIVATE_USAGE = 1 << 6,
    PRIVATE_USERS = 1 << 7,
};

/* The words of PrivateData, here and in slurmdbd.conf. */
extern const struct setting_word conf_private_flags[];

enum priority_type {
    PRIORITY_BASIC,
    PRIORITY_MULTIFACTOR,
};

enum priority_flag {
    PRIORITY_ACCRUE_ALWAYS = 1 << 0,
    PRIORITY_SMALL_RELATIVE_TO_TIME = 1 << 1,
    PRIORITY_NO_FAIR_TREE = 1 << 2,
    PRIORITY_MAX_TRES = 1 << 3,
    PRIORITY_NO_NORMAL_ASSOC = 1 << 4,
    PRIORITY_NO_NORMAL_PART = 1 << 5,
    PRIORITY_NO_NORMAL_QOS = 1 << 6,
    PRIORITY_NO_NORMAL_TRES = 1 << 7,
    PRIORITY_LOCAL_USAGE = 1 << 8,
    PRIORITY_DEPTH_OBLIVIOUS = 1 << 9,
};

enum usage_reset {
    USAGE_RESET_NONE,
    USAGE_RESET_DAILY,
    USAGE_RESET_WEEKLY,
    USAGE_RESET_MONTHLY,
    USAGE_RESET_QUARTERLY,
    USAGE_RESET_YEARLY,
};

struct priority_conf {
    enum priority_type type;
    unsigned flags;           /* enum priority_flag */
    uint32_t decay_half_life; /* seconds, like the next two */
    uint32_t calc_period;
    uint32_t max_age;
    enum usage_reset usage_reset;
    bool favor_small;
    uint32_t dampening_factor;
    uint32_t weight_age;
    uint32_t weight_assoc;
    uint32_t weight_fairshare;
    uint32_t weight_job_size;
    uint32_t weight_partition;
    uint32_t weight_qos;
    const char *weight_tres;
};

struct exit_codes {
    const char *text; /* as written */
    bool has[UINT8_MAX + 1];
};

enum controller_place {
    CONTROLLER_PRIMARY,
    CONTROLLER_BACKUP,
    CONTROLLER_COUNT,
};

/* Strings are NULL when unset, and live as long as the conf. Times are in seconds unless noted. */
struct conf {
    const char *path;
    GString *text; /* all that was read, Includes and all, in a form that reads back the same; empty for commands */
    const struct conf_files *files; /* NULL unless it came from conf_load */
    const char *cluster_name;
    const char *site_name;

    const char *fedd_host;
    uint32_t fedd_port;
    const char *relay_host; /* where other sites, and this one's nodes, reach fedd's relay; NULL if it has none */
    uint32_t relay_port;
    const char *metrics_host;
    uint32_t metrics_port; /* 0 if there are no metrics */
    const char *bus_host;
    uint32_t bus_port;
    uint32_t bus_route_port;
    const char *bus_logins;                    /* a folder with a file for each role */
    const char *controllers[CONTROLLER_COUNT]; /* their hosts */
    const char *slurm_user;
    const char *auth_info;
    const char *munge_socket; /* from AuthInfo; NULL for munge's own default */
    const char *state_save_location;
    const char *spool_dir;
    bool emulate_nodes;
    uint32_t message_timeout;
    uint32_t node_timeout;
    enum return_to_service return_to_service;
    struct health_check_conf health_check;
    const char *node_parameters;
    const char *tmp_fs;         /* whose size is a node's TmpDisk */
    unsigned reconfigure_flags; /* enum reconfigure_flag */

    uint32_t first_job_id;
    bool job_ids_await_dbd;
    uint32_t max_job_id;
    uint32_t max_job_count;
    uint32_t max_array_size;
    uint32_t max_step_count;
    uint32_t min_job_age;
    uint32_t kill_wait;
    uint32_t inactive_limit;
    uint32_t over_time_limit;     /* minutes */
    uint32_t reservation_overrun; /* minutes */
    uint32_t max_tasks_per_node;
    bool job_requeue;
    struct exit_codes requeue_exit;
    struct exit_codes requeue_exit_hold;
    bool kill_on_bad_exit;
    const char *controller_prolog;
    const char *controller_epilog;
    const char *disk_quota_program;
    const char *mail_program;
    const char *mail_domain;
    bool disable_root_jobs;
    struct launch_conf launch;
    struct nonstop_conf nonstop;
    struct scripts_conf scripts;
    struct buffer_conf buffers;

    enum scheduler_type scheduler_type;
    enum select_type select_type;
    unsigned select_parameters; /* enum select_parameter */
    enum partition_limits enforce_partition_limits;
    struct memory_setting default_memory;
    struct memory_setting max_memory;
    struct gpu_defaults gpu_defaults;
    enum preempt_type preempt_type;
    unsigned preempt_mode; /* enum preempt_mode */
    uint32_t preempt_exempt_time;
    uint32_t time_slice;
    struct scheduler_conf scheduler;
    struct topology_conf topology;
    const char *dependency_parameters; /* comma lists, from here on */
    const char *preempt_parameters;
    const char *controller_parameters;
    const char *federation_parameters;
    const char *gres_types;
    const char *licenses;

    const char *accounting_tres;
    unsigned enforce;      /* enum enforce_flag */
    unsigned private_data; /* enum private_flag */
    bool track_wckey;
    struct priority_conf priority;

    GPtrArray *nodes;      /* struct node_conf, in the order of hostlist_compare */
    GPtrArray *partitions; /* struct partition_conf, as written; at most one is the default */
    findings *findings;    /* in this file and those beside it */

    GHashTable *nodes_by_name;
    GHashTable *node_sets; /* name -> bitmap */
    arena *pool;
};

/* The keys that stand on lines of their own. setting_list(conf_settings, conf, pool) is "scontrol show config". */
extern const struct setting conf_settings[];

/* $SLURM_CONF, or CONF_USUAL_PATH; or if there is no file there, the one in CONF_FETCHED_FOLDER. */
const char *conf_default_path(void);

/* The caller owns the result. NULL, with an error that names the file and line, if it is not valid. */
struct conf *conf_load(const char *path, GError **err);
struct conf *conf_parse(const char *text, GError **err);

/* For commands: the file at conf_default_path, without its nodes and partitions. A key that
 * commands do not need may be misspelt, or have any value. */
struct conf *conf_load_globals(GError **err);

/* The general form of the three above. */
struct conf_source {
    const char *path;
    const char *text; /* read instead of the file, unless NULL */
    bool globals_only;
    bool relocated;   /* see struct reader */
    findings *report; /* unless NULL, gets the findings even if the load fails */
};
struct conf *conf_load_source(struct conf_source source, GError **err);

/* The path of a file of that name beside slurm.conf, in pool; NULL if there is none. */
const char *conf_companion(const struct conf *conf, const char *name, arena *pool);

/* Fails, naming the first, if a setting is misspelt or cannot be honoured. No daemon runs with those. */
bool conf_check_safe(const struct conf *conf, GError **err);

/* Fails unless a running daemon can take it up: it must be safe, and leave alone the keys that need a restart, but for
 * a list of those that this daemon does not use. */
bool conf_check_successor(const struct conf *running, const struct conf *fresh, const char *unused_keys, GError **err);

/* The same file afresh, if it passes that with no such list. */
struct conf *conf_reload(const struct conf *running, GError **err);

void conf_free(struct conf *conf);

/* For g_autoptr, which needs a one-word name. */
typedef struct conf slurm_conf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(slurm_conf, conf_free)

/* NULL if there is none of that name. */
const struct node_conf *conf_find_node(const struct conf *conf, const char *name);
const struct node_conf *conf_find_host(const struct conf *conf, const char *host); /* whatever its domain */
const struct partition_conf *conf_find_partition(const struct conf *conf, const char *name);

/* The indexes of the nodes in a host list, which may also name NodeSets and ALL. NULL selects none. The caller owns
 * the result, which is NULL, with err set, if a name is unknown. */
bitmap *conf_select_nodes(const struct conf *conf, const char *hostlist, GError **err);

/* Whether jobs have work to do on each of their nodes, before their first step and after their last. */
bool conf_wants_extern_step(const struct conf *conf);

/* How often each node says hello: less often in a large cluster, so that its controller can be idle. */
uint32_t conf_hello_seconds(const struct conf *conf);
