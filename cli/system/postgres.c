/* Running PostgreSQL. It refuses to be root, and the user that it runs as instead may have no right to search the
 * folders above db/. So it is handed db/ as an open descriptor, and knows it by that name alone. */
#include "cli/system/postgres.h"

#include <glib/gstdio.h>
#include <glob.h>
#include <string.h>

#include "cli/system/process.h"
#include "cli/system/wait.h"
#include "common/text/hostlist.h"
#include "common/text/lines.h"

#define UNPRIVILEGED_USER "postgres"
#define INSTALLED "/usr/lib/postgresql"
#define MAX_STATUS_BYTES 4096

/* The folder of the version that made the data, or else of the newest. */
static const char *find_programs(const struct system *system, GError **err)
{
    g_autofree char *version = lines_read_file(system_path(system, "db/data/PG_VERSION"), MAX_STATUS_BYTES, NULL);
    const char *pattern = arena_printf(system->pool, INSTALLED "/%s/bin/postgres", version ? g_strchomp(version) : "*");
    const char *newest = NULL;
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++)
        if (!newest || hostlist_compare(found.gl_pathv[at], newest) > 0)
            newest = arena_adopt(system->pool, g_path_get_dirname(found.gl_pathv[at]));
    globfree(&found);
    if (!newest)
        error_set(err, ERR__SYSTEM, "cannot find %s: install the package postgresql", pattern);
    return newest;
}

static bool make_folder(struct launch *launch, GError **err)
{
    if (!system_make_folder(launch->folder, 0700, err))
        return false;
    if (geteuid() != 0)
        return true;
    launch->user = getpwnam(UNPRIVILEGED_USER);
    if (!launch->user)
        return error_set(err, ERR__SYSTEM, "there is no user \"%s\" to run PostgreSQL as", UNPRIVILEGED_USER);
    return lchown(launch->folder, launch->user->pw_uid, launch->user->pw_gid) == 0 ||
           error_set_errno(err, "cannot give %s to %s", launch->folder, UNPRIVILEGED_USER);
}

/* Under another name at first, so that data is whole if it exists. */
static bool make_database(const struct system *system, const char *programs, struct launch launch, GError **err)
{
    const char *draft = arena_printf(system->pool, "draft-%08x", g_random_int());
    const char *data = system_path(system, "db/data");

    if (g_file_test(data, G_FILE_TEST_EXISTS))
        return true;
    launch.argv = (const char *[]){
        arena_printf(system->pool, "%s/initdb", programs),
        arena_printf(system->pool, "--pgdata=" PROCESS_FOLDER "/%s", draft),
        "--username",
        POSTGRES_ROLE,
        "--auth=trust",
        "--encoding=UTF8",
        "--no-locale",
        "--no-instructions",
        NULL,
    };
    if (!process_run(system, launch, err))
        return false;
    return g_rename(system_path(system, "db/%s", draft), data) == 0 || error_set_errno(err, "cannot make %s", data);
}

static bool takes_connections(struct system *system, const void *subject G_GNUC_UNUSED, GError **err)
{
    g_autofree char *status = lines_read_file(system_path(system, "db/data/postmaster.pid"), MAX_STATUS_BYTES, NULL);

    return (status && strstr(status, "\nready")) || error_set(err, ERR__SYSTEM, "PostgreSQL is not ready");
}

/* Its lock files name a process id, which may belong to something else by now. */
void postgres_clear_remains(const struct system *system)
{
    process_kill_strays("postgres", system_path(system, "db/data"));
    g_unlink(system_path(system, "db/data/postmaster.pid"));
    g_unlink(system_path(system, "db/.s.PGSQL.5432.lock"));
}

bool postgres_start(struct system *system, GError **err)
{
    struct launch launch = {.name = POSTGRES_SERVICE, .folder = system_path(system, "db")};
    const char *programs = find_programs(system, err);

    if (!programs || !make_folder(&launch, err) || !make_database(system, programs, launch, err))
        return false;
    postgres_clear_remains(system);
    launch.argv = (const char *[]){
        arena_printf(system->pool, "%s/postgres", programs),
        "-D" PROCESS_FOLDER "/data",
        "--unix_socket_directories=" PROCESS_FOLDER,
        "--listen_addresses=",
        "--port=5432",
        /* In db/ rather than /dev/shm, where a killed server would leave it. */
        "--dynamic_shared_memory_type=mmap",
        NULL,
    };
    return process_start(system, launch, err) && wait_until(system, takes_connections, NULL, err);
}
