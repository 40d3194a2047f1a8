#include "cluster/sched/backfill_limits.h"

#include <string.h>

#define LIMIT(member) offsetof(struct scheduler_conf, member)

static const struct bound {
    size_t limit; /* 0 there means none */
    bool by_partition, by_user, by_account;
} bounds[] = {
    {LIMIT(max_jobs_tested), .by_partition = true},
    {LIMIT(max_jobs_per_user), .by_user = true},
    {LIMIT(max_jobs_per_user_in_partition), .by_partition = true, .by_user = true},
    {LIMIT(max_jobs_per_association), .by_user = true, .by_account = true},
};

struct counter {
    const struct bound *bound;
    const struct partition *partition;
    const char *user;
    const char *account;
    uint32_t count;
};

static unsigned hash_counter(const void *key)
{
    const struct counter *counter = key;
    return g_direct_hash(counter->partition) * 31 + g_direct_hash(counter->user) * 7 +
           (counter->account ? g_str_hash(counter->account) : 0);
}

static gboolean same_counter(const void *left, const void *right)
{
    const struct counter *one = left, *other = right;
    return one->bound == other->bound && one->partition == other->partition && one->user == other->user &&
           g_strcmp0(one->account, other->account) == 0;
}

GHashTable *backfill_limits_new(void)
{
    return g_hash_table_new_full(hash_counter, same_counter, g_free, NULL);
}

static uint32_t limit_of(const struct conf *conf, const struct bound *bound)
{
    uint32_t limit = G_STRUCT_MEMBER(uint32_t, &conf->scheduler, bound->limit);
    uint32_t also = bound->by_user ? 0 : conf->scheduler.max_jobs_per_partition;
    return also ? MIN(limit, also) : limit;
}

static uint32_t *count_of(GHashTable *counts, const struct bound *bound, const struct entry *entry)
{
    const struct lane_key *key = &entry->lane->key;
    struct counter wanted = {bound, bound->by_partition ? key->partition : NULL, bound->by_user ? key->user : NULL,
                             bound->by_account ? job_spec(entry->job)->account : NULL};
    struct counter *counter = g_hash_table_lookup(counts, &wanted);
    if (counter)
        return &counter->count;
    const size_t size = wanted.account ? strlen(wanted.account) + 1 : 0;
    counter = g_malloc(sizeof wanted + size);
    *counter = wanted;
    if (wanted.account)
        counter->account = memcpy(counter + 1, wanted.account, size);
    g_hash_table_add(counts, counter);
    return &counter->count;
}

void backfill_limits_spend(GHashTable *counts, const struct conf *conf, const struct entry *entry)
{
    for (const struct bound *bound = bounds; bound < bounds + G_N_ELEMENTS(bounds); bound++)
        if (limit_of(conf, bound))
            ++*count_of(counts, bound, entry);
}

bool backfill_limits_admits(GHashTable *counts, struct walk *walk, const struct entry *entry)
{
    const struct conf *conf = walk->core->conf;
    for (const struct bound *bound = bounds; bound < bounds + G_N_ELEMENTS(bounds); bound++) {
        if (!limit_of(conf, bound) || *count_of(counts, bound, entry) < limit_of(conf, bound))
            continue;
        if (!bound->by_user)
            walk_leave(walk, entry_partition(entry));
        return false;
    }
    return true;
}
