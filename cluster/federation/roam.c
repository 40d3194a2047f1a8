#include "cluster/federation/roam.h"

#include "cluster/federation/offer.h"
#include "cluster/federation/siblings.h"
#include "cluster/job/spec.h"
#include "cluster/policy/members.h"

static const Caller *intern_caller(struct core *core, const Caller *caller)
{
    g_autoptr(GBytes) key = pb_pack(caller);
    Caller *kept = g_hash_table_lookup(core->fed->callers, key);
    if (!kept)
        g_hash_table_insert(core->fed->callers, g_steal_pointer(&key), kept = pb_copy(core->fed->pool, caller));
    return kept;
}

static struct roam *attach(struct core *core, struct job *job, const Caller *caller, bool runs_here)
{
    job->roam = g_malloc0(sizeof *job->roam + job->component_count * sizeof(struct spec *));
    job->roam->caller = caller;
    job->roam->runs_here = runs_here;
    job->roam->revision = fed_stamp(core);
    return job->roam;
}

void roam_begin(struct core *core, struct job *job, const Caller *caller, JobSpec *const *asked, bool runs_here)
{
    struct roam *roam = attach(core, job, intern_caller(core, caller), runs_here);
    for (size_t i = 0; i < job->component_count; i++)
        roam->asked[i] = spec_keep(core, asked[i]);
}

void roam_copy(struct core *core, struct job *task, const struct job *remainder)
{
    const struct roam *shared = remainder->roam;
    if (shared)
        attach(core, task, shared->caller, shared->runs_here)->asked[0] = spec_share(shared->asked[0]);
}

void roam_free(struct core *core, struct job *job)
{
    if (!job->roam)
        return;
    offers_forget(core, job);
    roam_set_claim(core, job, NULL);
    for (size_t i = 0; i < job->component_count; i++)
        spec_release(core, job->roam->asked[i]);
    g_clear_pointer(&job->roam, g_free);
}

void roam_revise(struct core *core, struct job *job, size_t component, const JobSpec *asked)
{
    offers_forget(core, job);
    struct spec *old = job->roam->asked[component];
    job->roam->asked[component] = spec_keep(core, asked);
    spec_release(core, old);
    job->roam->revision = fed_stamp(core);
}

void roam_set_claim(struct core *core, struct job *job, const ClaimRecord *claim)
{
    g_autoptr(GBytes) packed = claim ? pb_pack(claim) : NULL;
    if (job->roam->claim)
        claim_record__free_unpacked(job->roam->claim, NULL);
    job->roam->claim = claim ? claim_record__unpack(NULL, pb_bytes(packed).len, pb_bytes(packed).data) : NULL;
    if (claim)
        g_hash_table_add(core->fed->away, job);
    else
        g_hash_table_remove(core->fed->away, job);
}

const JobView *roam_mirror(const struct job *job, size_t component)
{
    const ClaimRecord *claim = job_claim(job);
    return claim && claim->report && component < claim->report->n_components ? claim->report->components[component]
                                                                             : NULL;
}

JobState roam_true_state(const struct job *job)
{
    if (!job_is_away(job))
        return job->status.state;
    if (job_claim(job)->recalled)
        return JOB_STATE__COMPLETING;
    return roam_mirror(job, 0) ? roam_mirror(job, 0)->state : JOB_STATE__PENDING;
}

bool roam_check_at_home(const struct job *job, GError **err)
{
    return !job_is_away(job) || error_set(err, ERR__MOVED, "%s", job_claim(job)->holder);
}

const char *roam_obstacle(struct core *core, const struct job *job)
{
    if (!job->roam || (job->roam->runs_here && members_permitted(core, job_spec(job), core->name, true)))
        return NULL;
    return siblings_prospect(core, job);
}

RoamRecord *roam_save(const struct job *job, arena *pool)
{
    if (!job->roam)
        return NULL;
    RoamRecord *record = PB_NEW(pool, roam_record);
    record->caller = (Caller *)job->roam->caller;
    record->runs_here = job->roam->runs_here;
    record->claim = job->roam->claim;
    for (size_t i = 0; i < job->component_count; i++)
        PB_ADD(pool, record, asked, spec_save(job->roam->asked[i], pool));
    return record;
}

bool roam_restore(struct core *core, struct job *job, const RoamRecord *record, GError **err)
{
    if (!record)
        return true;
    if (record->n_asked != job->component_count)
        return error_set(err, ERR__STORAGE, "the record of job %u is incomplete", job_id(job));
    struct roam *roam = attach(core, job, intern_caller(core, record->caller), record->runs_here);
    roam_set_claim(core, job, record->claim);
    for (size_t i = 0; i < job->component_count; i++)
        if (!(roam->asked[i] = spec_restore(core, record->asked[i], err)))
            return false;
    return true;
}
