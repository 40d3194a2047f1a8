/* Keeps the last one of each site. */
#include "common/bus/refusals.h"

#include "common/bus/subject.h"

enum {
    MEMORY_MS = 3500 /* three beacons */
};

struct refusal {
    char *sender; /* as in a subject */
    char *reason;
    int64_t at;
};

struct refusals {
    GMutex lock;
    GHashTable *by_site;
};

static void refusal_free(void *item)
{
    struct refusal *refusal = item;

    g_free(refusal->sender);
    g_free(refusal->reason);
    g_free(refusal);
}

refusals *refusals_new(void)
{
    refusals *recent = g_new0(refusals, 1);

    g_mutex_init(&recent->lock);
    recent->by_site = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, refusal_free);
    return recent;
}

void refusals_free(refusals *recent)
{
    g_hash_table_unref(recent->by_site);
    g_mutex_clear(&recent->lock);
    g_free(recent);
}

void refusals_note(refusals *recent, struct address from, const char *reason)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&recent->lock);
    const struct refusal *last = g_hash_table_lookup(recent->by_site, from.site);
    if (!reason && !last)
        return;

    g_autofree char *sender = subject_of_direct_messages(from);
    if (reason) {
        const struct refusal refusal = {g_steal_pointer(&sender), g_strdup(reason), g_get_monotonic_time()};
        g_hash_table_insert(recent->by_site, g_strdup(from.site), g_memdup2(&refusal, sizeof refusal));
    } else if (g_str_equal(last->sender, sender)) {
        g_hash_table_remove(recent->by_site, from.site);
    }
}

const char *refusals_find(refusals *recent, arena *pool, const char *site)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&recent->lock);
    const struct refusal *last = g_hash_table_lookup(recent->by_site, site);

    if (!last || g_get_monotonic_time() > last->at + MEMORY_MS * G_TIME_SPAN_MILLISECOND)
        return NULL;
    return arena_strdup(pool, last->reason);
}
