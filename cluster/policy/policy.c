/* The policy's life: new versions, new usage, and what is due as time passes. */
#include "cluster/policy/policy.h"

#include "cluster/beacon/beacon.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/fairshare.h"
#include "cluster/policy/limit_check.h"
#include "cluster/policy/state.h"
#include "cluster/policy/usage.h"
#include "cluster/sched/sched.h"
#include "common/policy/position.h"

/* How often counters are stored, and jobs that wait on a limit of minutes are looked at again. */
#define UPKEEP_SECONDS 5

struct policy *policy_new(void)
{
    struct policy *policy = g_new0(struct policy, 1);
    policy->book = book_new(NULL, 1);
    policy->consumption = consumption_new();
    policy->ranking = ranking_new();
    policy->weights = g_hash_table_new(g_str_hash, g_str_equal);
    policy->pool = arena_new();
    return policy;
}

void policy_free(struct policy *policy)
{
    book_free(policy->book);
    consumption_free(policy->consumption);
    ranking_free(policy->ranking);
    g_hash_table_unref(policy->weights);
    arena_free(policy->pool);
    g_free(policy);
}

const Policy *policy_current(const struct core *core)
{
    return core->policy->book->policy;
}

const Qos *policy_qos(const struct core *core, const char *name)
{
    return book_qos(core->policy->book, name);
}

bool policy_qos_is_preempted(const struct core *core, const Qos *qos)
{
    EACH_VALUE (const Qos, other, core->policy->book->qos)
        if (names_include(other->preempts, other->n_preempts, qos->name))
            return true;
    return false;
}

static void adopt(struct core *core, const Policy *version)
{
    struct book *old = core->policy->book;
    core->policy->book = book_new(version, old->edition + 1);
    allocations_adopt(core, core->policy->book->policy);
    book_free(old);
    ranking_forget(core->policy->ranking);
}

bool policy_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const Policy *stored = pb_unpack(pool, &policy__descriptor, value, err);
    if (stored)
        adopt(core, stored);
    return stored != NULL;
}

bool policy_handle_put(struct core *core, struct request *request, GError **err)
{
    const Policy *offered = request->body;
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
        sched_reprioritize(core);
    }
    beacon_send(core);
    return true;
}

bool policy_restore_usage(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                          GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const UsageCounters *stored = pb_unpack(pool, &usage_counters__descriptor, value, err);
    if (stored)
        consumption_restore(core, stored);
    return stored != NULL;
}

bool policy_handle_usage(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    consumption_learn(core, request->body);
    ranking_note_usage(core);
    if (core->policy->waiting_for_time)
        sched_poke(core);
    return true;
}

void policy_tick(struct core *core)
{
    struct policy *policy = core->policy;
    ranking_tick(core);
    verdict_end_overdrawn(core);
    if (core->now < policy->last_upkeep + UPKEEP_SECONDS)
        return;

    policy->last_upkeep = core->now;
    consumption_save(core);
    if (policy->waiting_for_time)
        sched_poke(core);
    policy->waiting_for_time = false;
}

struct weights policy_weights(const struct core *core, const char *text)
{
    struct policy *policy = core->policy;
    if (!text)
        return (struct weights){0};
    struct weights *known = g_hash_table_lookup(policy->weights, text);
    if (!known) {
        known = ARENA_NEW(policy->pool, struct weights, 1);
        weights_parse(policy->pool, text, known, NULL); /* checked when it was set */
        g_hash_table_insert(policy->weights, arena_strdup(policy->pool, text), known);
    }
    return *known;
}
