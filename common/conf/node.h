/* A node, as a NodeName line of slurm.conf describes it. */
#pragma once

#include "common/conf/setting.h"

#define NODE_MAX_CPUS 65533

enum node_conf_state {
    NODE_CONF_UNKNOWN, /* usable once it has registered */
    NODE_CONF_DOWN,
    NODE_CONF_DRAIN,
    NODE_CONF_FUTURE,
};

struct gres_conf {
    const char *name;
    const char *type; /* NULL if it has none */
    uint64_t count;
};

struct gres_list {
    const char *text; /* as written; NULL if there are none */
    const struct gres_conf *items;
    size_t count;
};

struct node_conf {
    size_t index; /* in conf->nodes */
    const char *name;
    const char *hostname;
    const char *address;
    uint32_t cpus;
    uint32_t boards;
    uint32_t sockets; /* on all boards together */
    uint32_t sockets_per_board;
    uint32_t cores_per_socket;
    uint32_t threads_per_core;
    uint64_t memory;        /* megabytes */
    uint64_t system_memory; /* the part of that which jobs cannot have */
    uint64_t tmp_disk;      /* megabytes */
    uint32_t weight;
    const char *features; /* a comma list, or NULL */
    struct gres_list gres;
    enum node_conf_state state;
    const char *reason;
};

static inline uint64_t node_conf_job_memory(const struct node_conf *node)
{
    return node->memory - node->system_memory;
}

/* Empty: a FrontendName line is only reported. */
extern const struct setting frontend_settings[];

/* The keys of a NodeName line. Until it is expanded, name, hostname and address are host lists. */
extern const struct setting node_settings[];

/* Works out the counts of CPUs and sockets that the line left out, and adds a node to nodes for each of its names.
 * The nodes live in pool. */
bool node_conf_expand(struct node_conf line, arena *pool, GPtrArray *nodes, GError **err);
