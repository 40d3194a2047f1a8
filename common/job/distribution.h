/* How a step's tasks are numbered over its nodes, as --distribution writes it. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

enum distribution_kind {
    DISTRIBUTION_BLOCK,     /* all of one node's tasks, then the next's */
    DISTRIBUTION_PLANE,     /* plane tasks to each node in turn; "cyclic" is a plane of 1 */
    DISTRIBUTION_ARBITRARY, /* a task for each name in --nodelist, in that order */
};

struct distribution {
    enum distribution_kind kind;
    uint32_t plane;
    bool pack;    /* fill each node before the next gets more than one task */
    bool no_pack; /* spread the tasks evenly */
};

/* "NODES[:SOCKETS[:CORES]][,Pack|NoPack]". NULL is the default, block. */
bool distribution_parse(const char *text, struct distribution *distribution, GError **err);
