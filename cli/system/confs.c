/* Writing a system's configuration. */
#include "cli/system/confs.h"

#include "cli/site_setup/authority.h"
#include "cli/system/containment.h"
#include "cli/system/ports.h"
#include "cli/system/postgres.h"
#include "cli/system/sites.h"
#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/lines.h"
#include "common/text/list.h"

#define DEFAULT_POLICY \
    "SelectTypeParameters=CR_Core_Memory\n" \
    "DefMemPerCPU=100\n" \
    "GresTypes=gpu\n" \
    "AccountingStorageTRES=gres/gpu\n" \
    "AccountingStorageEnforce=associations,limits,qos\n" \
    "PriorityType=priority/multifactor\n" \
    "PriorityWeightAge=1000\n" \
    "PriorityWeightFairshare=100000\n" \
    "PriorityWeightQOS=10000\n" \
    "NodeName=DEFAULT CPUs=4 RealMemory=4000\n" \
    "PartitionName=batch Nodes=ALL Default=YES MaxTime=1-0\n"

static const char *const default_confs[] = {
    "ClusterName=alpha\n" DEFAULT_POLICY "NodeName=a[1-2]\nNodeName=a[3-4] Gres=gpu:2 Weight=2\n",
    "ClusterName=beta\n" DEFAULT_POLICY "NodeName=b[1-2]\n",
};

/* The keys that tie a file to the site that it came from. */
static const char replaced_keys[] =
    "SiteName,FeddHost,FeddPort,RelayHost,RelayPort,BusHost,BusPort,BusRoutePort,BusLogins,EmulateNodes,SlurmUser,"
    "SlurmdUser,AuthInfo,MetricsHost,"
    "SlurmctldHost,SlurmctldAddr,SlurmctldPort,SlurmdPort,ControlMachine,ControlAddr,BackupController,BackupAddr,"
    "AccountingStorageHost,AccountingStorageBackupHost,AccountingStoragePort,AccountingStorageUser,"
    "AccountingStoragePass,StateSaveLocation,SlurmdSpoolDir,TmpFS,SlurmctldPidFile,SlurmdPidFile,SlurmctldLogFile,"
    "SlurmdLogFile,NodeAddr,NodeHostname,Port,UsePAM,PlugStackConfig";

const char *confs_cluster_path(const struct system *system, const struct cluster *cluster)
{
    return system_path(system, "%s/slurm.conf", cluster->name);
}

const char *confs_dbd_path(const struct system *system)
{
    return system_path(system, "run/slurmdbd.conf");
}

const char *confs_spool(const struct system *system, const struct cluster *cluster)
{
    return system_path(system, "%s/spool", cluster->name);
}

const char *confs_munge_socket(const struct system *system, const struct site *site)
{
    return system_path(system, "munge%s/socket", site->suffix);
}

static const char *logins_folder(const struct system *system, const struct site *site)
{
    return system_path(system, "bus%s", site->suffix);
}

const char *confs_host(const struct system *system, unsigned copy)
{
    return arena_printf(system->pool, "127.0.0.%u", copy + 1);
}

/* The hosts of a service that has this many copies in a system with spares. */
static const char *list_hosts(const struct system *system, unsigned copies)
{
    const char *list = confs_host(system, 0);

    for (unsigned copy = 1; system->has_spares && copy < copies; copy++)
        list = arena_printf(system->pool, "%s,%s", list, confs_host(system, copy));
    return list;
}

struct bus_site confs_bus_site(const struct system *system, const struct site *site)
{
    return (struct bus_site){site->name, list_hosts(system, BUS_COPIES), site->bus_port, logins_folder(system, site),
                             site->route_port};
}

static void append_line(GString *text, const char *key, const char *value)
{
    reader_append_pair(text, key, value);
    g_string_append_c(text, '\n');
}

struct copy {
    const struct system *system;
    const struct cluster *cluster;
    GString *text;
};

