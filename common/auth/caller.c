/* Builds Callers from the user and group databases. */
#include "common/auth/caller.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum {
    CACHE_SECONDS = 60,
    FIRST_RECORD_BYTES = 4096,
    MAX_RECORD_BYTES = 64 << 20, /* a group's record lists all of its members */
    MAX_GROUPS = 1024,
};

struct caller_cache {
    GMutex lock;
    GHashTable *packed; /* "UID:GID" or ":NAME" -> a packed Caller */
    int64_t emptied_at;
};

caller_cache *caller_cache_new(void)
{
    caller_cache *cache = g_new0(caller_cache, 1);

    g_mutex_init(&cache->lock);
    cache->packed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return cache;
}

void caller_cache_free(caller_cache *cache)
{
    g_hash_table_unref(cache->packed);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static Caller *recall(caller_cache *cache, arena *pool, const char *key)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    const int64_t now = g_get_monotonic_time();

    if (now - cache->emptied_at > CACHE_SECONDS * G_TIME_SPAN_SECOND) {
        g_hash_table_remove_all(cache->packed);
        cache->emptied_at = now;
    }
    GBytes *packed = g_hash_table_lookup(cache->packed, key);
    return packed ? pb_unpack(pool, &caller__descriptor, pb_bytes(packed), NULL) : NULL;
}

static Caller *remember(caller_cache *cache, const char *key, Caller *caller)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);

    g_hash_table_insert(cache->packed, g_strdup(key), pb_pack(caller));
    return caller;
}

static const char *group_name(arena *pool, gid_t gid)
{
    for (size_t size = FIRST_RECORD_BYTES; size <= MAX_RECORD_BYTES; size *= 4) {
        g_autofree char *strings = g_malloc(size);
        struct group record;
        struct group *found = NULL;
        if (getgrgid_r(gid, &record, strings, size, &found) == ERANGE)
            continue;
        if (!found)
            break;
        return arena_strdup(pool, found->gr_name);
    }
    return arena_printf(pool, "%u", gid);
}

static Caller *describe(arena *pool, const struct passwd *user, gid_t gid)
{
    Caller *caller = PB_NEW(pool, caller);
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;

    caller->uid = user->pw_uid;
    caller->gid = gid;
    caller->user = user->pw_name;
    caller->group = group_name(pool, gid);
    caller->home = user->pw_dir;
    getgrouplist(user->pw_name, user->pw_gid, groups, &count);
    for (int i = 0; i < MIN(count, MAX_GROUPS); i++)
        PB_ADD(pool, caller, groups, group_name(pool, groups[i]));
    if (user->pw_uid == 0 || user->pw_uid == geteuid())
        PB_SET(caller, is_site_admin, true);
    return caller;
}

/* By name if there is one, and otherwise by uid. */
static const struct passwd *find_user(arena *pool, const char *name, uid_t uid)
{
    struct passwd *record = ARENA_NEW(pool, struct passwd, 1);
    char *strings = arena_alloc(pool, FIRST_RECORD_BYTES);
    struct passwd *found = NULL;

    if (name)
        getpwnam_r(name, record, strings, FIRST_RECORD_BYTES, &found);
    else
        getpwuid_r(uid, record, strings, FIRST_RECORD_BYTES, &found);
    return found;
}

static const char *key_of_ids(arena *pool, uint32_t uid, uint32_t gid)
{
    return arena_printf(pool, "%u:%u", uid, gid);
}

Caller *caller_recall(caller_cache *cache, arena *pool, uint32_t uid, uint32_t gid)
{
    return recall(cache, pool, key_of_ids(pool, uid, gid));
}

static const char *key_of_name(arena *pool, const char *user)
{
    return arena_printf(pool, ":%s", user);
}

Caller *caller_recall_name(caller_cache *cache, arena *pool, const char *user)
{
    return recall(cache, pool, key_of_name(pool, user));
}

Caller *caller_with_ids(caller_cache *cache, arena *pool, uint32_t uid, uint32_t gid, GError **err)
{
    const char *key = key_of_ids(pool, uid, gid);
    Caller *known = recall(cache, pool, key);
    if (known)
        return known;

    const struct passwd *user = find_user(pool, NULL, uid);
    if (user)
        return remember(cache, key, describe(pool, user, gid));
    error_set(err, ERR__DENIED, "uid %u is not a user on host %s", uid, g_get_host_name());
    return NULL;
}

Caller *caller_with_name(caller_cache *cache, arena *pool, const char *user, GError **err)
{
    const char *key = key_of_name(pool, user);
    Caller *known = recall(cache, pool, key);
    if (known)
        return known;

    const struct passwd *record = find_user(pool, user, 0);
    if (record)
        return remember(cache, key, describe(pool, record, record->pw_gid));
    error_set(err, ERR__DENIED, "there is no user \"%s\" here", user);
    return NULL;
}
