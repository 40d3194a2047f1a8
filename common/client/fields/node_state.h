/* A node's state, worked out from its view, in the words of sinfo and scontrol. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "proto/cluster.pb-c.h"

/* A state is one of the first four, with any of the flags after them. sinfo sorts by its value. */
enum node_state {
    NODE_STATE_DOWN = 1 << 0,
    NODE_STATE_IDLE = 1 << 1,
    NODE_STATE_ALLOCATED = 1 << 2,
    NODE_STATE_MIXED = 1 << 3,
    NODE_STATE_DRAIN = 1 << 4,
    NODE_STATE_COMPLETING = 1 << 5,
    NODE_STATE_NOT_RESPONDING = 1 << 6,
    NODE_STATE_MAINTENANCE = 1 << 7,
    NODE_STATE_RESERVED = 1 << 8,

    NODE_STATE_BASE = NODE_STATE_DOWN | NODE_STATE_IDLE | NODE_STATE_ALLOCATED | NODE_STATE_MIXED,
    NODE_STATE_BUSY = NODE_STATE_ALLOCATED | NODE_STATE_MIXED | NODE_STATE_COMPLETING,
    NODE_STATE_UNAVAILABLE = NODE_STATE_DOWN | NODE_STATE_DRAIN,
};

unsigned node_state_of(const NodeView *node);

/* "draining*", "drng*" and "MIXED+DRAIN+NOT_RESPONDING", in pool. */
const char *node_state_name(unsigned state, arena *pool);
const char *node_state_code(unsigned state, arena *pool);
const char *node_state_in_full(unsigned state, arena *pool);

/* A comma list of the states that a filter takes, in pool. */
const char *node_state_names(arena *pool);

/* A filter is a list of states: any of "idle,mix", or all of "idle&drain". */
bool node_state_check_filter(const char *filter, GError **err);
bool node_state_passes(unsigned state, const char *filter);
