#include "common/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

int state_folder_lock(const char *folder, GError **err)
{
    g_autofree char *path = g_build_filename(folder, "controller.lock", NULL);
    const int lock = g_mkdir_with_parents(folder, 0700) == 0 ? open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600) : -1;

    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    if (errno == EWOULDBLOCK)
        error_set(err, ERR__EXISTS, "%s is in use by a running controller", folder);
    else
        error_set_errno(err, "could not lock %s", path);
    if (lock >= 0)
        close(lock);
    return -1;
}

bool state_folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool state_folder_move(const char *folder, const char *name, const char *to, GError **err)
{
    const int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int status = handle < 0 ? -1 : to ? renameat(handle, name, handle, to) : unlinkat(handle, name, 0);
    const bool moved = (status == 0 ? fsync(handle) == 0 : errno == ENOENT) ||
                       error_set_errno(err, "could not %s %s/%s", to ? "rename" : "remove", folder, name);

    if (handle >= 0)
        close(handle);
    return moved;
}
