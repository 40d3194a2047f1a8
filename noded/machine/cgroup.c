/* Making, joining, reading and removing a step's groups. */
#include "noded/machine/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/job/ref.h"
#include "noded/machine/device_filter.h"
#include "noded/machine/hierarchy.h"
#include "noded/machine/process_tree.h"
#include "noded/spool/descriptor.h"

enum level {
    LEVEL_TOP,
    LEVEL_SKERRY,
    LEVEL_JOB,
    LEVEL_STEP,
    LEVELS
};

struct cgroup {
    const cgroups *host;
    const struct spool *spool;
    const char
        *folders[CGROUP_SUBSYSTEMS][LEVELS]; /* NULL for a subsystem that is not used; subsystems may share them */
    arena *pool;
};

#define EACH_SUBSYSTEM(subsystem, group) \
    for (enum cgroup_subsystem subsystem = 0; (group) && (subsystem) < CGROUP_SUBSYSTEMS; (subsystem)++) \
        if ((group)->folders[subsystem][LEVEL_TOP])

cgroup *cgroup_name(const cgroups *host, const struct spool *spool, const StepKey *key)
{
    if (!host)
        return NULL;
    cgroup *group = g_new(cgroup, 1);
    *group = (cgroup){.host = host, .spool = spool, .pool = arena_new()};
    const char *step = job_ref_step_name(key->step, group->pool);
    for (enum cgroup_subsystem subsystem = 0; subsystem < CGROUP_SUBSYSTEMS; subsystem++) {
        const char **folders = group->folders[subsystem];
        if (!(folders[LEVEL_TOP] = host->subsystems[subsystem].top))
            continue;
        folders[LEVEL_SKERRY] = arena_printf(group->pool, "%s/skerry-%" PRIx64, folders[LEVEL_TOP], spool->id);
        folders[LEVEL_JOB] = arena_printf(group->pool, "%s/job_%" PRIu64 ".%u.%u.%s", folders[LEVEL_SKERRY],
                                          key->serial, key->run, key->component, key->node);
        folders[LEVEL_STEP] = arena_printf(group->pool, "%s/step_%s", folders[LEVEL_JOB], step);
    }
    return group;
}

void cgroup_free(cgroup *group)
{
    arena_free(group->pool);
    g_free(group);
}

/* Held while making or removing folders, so that one step does not remove what another is building on. */
static descriptor lock_cgroups(const cgroup *group)
{
    descriptor lock = openat(group->spool->steps, ".", O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    return lock;
}

static bool inherit(const char *parent, const char *child, const char *file, GError **err)
{
    g_autofree char *value = hierarchy_read(parent, file);
    return hierarchy_write(child, file, value ? value : "", err);
}

static bool make_folders(const cgroup *group, enum cgroup_subsystem subsystem, GError **err)
{
    bool unified = group->host->subsystems[subsystem].unified;
    for (enum level level = LEVEL_SKERRY; level < LEVELS; level++) {
        const char *parent = group->folders[subsystem][level - 1];
        const char *folder = group->folders[subsystem][level];
        if (mkdir(folder, 0755) < 0 && errno != EEXIST)
            return error_set_errno(err, "could not make %s", folder);
        if (unified && level < LEVEL_STEP && !hierarchy_delegate(folder, subsystem, err))
            return false;
        if (!unified && subsystem == CGROUP_CPUS &&
            !(inherit(parent, folder, "cpuset.cpus", err) && inherit(parent, folder, "cpuset.mems", err)))
            return false;
    }
    return true;
}

static bool write_number(const char *folder, const char *file, uint64_t number, GError **err)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, number);
    return hierarchy_write(folder, file, text, err);
}

static bool limit_memory(const cgroup *group, enum level level, uint64_t megabytes, GError **err)
{
    const struct cgroup_conf *settings = &group->host->settings;
    const char *folder = group->folders[CGROUP_MEMORY][level];
    if (!folder || megabytes == 0)
        return true;
    uint64_t memory = MAX(megabytes * settings->allowed_memory / 100, settings->least_memory) << 20;
    uint64_t swap = megabytes * settings->allowed_swap / 100 << 20;
    if (group->host->subsystems[CGROUP_MEMORY].unified)
        return write_number(folder, "memory.max", memory, err) &&
               (!settings->constrain_swap || write_number(folder, "memory.swap.max", swap, err));
    return write_number(folder, "memory.limit_in_bytes", memory, err) &&
           (!settings->constrain_swap || write_number(folder, "memory.memsw.limit_in_bytes", memory + swap, err));
}

