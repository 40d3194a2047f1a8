#include "noded/job/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "noded/job/cleanup.h"
#include "noded/job/script.h"
#include "noded/machine/user_folder.h"

static bool make_scratch(const struct step *step, const char *scratch, GError **err)
{
    g_autofree char *cleanup_script = cleanup_script_path(scratch);
    return user_folder_make(step->user, scratch, err) &&
           (step->node_index > 0 ||
            user_folder_give(step->user, cleanup_script,
                             open(cleanup_script, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600), err));
}

bool folders_create_private_tmp(struct step *step, GError **err)
{
    const char *sources[PRIVATE_TMP_FOLDERS];
    return !folders_private_tmp(step, sources) ||
           (user_folder_make(step->user, sources[0], err) && user_folder_make(step->user, sources[1], err));
}

bool folders_create(struct step *step, GError **err)
{
    const char *scratch = folders_scratch(step);
    return (!scratch || make_scratch(step, scratch, err)) && folders_create_private_tmp(step, err);
}

static bool remove_folder(struct step *step, const char *path, GError **err)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return true;
    job_script_run(
        step,
        (struct job_script){CHILD_OF_USER, (const char *[]){"/bin/sh", "-c", user_folder_empty_script, path, NULL}},
        NULL);
    /* What the user could not delete is left to the administrator: a job must not be able to drain a node. */
    return rmdir(path) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == EBUSY ||
           error_set_errno(err, "cannot remove %s", path);
}

/* Only the first node makes the cleanup script. Another that can see it shares that node's folder, and leaves it be. */
static bool remove_scratch(struct step *step, const char *scratch, bool keep, GError **err)
{
    g_autofree char *cleanup_script = cleanup_script_path(scratch);
    if (step->node_index > 0)
        return access(cleanup_script, F_OK) == 0 || remove_folder(step, scratch, err);
    return keep || (remove_folder(step, scratch, err) && (unlink(cleanup_script) == 0 || errno == ENOENT ||
                                                          error_set_errno(err, "cannot remove %s", cleanup_script)));
}

bool folders_remove(struct step *step, bool keep_scratch, GError **err)
{
    const char *scratch = folders_scratch(step);
    const char *sources[PRIVATE_TMP_FOLDERS];
    return (!scratch || remove_scratch(step, scratch, keep_scratch, err)) &&
           (!folders_private_tmp(step, sources) ||
            (remove_folder(step, sources[0], err) && remove_folder(step, sources[1], err)));
}
