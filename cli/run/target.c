#include "cli/run/target.h"

#include "common/client/listing/listing.h"
#include "common/job/ref.h"

const char *target_current_job(void)
{
    const char *job = g_getenv("SLURM_JOB_ID");
    return job && *job ? job : NULL;
}

static const char *find_cluster(client *link, const JobRef *ref, const char *clusters, arena *pool, GError **err)
{
    if (clusters) {
        g_autoptr(GPtrArray) named = client_clusters(link, clusters, err);
        if (named && named->len == 1)
            return named->pdata[0];
        if (!named)
            return NULL;
    }
    bool is_current = g_strcmp0(target_current_job(), arena_printf(pool, "%u", ref->id)) == 0;
    const char *holder = is_current ? g_getenv("SLURM_CLUSTER_NAME") : NULL;
    return holder ? holder : client_origin(link, ref->id, err);
}

bool target_find(struct target *target, client *link, const char *job, const char *clusters, arena *pool, GError **err)
{
    if (!job && !target_current_job())
        return error_set(err, ERR__BAD_INPUT, "no job was named, and SLURM_JOB_ID is not set");
    target->ref = job_ref_parse(job ? job : target_current_job(), pool, err);
    target->cluster = target->ref ? find_cluster(link, target->ref, clusters, pool, err) : NULL;
    return target->cluster != NULL;
}

GPtrArray *target_list_steps(client *link, const struct target *target, arena *pool, GError **err)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, query.filter, jobs, target->ref);
    PB_SET(&query, hidden_partitions, true);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    if (!listing_steps((struct source){link, target->cluster, pool}, &query, steps, err))
        return NULL;
    if (steps->len > 0)
        return g_steal_pointer(&steps);
    error_set(err, ERR__NOT_FOUND, "No steps running for job %s", job_ref_format(target->ref, pool));
    return NULL;
}
