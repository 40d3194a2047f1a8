#include "cluster/federation/siblings.h"

#include "cluster/federation/offer.h"
#include "cluster/federation/sent_offer.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/policy/members.h"
#include "common/text/list.h"

static struct siblings *attach(struct core *core, struct job *job, bool runs_here)
{
    job->siblings = g_malloc0(sizeof *job->siblings + job->component_count * sizeof(struct spec *));
    job->siblings->runs_here = runs_here;
    job->siblings->revision = fed_stamp(core);
    return job->siblings;
}

void siblings_begin(struct core *core, struct job *job, JobSpec *const *asked, bool runs_here)
{
    struct siblings *siblings = attach(core, job, runs_here);
    for (size_t i = 0; i < job->component_count; i++)
        siblings->asked[i] = spec_keep(core, asked[i]);
}

void siblings_copy(struct core *core, struct job *task, const struct job *remainder)
{
    const struct siblings *shared = remainder->siblings;
    if (shared && task != remainder)
        attach(core, task, shared->runs_here)->asked[0] = spec_share(shared->asked[0]);
}

void siblings_free(struct core *core, struct job *job)
{
    if (!job->siblings)
        return;
    offers_forget(core, job);
    siblings_set_claim(core, job, NULL);
    for (size_t i = 0; i < job->component_count; i++)
        spec_release(core, job->siblings->asked[i]);
    g_clear_pointer(&job->siblings, g_free);
}

void siblings_revise(struct core *core, struct job *job, size_t component, const JobSpec *asked)
{
    offers_forget(core, job);
    struct spec *old = job->siblings->asked[component];
    job->siblings->asked[component] = spec_keep(core, asked);
    spec_release(core, old);
    job->siblings->revision = fed_stamp(core);
}

void siblings_set_claim(struct core *core, struct job *job, const ClaimRecord *claim)
{
    g_autoptr(GBytes) packed = claim ? pb_pack(claim) : NULL;
    if (job->siblings->claim)
        claim_record__free_unpacked(job->siblings->claim, NULL);
    job->siblings->claim = claim ? claim_record__unpack(NULL, pb_bytes(packed).len, pb_bytes(packed).data) : NULL;
    if (claim)
        g_hash_table_add(core->fed->away, job);
    else
        g_hash_table_remove(core->fed->away, job);
}

const char *siblings_obstacle(struct core *core, const struct job *job)
{
    if (!job->siblings || (job->siblings->runs_here && members_permitted(core, job_spec(job), core->name, true)))
        return NULL;
    return siblings_remote_reason(core, job);
}

SiblingsRecord *siblings_save(const struct job *job, arena *pool)
{
    if (!job->siblings)
        return NULL;
    SiblingsRecord *record = PB_NEW(pool, siblings_record);
    record->caller = (Caller *)job->owner;
    record->runs_here = job->siblings->runs_here;
    record->claim = job->siblings->claim;
    for (size_t i = 0; i < job->component_count; i++)
        PB_ADD(pool, record, asked, spec_save(job->siblings->asked[i], pool));
    return record;
}

bool siblings_restore(struct core *core, struct job *job, const SiblingsRecord *record, GError **err)
{
    if (!record)
        return true;
    if (record->n_asked != job->component_count)
        return error_set(err, ERR__STORAGE, "the record of job %u is incomplete", job_id(job));
    struct siblings *siblings = attach(core, job, record->runs_here);
    siblings_set_claim(core, job, record->claim);
    for (size_t i = 0; i < job->component_count; i++)
        if (!(siblings->asked[i] = spec_restore(core, record->asked[i], err)))
            return false;
    return true;
}

bool siblings_permit(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    if (!members_permitted(core, job->siblings->asked[0]->message, peer->name, peer->at_this_site))
        return false;
    const Member *member = members_find(core, peer->name);
    return member && member->state == MEMBER__STATE__ACTIVE;
}

const char *siblings_refusal(const struct job *job, const struct peer_cluster *peer)
{
    const struct sent_offer *sent_offer = sent_offer_find(job->siblings->lot, peer);
    return sent_offer ? sent_offer->refusal : NULL;
}

uint32_t siblings_offered_as(const struct job *job, const struct peer_cluster *peer)
{
    const struct sent_offer *sent_offer = sent_offer_find(job->siblings->lot, peer);
    return sent_offer_is_out(sent_offer) ? sent_offer->id : job_id(job);
}

static bool is_viable(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    return !siblings_refusal(job, peer) && siblings_permit(core, job, peer);
}

const char *siblings_remote_reason(const struct core *core, const struct job *job)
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
        bool listed = name == core->name
                          ? job->siblings->runs_here && members_permitted(core, job_spec(job), name, true)
                      : queued_only ? peer && sent_offer_is_out(sent_offer_find(job->siblings->lot, peer))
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
