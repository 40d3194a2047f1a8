#include "cli/site/host.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/site/system_tools.h"
#include "common/conf/conf.h"
#include "common/conf/dbd.h"
#include "common/process/spawn.h"
#include "common/text/list.h"

#define PACKAGED_USER "slurm"

static bool exists(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

static const struct passwd *find_user(const char *name, GError **err)
{
    const struct passwd *user = getpwnam(name);

    if (!user)
        error_set(err, ERR__NOT_FOUND, "SlurmUser \"%s\" is not a user on this host", name);
    return user;
}

static bool make_parents(const char *path, GError **err)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return g_mkdir_with_parents(parent, 0755) == 0 || error_set_errno(err, "cannot make the folder %s", parent);
}

static bool give_to(const char *path, const struct passwd *user, GError **err)
{
    return lchown(path, user->pw_uid, user->pw_gid) == 0 ||
           error_set_errno(err, "cannot give %s to %s", path, user->pw_name);
}

static bool make_folder(const char *path, mode_t mode, const struct passwd *owner, GError **err)
{
    if (exists(path))
        return true;
    return make_parents(path, err) &&
           (mkdir(path, mode) == 0 || error_set_errno(err, "cannot make the folder %s", path)) &&
           give_to(path, owner, err);
}

/* Empty on a host without skerry-noded. */
static const char *describe_own_node(arena *pool, GError **err)
{
    const char *noded = spawn_sibling("skerry-noded");

    return exists(noded) ? tool_run(pool, (const char *[]){noded, "-C", NULL}, err) : "";
}

/* BusPort is not the default, which Debian's own nats-server has. */
static const char *compose_conf(const struct request *request, GError **err)
{
    arena *pool = request->pool;
    const char *host = arena_adopt(pool, g_strndup(g_get_host_name(), strcspn(g_get_host_name(), ".")));
    const char *site = request->site_name ? request->site_name : host;
    size_t count = 0;
    const char **clusters = list_split_in(pool, request->clusters, &count);
    const char *node = describe_own_node(pool, err);

    if (!node)
        return NULL;
    return arena_printf(pool,
                        "# See slurm.conf(5). After an edit, run \"scontrol reconfigure\".\n"
                        "ClusterName=%s\nSiteName=%s\nSlurmUser=" PACKAGED_USER "\n"
                        "SlurmctldHost=%s\nFeddHost=%s\nRelayHost=%s\nBusHost=%s\nBusPort=6814\n"
                        "AccountingStorageEnforce=associations,limits,qos\n"
                        "PartitionName=batch Nodes=ALL Default=YES\n%s",
                        count > 0 ? clusters[0] : site, site, host, host, host, host, node);
}

/* Runs create, as PostgreSQL's own user, unless the query lists the name. */
static bool make_in_postgres(arena *pool, const char *query, const char *name, const char *const *create, GError **err)
{
    const char *const list[] = {"runuser", "-u", "postgres", "--", "psql", "-XAt", "-c", query, NULL};
    const char *names = tool_run(pool, list, err);
    g_auto(GStrv) lines = names ? g_strsplit(names, "\n", 0) : NULL;

    return names && (g_strv_contains((const char *const *)lines, name) || tool_run(pool, create, err));
}

static bool make_database(arena *pool, const char *user, GError **err)
{
    const char *const create_role[] = {"runuser", "-u", "postgres", "--", "createuser", "--", user, NULL};
    const char *const create_database[] = {"runuser", "-u", "postgres",        "--",          "createdb",
                                           "--owner", user, "--encoding=UTF8", "-Ttemplate0", DEFAULT_DATABASE,
                                           NULL};

    return (make_in_postgres(pool, "SELECT rolname FROM pg_roles", user, create_role, err) &&
            make_in_postgres(pool, "SELECT datname FROM pg_database", DEFAULT_DATABASE, create_database, err)) ||
           error_prefix(err, "--database needs PostgreSQL running on this host");
}

static const char *compose_dbd_conf(arena *pool, const struct conf *conf)
{
    const struct conf_pair pairs[] = {
        {"SiteName", conf->site_name},   {"SlurmUser", conf->slurm_user},
        {"BusHost", conf->bus_host},     {"BusPort", arena_printf(pool, "%u", conf->bus_port)},
        {"BusLogins", conf->bus_logins}, {"StorageUser", conf->slurm_user},
    };
    GString *text = g_string_new("# See slurmdbd.conf(5).\n");

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        reader_append_line(text, &(struct conf_line){.pairs = &pairs[i], .count = 1});
    return arena_adopt(pool, g_string_free(text, false));
}

static bool check_site_name(const struct request *request, const struct conf *conf, GError **err)
{
    return !request->site_name || g_ascii_strcasecmp(request->site_name, conf->site_name) == 0 ||
           error_set(err, ERR__BAD_INPUT, "--name: %s has SiteName=%s", conf->path, conf->site_name);
}

static struct conf *load_new_conf(const struct request *request, const char **text, GError **err)
{
    *text = compose_conf(request, err);
    g_autoptr(slurm_conf) conf = *text ? conf_load_source((struct conf_source){conf_default_path(), *text}, err) : NULL;

    return conf && conf_check_safe(conf, err) ? g_steal_pointer(&conf) : NULL;
}

struct conf *host_plan_conf(const struct request *request, const char **new_text, GError **err)
{
    g_autoptr(slurm_conf) conf =
        exists(conf_default_path()) ? conf_load_globals(err) : load_new_conf(request, new_text, err);

    return conf && check_site_name(request, conf, err) ? g_steal_pointer(&conf) : NULL;
}

static bool make_folders(const struct conf *conf, const char *hub_folder, const struct passwd *user, GError **err)
{
    return user->pw_uid == 0 ||
           (make_folder(conf->bus_logins, 0755, user, err) && make_folder(conf->state_save_location, 0700, user, err) &&
            (!hub_folder || make_folder(hub_folder, 0700, user, err)));
}

/* The database comes first, as the likeliest to fail. */
bool host_prepare(const struct request *request, const char *new_text, const char *hub_folder, GError **err)
{
    const struct conf *conf = request->conf;
    g_autofree char *folder = g_path_get_dirname(conf->path);
    const char *dbd_path = arena_printf(request->pool, "%s/slurmdbd.conf", folder);
    const bool sets_up_dbd = request->makes_database && !exists(dbd_path);
    const struct passwd *user = find_user(conf->slurm_user, err);

    umask(S_IWGRP | S_IWOTH);
    if (!user || (sets_up_dbd && !make_database(request->pool, conf->slurm_user, err)) ||
        !make_folders(conf, hub_folder, user, err))
        return false;
    if (new_text && !(make_parents(conf->path, err) && tool_write_file(conf->path, new_text, 0644, err)))
        return false;
    if (request->makes_database && !sets_up_dbd)
        printf("Keeping %s, and making no database\n", dbd_path);
    return !sets_up_dbd || (tool_write_file(dbd_path, compose_dbd_conf(request->pool, conf), 0600, err) &&
                            give_to(dbd_path, user, err));
}