static bool copy_policy(const struct conf_line *line, void *context, GError **err G_GNUC_UNUSED)
{
    const struct copy *copy = context;
    GString *text = copy->text;
    const size_t start = text->len;

    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        const char *value = containment_local_value(copy->system, copy->cluster, *pair);

        if (!value || list_contains_any_case(replaced_keys, pair->key))
            continue;
        g_string_append(text, text->len > start ? " " : "");
        reader_append_pair(text, pair->key, value);
    }
    g_string_append(text, text->len > start ? "\n" : "");
    return true;
}

/* It is read where it lies, since the files that it includes are found from there. */
static void append_plugstack(GString *text, const struct conf *conf)
{
    g_autofree char *folder = g_path_get_dirname(conf->path);
    g_autofree char *whole_folder = g_canonicalize_filename(folder, NULL);
    g_autofree char *path =
        g_canonicalize_filename(conf->scripts.plugstack ? conf->scripts.plugstack : "plugstack.conf", whole_folder);

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        append_line(text, "PlugStackConfig", path);
}

static bool add_cluster(struct system *system, const char *path, const char *source, const char *folder, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_load_source((struct conf_source){path, source, .relocated = true}, err);
    g_autoptr(GString) text = g_string_new("# After an edit, run \"scontrol reconfigure\".\n");

    if (!conf || !findings_check(conf->findings, FINDING_UNKNOWN, err))
        return false;
    if (!system_add_cluster(system, conf->cluster_name, err))
        return error_prefix(err, "%s", path);

    struct cluster *cluster = system->clusters->pdata[system->clusters->len - 1];
    cluster->source_folder = folder;
    g_string_append_printf(text, "Include %s\n", system_path(system, "run/site%s.conf", cluster->site->suffix));
    append_line(text, "StateSaveLocation", system_path(system, "%s/state", cluster->name));
    append_line(text, "SlurmdSpoolDir", confs_spool(system, cluster));
    if (folder)
        append_plugstack(text, conf);
    g_string_append(text, "EmulateNodes=YES\nReturnToService=1\nNodeName=DEFAULT NodeAddr=" LOOPBACK "\n\n");
    if (!reader_read_text(&(struct reader){copy_policy, &(struct copy){system, cluster, text}, .relocated = true}, path,
                          source, err))
        return false;
    cluster->new_conf = arena_strdup(system->pool, text->str);
    return true;
}

bool confs_add_clusters(struct system *system, char **paths, GError **err)
{
    for (char **path = paths; *path; path++) {
        g_autofree char *source = lines_read_file(*path, READER_MAX_BYTES, err);

        if (!source || !add_cluster(system, *path, source, arena_adopt(system->pool, g_path_get_dirname(*path)), err))
            return false;
    }
    return true;
}

bool confs_add_default_clusters(struct system *system, GError **err)
{
    for (size_t at = 0; at < G_N_ELEMENTS(default_confs); at++)
        if (!add_cluster(system, "slurm.conf", default_confs[at], NULL, err))
            return false;
    return true;
}

bool confs_cluster_changes(const struct system *system, const struct cluster *cluster)
{
    g_autofree char *present = lines_read_file(confs_cluster_path(system, cluster), READER_MAX_BYTES, NULL);

    return cluster->new_conf && g_strcmp0(cluster->new_conf, present) != 0;
}

bool confs_write_cluster(const struct system *system, const struct cluster *cluster, GError **err)
{
    return system_make_folder(system_path(system, "%s", cluster->name), 0755, err) &&
           system_write(confs_cluster_path(system, cluster), cluster->new_conf, 0644, err);
}

bool confs_load(struct system *system, GError **err)
{
    EACH_ITEM (struct cluster, cluster, system->clusters) {
        g_autoptr(slurm_conf) conf = conf_load(confs_cluster_path(system, cluster), err);

        if (!conf)
            return false;
        if (g_strcmp0(conf->bus_logins, logins_folder(system, cluster->site)) != 0)
            return error_set(err, ERR__BAD_INPUT, "%s was copied from another folder: its BusLogins is %s", conf->path,
                             conf->bus_logins);
        cluster->site->bus_port = conf->bus_port;
        cluster->site->route_port = system->has_spares ? conf->bus_route_port : 0;
        cluster->site->fedd_port = conf->fedd_port;
        cluster->site->relay_port = conf->relay_host ? conf->relay_port : 0;
    }
    return !system->has_sites || sites_load(system, err);
}

