/* The cluster's nodes, partitions and licences, and how much of them is in use. */
#pragma once

#include "cluster/base/state.h"
#include "cluster/node/usage.h"
#include "common/conf/conf.h"
#include "common/policy/tres.h"

/* What the controller knows of one skerry-noded. */
struct noded {
    struct address address;
    int64_t heard_at;
    int64_t listened; /* the machine's, at that time */
    int64_t started_at;
    const char *version;    /* interned */
    const char *mismatch;   /* interned: its last message was of another protocol; or NULL */
    int64_t mismatch_until; /* when that is forgotten, unless it is heard again */
    bool responding;
    bool keeps_payloads;
};

struct node {
    const struct node_conf *conf;
    size_t index;        /* in every bitmap of nodes: lighter nodes come first, so that is also the order of choice */
    NodeRecord record;   /* its strings last as long as the machine, but for the next */
    char *reason;        /* the last that the record was given */
    struct noded *noded; /* the noded that speaks for it; NULL until one has */
    bitmap *busy_devices[MAX_NODE_GRES];
    GPtrArray *jobs;       /* that hold some of it */
    GPtrArray *node_steps; /* of steps that have not ended here */
    int64_t heard_ms;      /* its last word; or, before the first, when the controller started */
    int64_t last_busy_time;
    uint64_t free_memory;
    double load;
    int64_t boot_time;
    const char *shortfall;  /* interned: what it has less of than slurm.conf says, or NULL */
    char *conf_fault;       /* the last that the record was given */
    bool has_other_conf;    /* as far as is known, its files are not the controller's */
    uint64_t checked_epoch; /* the controller's, when its files were last judged */
};

/* By someone's word, or for its configuration. */
static inline bool node_is_drained(const struct node *node)
{
    return node->record.drain || node->record.conf_fault;
}

struct partition {
    const struct partition_conf *conf;
    size_t index;
    bitmap *nodes;
};

struct license {
    const char *name;
    uint64_t total;
    uint64_t used;
};

struct machine {
    const struct conf *conf;
    struct node *nodes; /* by index */
    size_t node_count;
    struct node **listed;    /* by name, as in the conf */
    struct usage *usage;     /* by index */
    bitmap *usable;          /* answering with the right files, and neither down, drained nor spare */
    uint64_t usable_changes; /* counts those of that set, from 1 */
    bitmap *spare;           /* in service, but kept for jobs that lose a node */
    bitmap *unfilled;        /* with a CPU free */
    bitmap *unchecked;       /* that are yet to say what they made of this epoch's configuration */
    int64_t check_deadline;  /* for those */
    uint64_t reconfigured_epoch;
    GHashTable *nodeds; /* by instance */
    GSList *doubted;    /* of struct node: run/unknown_user.c's */
    int64_t last_tick;
    int64_t listening_since; /* just before this, the controller could not hear */
    int64_t listened;        /* for how many seconds in all it could */
    bool was_deaf;           /* since the last tick */
    GPtrArray *partitions;
    PartitionEdits edits;       /* how those differ from the conf's */
    GPtrArray *licenses;        /* of struct license */
    struct tres_list resources; /* all that it has, licences included */
    uint64_t total_cpus;
    GHashTable *weights; /* billing.c's: text to struct weights, both in pool */
    arena *pool;
};

/* NULL, with err set, if the configuration is past a limit or malformed. */
struct machine *machine_new(const struct conf *conf, GError **err);
void machine_free(struct machine *machine);

/* Replaces its partitions, before anything points at them, with an array of struct partition_conf that outlive it. */
bool machine_set_partitions(struct machine *machine, const GPtrArray *confs, GError **err);

/* Why it is down or drained, in pool; NULL if it is neither. */
const char *node_reason(const struct node *node, arena *pool);

/* NULL if there is none of that name. */
struct node *machine_node(const struct machine *machine, const char *name);
struct partition *machine_partition(const struct machine *machine, const char *name);
struct partition *machine_default_partition(const struct machine *machine);
struct license *machine_license(const struct machine *machine, const char *name);

/* Whether AllowGroups lets the caller in. */
bool partition_admits_groups(const struct partition *partition, const Caller *caller);

/* Whether listings leave it out for the caller, unless they ask for all. */
bool partition_hides_from(const struct partition *partition, const Caller *caller);

/* Parses "matlab:2,ansys" or "matlab*2", without checking the names. */
bool licenses_parse(const char *text, struct tres_list *list, arena *pool, GError **err);

/* The nodes of a host list. The caller frees the set. */
bitmap *machine_parse_nodes(const struct machine *machine, const char *hostlist, GError **err);
const char *machine_fold_nodes(const struct machine *machine, const bitmap *nodes, arena *pool);
