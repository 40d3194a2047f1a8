#include "noded/burst_buffer/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/pb.h"
#include "common/job/environment.h"
#include "common/process/spawn.h"
#include "noded/machine/user_folder.h"
#include "noded/spool/descriptor.h"
#include "proto/buffer.pb-c.h"

/* The copy is on its disk before anyone may delete the original. A folder that exists keeps its mode. */
static const char copy_file[] = "case $1 in */) mkdir -p -- \"$1\";; *) mkdir -p -- \"${1%/*}/\";; esac && "
                                "cp -- \"$0\" \"$1\" && sync -f -- \"$1\"";
static const char copy_directory[] = "mkdir -p -- \"$1\" && cp -R -- \"$0/.\" \"$1/\" && sync -f -- \"$1\"";

static char overdue[64];

static void give_up(int number G_GNUC_UNUSED)
{
    G_GNUC_UNUSED ssize_t written = write(STDOUT_FILENO, overdue, strlen(overdue));
    kill(0, SIGKILL);
}

static bool become_user(const void *user, GError **err)
{
    return identity_assume(user, err);
}

/* The paths are the script's arguments, and never part of its text. */
static bool run_as(const struct identity *user, const char *script, const char *path, const char *other, GError **err)
{
    const char *words[] = {"/bin/sh", "-c", script, path, other, NULL};
    const char *environment[] = {"PATH=" STANDARD_PATH, NULL};
    const struct spawn_spec spec = {words, environment, "/", .prepare = become_user, .context = user};
    g_autofree char *error_text = NULL;
    int status = 0;
    if (!spawn_run(&spec, &status, NULL, &error_text, err))
        return false;
    if (status != 0 && *error_text)
        return error_set(err, ERR__SYSTEM, "%.*s", (int)strcspn(error_text, "\n"), error_text);
    return error_check_status(status, err);
}

static bool remove_folder(const struct identity *user, const char *path, GError **err)
{
    return rmdir(path) == 0 || errno == ENOENT ||
           (run_as(user, user_folder_empty_script, path, NULL, err) &&
            (rmdir(path) == 0 || error_set_errno(err, "cannot remove %s", path)));
}

/* One copy that fails does not stop the others from saving what they can. */
static bool work(const BufferOrder *order, const struct identity *user, GError **err)
{
    for (size_t i = 0; i < order->n_remove; i++)
        if (!remove_folder(user, order->remove[i], err))
            return false;
    for (size_t i = 0; i < order->n_make; i++)
        if (!user_folder_make(user, order->make[i], err))
            return false;
    bool all_copied = true;
    for (size_t i = 0; i < order->n_copies; i++) {
        const BufferCopy *copy = order->copies[i];
        all_copied &= run_as(user, copy->is_directory ? copy_directory : copy_file, copy->source, copy->destination,
                             all_copied ? err : NULL);
    }
    return all_copied;
}

/* Another node, or a process that outlived the last noded, may have this order or a later one. */
static bool work_once(const BufferOrder *order, const struct identity *user, GError **err)
{
    if (!user_folder_check_parent(order->journal, err))
        return false;
    g_auto(descriptor) journal = open(order->journal, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    uint64_t last = 0;
    if (journal < 0 || flock(journal, LOCK_EX) < 0 || pread(journal, &last, sizeof last, 0) < 0)
        return error_set_errno(err, "cannot lock %s", order->journal);
    if (GUINT64_FROM_LE(last) < order->number && !work(order, user, err))
        return false;
    last = GUINT64_TO_LE(MAX(GUINT64_FROM_LE(last), order->number));
    return (descriptor_write(journal, &last, sizeof last) && fdatasync(journal) == 0 &&
            (!order->is_last || unlink(order->journal) == 0 || errno == ENOENT)) ||
           error_set_errno(err, "cannot write %s", order->journal);
}

static bool serve(GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GBytes) packed = descriptor_map(STDIN_FILENO, err);
    const BufferOrder *order = packed ? pb_unpack(pool, &buffer_order__descriptor, pb_bytes(packed), err) : NULL;
    if (!order)
        return false;
    g_snprintf(overdue, sizeof overdue, "not done after %u s", order->seconds);
    (void)signal(SIGALRM, give_up);
    alarm(order->seconds);
    umask(S_IWGRP | S_IWOTH);
    identities *users = identities_new();
    const struct identity *user = identities_find(users, order->uid, order->gid);
    bool done = work_once(order, user, err);
    identities_free(users);
    return done;
}

int stage_main(void)
{
    g_autoptr(GError) err = NULL;
    if (serve(&err))
        return EXIT_SUCCESS;
    dprintf(STDOUT_FILENO, "%s", err->message);
    return EXIT_FAILURE;
}
