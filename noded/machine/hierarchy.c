/* Finding the cgroup hierarchy for each subsystem. */
#include "noded/machine/hierarchy.h"

#include <fcntl.h>
#include <mntent.h>
#include <string.h>
#include <unistd.h>

#include "common/text/lines.h"
#include "common/text/list.h"
#include "noded/spool/descriptor.h"

static const struct {
    const char *v1_controller;
    const char *v2_switch;
    const char *purpose;
} subsystems[CGROUP_SUBSYSTEMS] = {
    [CGROUP_TRACKING] = {"freezer", NULL, "track processes by cgroup, only by descent"},
    [CGROUP_MEMORY] = {"memory", "+memory", "limit memory"},
    [CGROUP_CPUS] = {"cpuset", "+cpuset", "confine jobs to their CPUs"},
    [CGROUP_DEVICES] = {"devices", NULL, "confine jobs to their devices"},
};

bool hierarchy_write(const char *folder, const char *file, const char *text, GError **err)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_auto(descriptor) control = open(path, O_WRONLY | O_CLOEXEC);
    return (control >= 0 && descriptor_write(control, text, strlen(text))) ||
           error_set_errno(err, "could not write \"%s\" to %s", text, path);
}

char *hierarchy_read(const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

bool hierarchy_delegate(const char *folder, enum cgroup_subsystem subsystem, GError **err)
{
    return !subsystems[subsystem].v2_switch ||
           hierarchy_write(folder, "cgroup.subtree_control", subsystems[subsystem].v2_switch, err);
}

/* The first mount of a type that has the option, if one is given. NULL if there is none. */
static char *find_mount(const char *type, const char *option)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *folder = NULL;
    for (const struct mntent *mount; mounts && !folder && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, type) == 0 && (!option || hasmntopt(mount, option)))
            folder = g_strdup(mount->mnt_dir);
    endmntent(mounts);
    return folder;
}

/* Jobs stay beneath the daemon's own group, and so within whatever limits it has been given. */
static const char *own_v1_group(const char *controller)
{
    g_autofree char *mount = find_mount("cgroup", controller);
    g_autofree char *memberships = mount ? hierarchy_read("/proc/self", "cgroup") : NULL;
    for (struct lines lines = {memberships}; memberships && lines_next(&lines);) {
        g_auto(GStrv) fields = g_strsplit(lines.line, ":", 3);
        if (g_strv_length(fields) == 3 && list_contains(fields[1], controller)) {
            g_autofree char *folder = g_build_filename(mount, fields[2], NULL);
            return g_intern_string(folder);
        }
    }
    return NULL;
}

/* In version 2 a group with processes, as the daemon's has, cannot limit its children: jobs go at the top. */
static bool choose(struct hierarchy *chosen, enum cgroup_subsystem subsystem, enum cgroup_version version, GError **err)
{
    g_autofree char *unified = version == CGROUP_V1 ? NULL : find_mount("cgroup2", NULL);
    const char *own = version == CGROUP_V2 ? NULL : own_v1_group(subsystems[subsystem].v1_controller);
    struct hierarchy found = {own ? own : g_intern_string(unified), !own};
    if (!found.top)
        return error_set(err, ERR__UNSUPPORTED, "no cgroup hierarchy for that is mounted");
    if (geteuid() != 0)
        return error_set(err, ERR__DENIED, "skerry-noded is not run by root");
    if (access(found.top, W_OK) < 0)
        return error_set_errno(err, "%s", found.top);
    if (found.unified && !hierarchy_delegate(found.top, subsystem, err))
        return false;
    *chosen = found;
    return true;
}

cgroups *cgroups_find(const struct conf *conf, const struct cgroup_conf *settings, GPtrArray *unenforced)
{
    const struct launch_conf *launch = &conf->launch;
    bool constrains = launch->task_plugins & TASK_PLUGIN_CGROUP;
    const bool wanted[CGROUP_SUBSYSTEMS] = {
        [CGROUP_TRACKING] = launch->tracking == TRACKING_CGROUP || launch->prolog_flags & PROLOG_CONTAIN,
        [CGROUP_MEMORY] = constrains && (settings->constrain_memory || settings->constrain_swap),
        [CGROUP_CPUS] = constrains && settings->constrain_cpus,
        [CGROUP_DEVICES] = constrains && settings->constrain_devices,
    };
    cgroups host = {.settings = *settings};
    bool any = false;
    for (enum cgroup_subsystem subsystem = 0; subsystem < CGROUP_SUBSYSTEMS; subsystem++) {
        g_autoptr(GError) obstacle = NULL;
        if (wanted[subsystem] && choose(&host.subsystems[subsystem], subsystem, settings->version, &obstacle))
            any = true;
        else if (obstacle)
            g_ptr_array_add(unenforced,
                            g_strdup_printf("cannot %s: %s", subsystems[subsystem].purpose, obstacle->message));
    }
    return any ? g_memdup2(&host, sizeof host) : NULL;
}

void cgroups_free(cgroups *host)
{
    g_free(host);
}

bool cgroups_enforce(const cgroups *host, enum cgroup_subsystem subsystem)
{
    return host && host->subsystems[subsystem].top;
}
