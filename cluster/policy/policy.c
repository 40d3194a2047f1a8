/* The policy's life: new versions, new usage, and what is due as time passes. */
#include "cluster/policy/policy.h"

#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/binding.h"
#include "cluster/policy/fairshare.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/members.h"
#include "cluster/policy/state.h"
#include "cluster/policy/usage.h"
#include "common/policy/position.h"

/* How often counters are stored, and jobs that wait on a limit of minutes are looked at again. */
#define UPKEEP_SECONDS 5

const Policy *policy_current(const struct core *core)
{
    return core->policy->policy_index->policy;
}

const people *policy_people(const struct core *core)
{
    return core->policy->policy_index->people;
}

const Qos *policy_qos(const struct core *core, const char *name)
{
    return policy_index_qos(core->policy->policy_index, name);
}

bool policy_qos_is_preempted(const struct core *core, const Qos *qos)
{
    EACH_VALUE (const Qos, other, core->policy->policy_index->qos)
        if (names_include(other->preempts, other->n_preempts, qos->name))
            return true;
    return false;
}

static void adopt(struct core *core, const Policy *version)
{
    struct policy_index *old = core->policy->policy_index;
    core->policy->policy_index = policy_index_new(version, old->edition + 1);
    core->named_by = policy_current(core);
    core->people = policy_people(core);
    const Member *self = members_find(core, core->name);
    core->member_number = self ? self->number : 0;
    identity_review_owners(core);
    parts_tell(core, CLUSTER_POLICY_CHANGED);
    policy_index_free(old);
    priority_inputs_forget(core->policy->priority_inputs);
}

static bool policy_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                           GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const Policy *stored = pb_unpack(pool, &policy__descriptor, value, err);
    if (stored)
        adopt(core, stored);
    return stored != NULL;
}

bool policy_update(struct core *core, const Policy *offered, GError **err)
{
    const Policy *current = policy_current(core);
    if (!g_str_equal(offered->cluster, core->name))
        return error_set(err, ERR__INVALID_CLUSTER, "got the policy of cluster \"%s\"", offered->cluster);

    if (!current || position_compare(offered->version, current->version) > 0) {
        batch_put(core->batch, RECORD_POLICY, batch_name_key("policy"), offered);
        adopt(core, offered);
        /* The waiting jobs are judged against totals that the running ones must already be in. */
        EACH_VALUE (struct job, job, core->jobs->active)
            policy_track(core, job);
        jobs_reconsider(core);
        core->sched_needs.priorities = true;
    }

    return true;
}

static bool policy_restore_usage(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                 GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const UsageCounters *stored = pb_unpack(pool, &usage_counters__descriptor, value, err);
    if (stored)
        past_usage_restore(core, stored);
    return stored != NULL;
}

static bool policy_handle_usage(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    past_usage_learn(core, request->body);
    priority_inputs_note_usage(core);
    if (core->policy->waiting_for_time)
        core_need_pass(core);
    return true;
}

static void policy_tick(struct core *core)
{
    struct policy *policy = core->policy;
    priority_inputs_tick(core);
    bindings_drop_unused(policy->policy_index);

    if (core->now < policy->last_upkeep + UPKEEP_SECONDS)
        return;

    policy->last_upkeep = core->now;
    past_usage_save(core);
    if (policy->waiting_for_time)
        core_need_pass(core);
    policy->waiting_for_time = false;
}

static int64_t track(struct core *core, struct job *job)
{
    (job_is_away(job) ? policy_forget : policy_track)(core, job);
    return INT64_MAX;
}

static bool restore_job(struct core *core, struct job *job, const JobRecord *record G_GNUC_UNUSED,
                        GError **err G_GNUC_UNUSED)
{
    identity_review_owner(core, job->owner);
    return true;
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_UNTRACKED)
        policy_forget(core, job);
}

static void init(struct core *core)
{
    struct policy *policy = core->policy = g_new0(struct policy, 1);
    policy->policy_index = policy_index_new(NULL, 1);
    policy->past_usage = past_usage_new();
    policy->priority_inputs = priority_inputs_new();
}

static void free_state(struct core *core)
{
    struct policy *policy = core->policy;
    policy_index_free(policy->policy_index);
    past_usage_free(policy->past_usage);
    priority_inputs_free(policy->priority_inputs);
    g_free(policy);
}

static const struct record_row records[] = {
    {RECORD_POLICY, policy_restore},
    {RECORD_USAGE, policy_restore_usage},
    {0},
};

static const struct verb_row verbs[] = {
    {VERB__USAGE_PUT, policy_handle_usage},
    {0},
};

const struct part policy_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .verbs = verbs,
    .tick = policy_tick,
    .track = track,
    .job_event = note_event,
    .restore_job = restore_job,
};