/* What both slurm.conf and slurmdbd.conf say of the bus. */
static bool write_bus_conf(const struct system *system, const struct site *site, GError **err)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_line(text, "SiteName", site->name);
    append_line(text, "SlurmUser", system->user);
    append_line(text, "BusLogins", logins_folder(system, site));
    g_string_append_printf(text, "BusHost=%s\nBusPort=%u\n", list_hosts(system, BUS_COPIES), site->bus_port);
    return system_write(system_path(system, "run/bus%s.conf", site->suffix), text->str, 0644, err);
}

static bool write_site_conf(const struct system *system, const struct site *site, GError **err)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_append_printf(text, "Include bus%s.conf\n", site->suffix);
    append_line(text, "AuthInfo", arena_printf(system->pool, "socket=%s", confs_munge_socket(system, site)));
    append_line(text, "SlurmctldHost", system->has_spares ? confs_host(system, 0) : "localhost");
    g_string_append_printf(text, "FeddHost=%s\nFeddPort=%u\n", list_hosts(system, DAEMON_COPIES), site->fedd_port);
    append_line(text, "MetricsHost", list_hosts(system, DAEMON_COPIES));
    if (system->has_spares)
        g_string_append_printf(text, "SlurmctldHost=%s\nBusRoutePort=%u\n", confs_host(system, 1), site->route_port);
    if (system->has_sites)
        g_string_append_printf(text, "RelayHost=" LOOPBACK "\nRelayPort=%u\n", site->relay_port);
    return system_write(system_path(system, "run/site%s.conf", site->suffix), text->str, 0644, err);
}

static bool write_dbd_conf(const struct system *system, GError **err)
{
    const struct site *home = system->sites->pdata[0];
    g_autoptr(GString) text = g_string_new(NULL);

    if (g_file_test(confs_dbd_path(system), G_FILE_TEST_EXISTS))
        return true;
    g_string_append_printf(text, "Include bus%s.conf\n", home->suffix);
    append_line(text, "StorageHost", system_path(system, "db"));
    append_line(text, "StorageUser", POSTGRES_ROLE);
    append_line(text, "StorageLoc", POSTGRES_DATABASE);
    return system_write(confs_dbd_path(system), text->str, 0600, err);
}

bool confs_write_buses(struct system *system, GError **err)
{
    const struct bus_site bus = confs_bus_site(system, system->sites->pdata[0]);

    if (system->has_sites)
        return sites_link(system, err);
    return authority_init(system->pool, &bus, err) && logins_write(&bus, err);
}

bool confs_have_authorities(const struct system *system)
{
    EACH_ITEM (const struct site, site, system->sites)
        if (!g_file_test(arena_printf(system->pool, "%s/" AUTHORITY_FILE, logins_folder(system, site)),
                         G_FILE_TEST_EXISTS))
            return false;
    return true;
}

bool confs_write_addresses(struct system *system, GError **err)
{
    EACH_ITEM (struct site, site, system->sites) {
        if (!port_reserve(&site->bus_port, err) || !port_reserve(&site->fedd_port, err) ||
            (system->has_spares && !port_reserve(&site->route_port, err)) ||
            (system->has_sites && !port_reserve(&site->relay_port, err)))
            return false;
        if (!write_bus_conf(system, site, err) || !write_site_conf(system, site, err))
            return false;
    }
    return write_dbd_conf(system, err) && confs_write_buses(system, err);
}

bool confs_write_env(const struct system *system, GError **err)
{
    g_autofree char *programs = g_shell_quote(system->programs);
    g_autofree char *conf = g_shell_quote(confs_cluster_path(system, system->clusters->pdata[0]));
    g_autofree char *text = g_strdup_printf("export PATH=%s:\"$PATH\"\nexport SLURM_CONF=%s\n", programs, conf);

    return system_write(system_path(system, "env"), text, 0644, err);
}
