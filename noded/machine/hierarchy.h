/* The cgroup mounts that this host has, and reading and writing their files. Private to hierarchy.c and cgroup.c. */
#pragma once

#include "noded/machine/cgroup.h"

struct hierarchy {
    const char *top; /* interned: the folder in which Skerry makes its own; NULL if the subsystem is not used */
    bool unified;    /* version 2 */
};

struct cgroups {
    struct cgroup_conf settings;
    struct hierarchy subsystems[CGROUP_SUBSYSTEMS];
};

/* Writes to one of a group's files. */
bool hierarchy_write(const char *folder, const char *file, const char *text, GError **err);

/* The text of one, or NULL. The caller frees it. */
char *hierarchy_read(const char *folder, const char *file);

/* Lets the children of a version 2 group use the controller that a subsystem needs, if it needs one. */
bool hierarchy_delegate(const char *folder, enum cgroup_subsystem subsystem, GError **err);