static bool limit_cpus(const cgroup *group, const char *cpus, GError **err)
{
    const char *folder = group->folders[CGROUP_CPUS][LEVEL_STEP];
    return !folder || !cpus || hierarchy_write(folder, "cpuset.cpus", cpus, err);
}

/* An emulated node's devices may not exist. */
static bool deny_device(const cgroup *group, const char *path, GError **err)
{
    const char *folder = group->folders[CGROUP_DEVICES][LEVEL_STEP];
    struct stat device;
    if (!folder || stat(path, &device) < 0 || !(S_ISCHR(device.st_mode) || S_ISBLK(device.st_mode)))
        return true;
    if (group->host->subsystems[CGROUP_DEVICES].unified)
        return device_filter_deny(folder, &device, err);
    g_autofree char *rule = g_strdup_printf("%c %u:%u rwm", S_ISCHR(device.st_mode) ? 'c' : 'b', major(device.st_rdev),
                                            minor(device.st_rdev));
    return hierarchy_write(folder, "devices.deny", rule, err);
}

bool cgroup_create(const cgroup *group, const struct cgroup_limits *limits, GError **err)
{
    if (!group)
        return true;
    G_GNUC_UNUSED g_auto(descriptor) lock = lock_cgroups(group);
    EACH_SUBSYSTEM(subsystem, group)
    if (!make_folders(group, subsystem, err))
        return false;
    EACH_ITEM (const char, path, limits->denied)
        if (!deny_device(group, path, err))
            return false;
    return limit_memory(group, LEVEL_JOB, limits->job_memory, err) &&
           limit_memory(group, LEVEL_STEP, limits->step_memory, err) && limit_cpus(group, limits->cpus, err);
}

bool cgroup_remove(const cgroup *group)
{
    G_GNUC_UNUSED g_auto(descriptor) lock = group ? lock_cgroups(group) : -1;
    bool removed = true;
    EACH_SUBSYSTEM(subsystem, group)
    {
        removed &= rmdir(group->folders[subsystem][LEVEL_STEP]) == 0 || errno == ENOENT;
        rmdir(group->folders[subsystem][LEVEL_JOB]);
        rmdir(group->folders[subsystem][LEVEL_SKERRY]);
    }
    return removed;
}

GStrv cgroup_procs_files(const cgroup *group)
{
    g_autoptr(GStrvBuilder) procs_files = g_strv_builder_new();
    EACH_SUBSYSTEM(subsystem, group)
    {
        g_autofree char *procs_file = g_build_filename(group->folders[subsystem][LEVEL_STEP], "cgroup.procs", NULL);
        g_strv_builder_add(procs_files, procs_file);
    }
    return g_strv_builder_end(procs_files);
}

bool cgroup_join(const cgroup *group, GError **err)
{
    EACH_SUBSYSTEM(subsystem, group)
    if (!hierarchy_write(group->folders[subsystem][LEVEL_STEP], "cgroup.procs", "0", err))
        return false;
    return true;
}

/* Every hierarchy has the same processes, so the first will do. */
void cgroup_list(const cgroup *group, GArray *processes)
{
    EACH_SUBSYSTEM(subsystem, group)
    {
        g_autofree char *path = g_build_filename(group->folders[subsystem][LEVEL_STEP], "cgroup.procs", NULL);
        process_tree_read_ids(path, processes);
        return;
    }
}

bool cgroup_ran_out_of_memory(const cgroup *group)
{
    if (!group || !group->folders[CGROUP_MEMORY][LEVEL_STEP])
        return false;
    const char *file = group->host->subsystems[CGROUP_MEMORY].unified ? "memory.events" : "memory.oom_control";
    g_autofree char *events = hierarchy_read(group->folders[CGROUP_MEMORY][LEVEL_STEP], file);
    return events && strstr(events, "\noom_kill ") && !strstr(events, "\noom_kill 0\n");
}
