#include "noded/configless/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/conf/conf.h"
#include "noded/spool/descriptor.h"

#define CURRENT "conf"
#define STAGED "fetched"

/* Whatever the umask. */
static bool make_folder(const char *path, mode_t mode, GError **err)
{
    struct stat status;

    if (g_mkdir_with_parents(path, 0755) < 0 || stat(path, &status) < 0)
        return error_set_errno(err, "cannot make the folder %s", path);
    if (status.st_uid != geteuid())
        return error_set(err, ERR__DENIED, "the folder %s belongs to another user", path);
    return chmod(path, mode) == 0 || error_set_errno(err, "cannot protect the folder %s", path);
}

static bool claim(struct cache *cache, GError **err)
{
    if (!make_folder(cache->folder, 0755, err) || !make_folder(cache->logins, 0700, err))
        return false;
    cache->lock = open(cache->logins, O_RDONLY | O_DIRECTORY | O_CLOEXEC); /* which no user can open */
    return (cache->lock >= 0 && flock(cache->lock, LOCK_EX | LOCK_NB) == 0) ||
           error_set_errno(err, "could not lock %s against another skerry-noded (see --conf-cache)", cache->folder);
}

struct cache *cache_open(const char *folder, GError **err)
{
    struct cache *cache = g_new(struct cache, 1);
    char *whole = g_canonicalize_filename(folder, NULL);

    *cache = (struct cache){whole, g_build_filename(whole, "bus", NULL),
                            g_build_filename(whole, CURRENT, "slurm.conf", NULL),
                            g_build_filename(whole, STAGED, "slurm.conf", NULL), -1};
    if (!claim(cache, err))
        g_clear_pointer(&cache, cache_close);
    return cache;
}

void cache_close(struct cache *cache)
{
    descriptor_close(cache->lock);
    g_free(cache->folder);
    g_free(cache->logins);
    g_free(cache->conf);
    g_free(cache->staged);
    g_free(cache);
}

static bool write_file(const char *folder, const ConfFile *file, mode_t mode, GError **err)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    g_autofree char *present = NULL;

    if (strchr(file->name, '/') || !g_ascii_isalpha(*file->name))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not the name of a file", file->name);
    if (g_file_get_contents(path, &present, NULL, NULL) && strcmp(present, file->text) == 0)
        return true;
    return g_file_set_contents_full(path, file->text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    (int)mode, err) &&
           (chmod(path, mode) == 0 || error_set_errno(err, "cannot set the mode of %s", path));
}

static bool write_files(const char *folder, const ConfFiles *files, mode_t mode, GError **err)
{
    for (size_t i = 0; i < files->n_files; i++)
        if (!write_file(folder, files->files[i], mode, err))
            return false;
    return true;
}

bool cache_save_login(const struct cache *cache, const ConfFiles *login, GError **err)
{
    return write_files(cache->logins, login, 0600, err);
}

static bool empty_folder(const char *folder, GError **err)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, err);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (unlink(path) < 0)
            return error_set_errno(err, "cannot remove %s", path);
    }
    return listing != NULL;
}

bool cache_stage(const struct cache *cache, const ConfFiles *files, GError **err)
{
    g_autofree char *folder = g_path_get_dirname(cache->staged);

    return make_folder(folder, 0755, err) && empty_folder(folder, err) && write_files(folder, files, 0644, err);
}

bool cache_commit(const struct cache *cache, GError **err)
{
    g_auto(descriptor) folder = open(cache->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const unsigned flags = faccessat(folder, CURRENT, F_OK, 0) == 0 ? RENAME_EXCHANGE : 0;

    return (renameat2(folder, STAGED, folder, CURRENT, flags) == 0 && fsync(folder) == 0) ||
           error_set_errno(err, "could not replace %s/" CURRENT, cache->folder);
}

bool cache_link(const struct cache *cache, GError **err)
{
    g_autofree char *parent = g_path_get_dirname(CONF_FETCHED_FOLDER);
    g_autofree char *wanted = g_path_get_dirname(cache->conf);
    g_autofree char *present = g_file_read_link(CONF_FETCHED_FOLDER, NULL);

    if (g_strcmp0(present, wanted) == 0)
        return true;
    return (g_mkdir_with_parents(parent, 0755) == 0 && (!present || unlink(CONF_FETCHED_FOLDER) == 0) &&
            symlink(wanted, CONF_FETCHED_FOLDER) == 0) ||
           error_set_errno(err, "could not make the link " CONF_FETCHED_FOLDER);
}
