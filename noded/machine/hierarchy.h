/* What finding the host's hierarchies and making groups in them have in common. */
#pragma once

#include "noded/machine/cgroup.h"

struct hierarchy {
    const char *top; /* interned: the folder in which Skerry makes its own; NULL if the duty is not done */
    bool unified;    /* version 2 */
};

struct cgroups {
    struct cgroup_conf settings;
    struct hierarchy duties[CGROUP_DUTIES];
};

/* Writes to one of a group's files. */
bool hierarchy_write(const char *folder, const char *file, const char *text, GError **err);

/* The text of one, or NULL. The caller frees it. */
char *hierarchy_read(const char *folder, const char *file);

/* Lets the children of a version 2 group use the controller that a duty needs, if it needs one. */
bool hierarchy_delegate(const char *folder, enum cgroup_duty duty, GError **err);
