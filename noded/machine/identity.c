#include "noded/machine/identity.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    FRESH_MICROSECONDS = 5 * G_USEC_PER_SEC,
    USUAL_GROUPS = 64
};

struct identities {
    GHashTable *by_uid;
};

static void identity_free(void *item)
{
    struct identity *user = item;
    g_free(user->name);
    g_free(user->home);
    g_free(user->shell);
    g_free(user->groups);
    g_free(user);
}

static struct identity *look_up(uid_t uid, gid_t gid)
{
    struct identity *user = g_new(struct identity, 1);
    *user = (struct identity){.uid = uid, .gid = gid, .found_at = g_get_monotonic_time()};
    errno = 0;
    const struct passwd *entry = getpwuid(uid);
    if (!entry) {
        user->failure = errno == ENOENT || errno == ESRCH || errno == EBADF || errno == EPERM ? 0 : errno;
        return user;
    }
    user->name = g_strdup(entry->pw_name);
    user->home = g_strdup(entry->pw_dir);
    user->shell = g_strdup(*entry->pw_shell ? entry->pw_shell : "/bin/sh");
    user->group_count = USUAL_GROUPS;
    do
        user->groups = g_renew(gid_t, user->groups, user->group_count);
    while (getgrouplist(user->name, gid, user->groups, &user->group_count) < 0);
    return user;
}

identities *identities_new(void)
{
    identities *cache = g_new(identities, 1);
    cache->by_uid = g_hash_table_new_full(NULL, NULL, NULL, identity_free);
    return cache;
}

void identities_free(identities *cache)
{
    g_hash_table_unref(cache->by_uid);
    g_free(cache);
}

const struct identity *identities_find(identities *cache, uid_t uid, gid_t gid)
{
    struct identity *user = g_hash_table_lookup(cache->by_uid, GUINT_TO_POINTER(uid));
    if (user && user->name && user->gid == gid && g_get_monotonic_time() - user->found_at < FRESH_MICROSECONDS)
        return user;
    user = look_up(uid, gid);
    g_hash_table_insert(cache->by_uid, GUINT_TO_POINTER(uid), user);
    return user;
}

bool identity_check(const struct identity *user, GError **err)
{
    if (geteuid() != 0 && geteuid() != user->uid)
        return error_set(err, ERR__DENIED, "cannot run a job of uid %u: skerry-noded is run by uid %u, not by root",
                         user->uid, geteuid());
    if (user->failure)
        return error_set(err, ERR__SYSTEM, "could not look uid %u up: %s", user->uid, g_strerror(user->failure));
    return user->name || error_set(err, ERR__NOT_FOUND, "uid %u is not a user on this node", user->uid);
}

bool identity_assume(const struct identity *user, GError **err)
{
    if (!identity_check(user, err))
        return false;
    if (geteuid() != 0)
        return true;
    if (setgroups(user->group_count, user->groups) < 0 || setresgid(user->gid, user->gid, user->gid) < 0 ||
        setresuid(user->uid, user->uid, user->uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_set_errno(err, "cannot become user \"%s\"", user->name);
    if (user->uid != 0 && setuid(0) == 0)
        return error_set(err, ERR__DENIED, "cannot become user \"%s\" for good: root's powers remain", user->name);
    return true;
}
