#include "cluster/federation/siblings.h"

#include "cluster/federation/tender.h"
#include "cluster/policy/members.h"
#include "common/text/list.h"

bool siblings_permit(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    if (!members_permitted(core, job->roam->asked[0]->message, peer->name, peer->at_this_site))
        return false;
    const Member *member = members_find(core, peer->name);
    return member && member->state == MEMBER__STATE__ACTIVE;
}

const char *siblings_refusal(const struct job *job, const struct peer_cluster *peer)
{
    const struct tender *tender = tender_find(job->roam->lot, peer);
    return tender ? tender->refusal : NULL;
}

uint32_t siblings_offered_as(const struct job *job, const struct peer_cluster *peer)
{
    const struct tender *tender = tender_find(job->roam->lot, peer);
    return tender_is_out(tender) ? tender->id : job_id(job);
}

static bool is_viable(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    return !siblings_refusal(job, peer) && siblings_permit(core, job, peer);
}

const char *siblings_prospect(const struct core *core, const struct job *job)
{
    const char *reason = "NoViableCluster";
    EACH_VALUE (const struct peer_cluster, peer, core->fed->peers) {
        if (!is_viable(core, job, peer))
            continue;
        if (peer->reachable)
            return "Resources";
        reason = "ClusterUnreachable";
    }
    return reason;
}

static const char *list_clusters(const struct core *core, const struct job *job, bool queued_only, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = g_intern_string(members[i]->cluster);
        const struct peer_cluster *peer = g_hash_table_lookup(core->fed->peers, name);
        bool listed = name == core->name ? job->roam->runs_here && members_permitted(core, job_spec(job), name, true)
                      : queued_only      ? peer && tender_is_out(tender_find(job->roam->lot, peer))
                                         : peer && is_viable(core, job, peer);
        if (listed)
            g_ptr_array_add(names, (void *)name);
    }
    return arena_adopt(pool, list_join(names));
}

const char *siblings_viable(const struct core *core, const struct job *job, arena *pool)
{
    return list_clusters(core, job, false, pool);
}

const char *siblings_active(const struct core *core, const struct job *job, arena *pool)
{
    if (job_claim(job))
        return job_claim(job)->holder;
    return job_is_pending(job) ? list_clusters(core, job, true, pool) : core->name;
}
