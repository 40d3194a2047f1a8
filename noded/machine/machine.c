#include "noded/machine/machine.h"

#include "noded/machine/private_tmp.h"

static bool read_cgroup_conf(struct machine *machine, GError **err)
{
    const char *path = conf_companion(machine->conf, "cgroup.conf", machine->pool);
    setting_set_defaults(cgroup_settings, &machine->cgroup_conf, machine->pool);
    return !path ||
           setting_load_file(cgroup_settings, &machine->cgroup_conf, machine->pool, path, FINDING_INVALID, err);
}

static void plan_private_tmp(struct machine *machine)
{
    if (!machine->conf->launch.private_tmp_dir)
        return;
    const char *obstacle = NULL;
    if (!private_tmp_is_possible())
        obstacle = "this process may not mount file systems";
    else if (private_tmp_hides(machine->conf->spool_dir))
        obstacle = "they would hide SlurmdSpoolDir from jobs";
    machine->has_private_tmp = !obstacle;
    if (obstacle)
        g_ptr_array_add(machine->unenforced, g_strdup_printf("cannot make /tmp and /var/tmp private: %s", obstacle));
}

static bool load(struct machine *machine, GError **err)
{
    const struct conf *conf = machine->conf;
    g_autoptr(findings) found = findings_new(); /* conf has them too */
    if (!read_cgroup_conf(machine, err) ||
        !(machine->devices = devices_load(conf_companion(machine->conf, "gres.conf", machine->pool), found, err)))
        return false;
    machine->cgroups = cgroups_find(conf, &machine->cgroup_conf, machine->unenforced);
    plan_private_tmp(machine);
    bool binds = conf->launch.task_plugins & TASK_PLUGIN_AFFINITY || cgroups_enforce(machine->cgroups, CGROUP_CPUS);
    return !binds || (machine->topology = topology_load(err));
}

struct machine *machine_load(const struct conf *conf, GError **err)
{
    struct machine *machine = g_new0(struct machine, 1);
    machine->conf = conf;
    machine->pool = arena_new();
    machine->unenforced = g_ptr_array_new_with_free_func(g_free);
    if (!load(machine, err))
        g_clear_pointer(&machine, machine_free);
    return machine;
}

void machine_free(struct machine *machine)
{
    g_clear_pointer(&machine->topology, topology_free);
    g_clear_pointer(&machine->cgroups, cgroups_free);
    g_clear_pointer(&machine->devices, devices_free);
    g_ptr_array_unref(machine->unenforced);
    arena_free(machine->pool);
    g_free(machine);
}
