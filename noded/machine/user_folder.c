#include "noded/machine/user_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char user_folder_empty_script[] = "find \"$0\" -xdev -type d ! -perm -700 -exec chmod u+rwx {} ';'; "
                                        "find \"$0\" -xdev -mindepth 1 -delete";

bool user_folder_check_parent(const char *path, GError **err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status;
    if (g_mkdir_with_parents(parent, 0755) < 0 || stat(parent, &status) < 0)
        return error_set_errno(err, "cannot make %s", parent);
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(err, ERR__DENIED, "cannot use %s: other users can write to it", parent);
    return true;
}

bool user_folder_give(const struct identity *user, const char *path, descriptor opened, GError **err)
{
    g_auto(descriptor) file = opened;
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return error_set_errno(err, "cannot make %s", path);
    if (status.st_uid != geteuid() && status.st_uid != user->uid)
        return error_set(err, ERR__EXISTS, "cannot make %s: it exists, and belongs to uid %u", path, status.st_uid);
    return fchown(file, user->uid, geteuid() == 0 ? user->gid : (gid_t)-1) == 0 ||
           error_set_errno(err, "cannot give %s to the job's user", path);
}

bool user_folder_make(const struct identity *user, const char *path, GError **err)
{
    if (!user_folder_check_parent(path, err))
        return false;
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return error_set_errno(err, "cannot make %s", path);
    return user_folder_give(user, path, open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), err);
}
