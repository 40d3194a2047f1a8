#include "cluster/feature/metrics/headcount.h"

#include "cluster/federation/guest.h"
#include "cluster/federation/roam.h"
#include "cluster/job/table.h"

static unsigned hash(const void *key)
{
    const struct headcount *heads = key;
    return g_str_hash(heads->partitions) + heads->state;
}

static gboolean are_alike(const void *left, const void *right)
{
    const struct headcount *one = left, *other = right;
    return one->state == other->state && g_str_equal(one->partitions, other->partitions);
}

static void headcount_free(void *heads)
{
    g_free((char *)((struct headcount *)heads)->partitions);
    g_free(heads);
}

GHashTable *headcounts_new(void)
{
    return g_hash_table_new_full(hash, are_alike, headcount_free, NULL);
}

static struct headcount *headcount_for(GHashTable *all, const struct job *job)
{
    const char *partitions = job_is_pending(job) ? job_spec(job)->partition : job->components[0].placement->partition;
    struct headcount wanted = {job->status.state, partitions ? partitions : ""};
    if (job->headcount && are_alike(job->headcount, &wanted))
        return job->headcount;

    struct headcount *heads = g_hash_table_lookup(all, &wanted);
    if (!heads) {
        wanted.partitions = g_strdup(wanted.partitions);
        heads = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(all, heads);
    }
    return heads;
}

void headcount_track(struct core *core, struct job *job, uint32_t count)
{
    struct headcount *before = job->headcount;
    const bool is_counted = count > 0 && !job_is_offer(job) && !job_is_away(job);

    job->headcount = is_counted ? headcount_for(core->jobs->headcounts, job) : NULL;
    if (job->headcount)
        job->headcount->jobs += count;
    if (before && (before->jobs -= job->counted) == 0)
        g_hash_table_remove(core->jobs->headcounts, before);
}
