/* A system's folder. */
#include "cli/system/system.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"
#include "common/text/list.h"

/* A socket's address holds 107 bytes, and the longest here is db/.s.PGSQL.5432. */
#define MAX_FOLDER_LENGTH 90
#define MAX_CLUSTERS 63
#define MAX_LIST_BYTES 65536

static const char *const own_names[] = {"env", "pid", "log", "run", "bus", "munge", "db", NULL};

/* The same path whichever links lead to it, even if its last parts do not exist yet. */
static char *resolve(const char *absolute)
{
    char *real = realpath(absolute, NULL);

    if (real)
        return real;

    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *real_parent = resolve(parent);
    return g_build_filename(real_parent, strrchr(absolute, '/'), NULL);
}

static bool check_folder_name(const char *folder, GError **err)
{
    if (strlen(folder) > MAX_FOLDER_LENGTH)
        return error_set(err, ERR__BAD_INPUT, "%s is too long a path for the sockets in it: the limit is %d bytes",
                         folder, MAX_FOLDER_LENGTH);
    for (const char *at = folder; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr("\"#%,\\", *at))
            return error_set(err, ERR__BAD_INPUT, "%s cannot be written in slurm.conf: it has a '%c'", folder, *at);
    return true;
}

struct system *system_new(const char *folder, GError **err)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *real = resolve(absolute);
    const struct passwd *user = getpwuid(geteuid());

    if (!check_folder_name(real, err))
        return NULL;
    if (!user) {
        error_set(err, ERR__NOT_FOUND, "uid %u has no user name, which PostgreSQL needs", geteuid());
        return NULL;
    }

    arena *pool = arena_new();
    struct system *system = ARENA_NEW(pool, struct system, 1);
    *system = (struct system){
        .folder = arena_strdup(pool, real),
        .programs = spawn_own_folder(),
        .user = arena_strdup(pool, user->pw_name),
        .sites = g_ptr_array_new(),
        .clusters = g_ptr_array_new(),
        .started = g_ptr_array_new(),
        .lock = -1,
        .pool = pool,
    };
    system->has_sites = g_file_test(system_path(system, "run/sites"), G_FILE_TEST_EXISTS);
    system->has_spares = g_file_test(system_path(system, "run/spares"), G_FILE_TEST_EXISTS);
    return system;
}

void system_free(struct system *system)
{
    if (system->lock >= 0)
        close(system->lock);
    g_ptr_array_unref(system->sites);
    g_ptr_array_unref(system->clusters);
    g_ptr_array_unref(system->started);
    arena_free(system->pool);
}

const char *system_path(const struct system *system, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *inside = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_printf(system->pool, "%s/%s", system->folder, inside);
}

bool system_exists(const struct system *system)
{
    return g_file_test(system_path(system, "run/clusters"), G_FILE_TEST_EXISTS);
}

static bool adopt_option(const struct system *system, bool *setting, const char *option, GError **err)
{
    if (system_exists(system) && !*setting)
        return error_set(err, ERR__EXISTS, "%s was made without %s: choose a new folder", system->folder, option);
    *setting = true;
    return true;
}

bool system_use_sites(struct system *system, GError **err)
{
    return adopt_option(system, &system->has_sites, "--sites", err);
}

bool system_use_spares(struct system *system, GError **err)
{
    return adopt_option(system, &system->has_spares, "--ha", err);
}

static struct site *site_for(struct system *system, const char *cluster)
{
    struct site site = {"local", ""};

    if (system->has_sites)
        site = (struct site){cluster, arena_printf(system->pool, "-%s", cluster)};
    if (system->has_sites || system->sites->len == 0)
        g_ptr_array_add(system->sites, arena_copy(system->pool, &site, sizeof site));
    return system->sites->pdata[system->sites->len - 1];
}

bool system_add_cluster(struct system *system, const char *name, GError **err)
{
    struct cluster cluster = {arena_strdup(system->pool, name)};

    if (system->has_sites && g_str_equal(name, HUB_NAME))
        return error_set(err, ERR__BAD_INPUT, "cannot call a site \"%s\": that is what joins the sites", name);
    if (g_strv_contains(own_names, name))
        return error_set(err, ERR__BAD_INPUT, "cannot call a cluster \"%s\": the system has a folder of that name",
                         name);
    if (system->clusters->len == MAX_CLUSTERS)
        return error_set(err, ERR__TOO_LARGE, "a federation has at most %d clusters", MAX_CLUSTERS);
    EACH_ITEM (const struct cluster, other, system->clusters)
        if (g_str_equal(other->name, name))
            return error_set(err, ERR__BAD_INPUT, "two clusters are called \"%s\"", name);
    cluster.site = site_for(system, cluster.name);
    g_ptr_array_add(system->clusters, arena_copy(system->pool, &cluster, sizeof cluster));
    return true;
}

bool system_write(const char *path, const char *text, int mode, GError **err)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode,
                                    err);
}

bool system_make_folder(const char *path, int mode, GError **err)
{
    return g_mkdir_with_parents(path, mode) == 0 || error_set_errno(err, "cannot make the folder %s", path);
}

bool system_lock(struct system *system, GError **err)
{
    struct stat status;

    if (!system_make_folder(system->folder, 0755, err))
        return false;
    system->lock = open(system->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (system->lock < 0 || fstat(system->lock, &status) < 0)
        return error_set_errno(err, "cannot open %s", system->folder);
    if (status.st_uid != geteuid())
        return error_set(err, ERR__DENIED, "%s belongs to uid %u, not to %s", system->folder, status.st_uid,
                         system->user);
    return flock(system->lock, LOCK_EX) == 0 || error_set_errno(err, "cannot lock %s", system->folder);
}

const char *system_cluster_names(const struct system *system)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    EACH_ITEM (const struct cluster, cluster, system->clusters)
        g_ptr_array_add(names, (void *)cluster->name);
    return arena_adopt(system->pool, list_join(names));
}

bool system_load(struct system *system, GError **err)
{
    g_autofree char *list = lines_read_file(system_path(system, "run/clusters"), MAX_LIST_BYTES, err);
    g_autoptr(GPtrArray) names = list_split(list);

    if (!list)
        return false;
    if (system->clusters->len > 0)
        return g_str_equal(list, system_cluster_names(system)) ||
               error_set(err, ERR__EXISTS, "%s holds the clusters %s, not %s: choose a new folder", system->folder,
                         list, system_cluster_names(system));
    EACH_ITEM (const char, name, names)
        if (!system_add_cluster(system, name, err))
            return false;
    return true;
}

static bool check_free(const struct system *system, const char *name, GError **err)
{
    const char *path = system_path(system, "%s", name);
    struct stat status;

    return lstat(path, &status) < 0 ||
           error_set(err, ERR__EXISTS, "%s exists, and is not part of a system: choose a new folder", path);
}

bool system_create(struct system *system, GError **err)
{
    for (const char *const *name = own_names; *name; name++)
        if (!check_free(system, *name, err))
            return false;
    EACH_ITEM (const struct cluster, cluster, system->clusters)
        if (!check_free(system, cluster->name, err))
            return false;
    return system_make_folder(system_path(system, "run"), 0755, err) &&
           system_make_folder(system_path(system, "pid"), 0755, err) &&
           system_make_folder(system_path(system, "log"), 0755, err);
}

bool system_save(const struct system *system, GError **err)
{
    return (!system->has_sites || system_write(system_path(system, "run/sites"), "", 0644, err)) &&
           (!system->has_spares || system_write(system_path(system, "run/spares"), "", 0644, err)) &&
           system_write(system_path(system, "run/clusters"), system_cluster_names(system), 0644, err);
}
