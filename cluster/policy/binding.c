/* The precedence of limits lives here. For each kind and resource, the partition's QOS comes before the job's (the
 * reverse with OverPartQOS), and either before the association; the first that sets it decides. An association's group
 * limits bind along with those of every account above it. */
#include "cluster/policy/binding.h"

#include "cluster/policy/access.h"
#include "cluster/policy/state.h"
#include "common/text/list.h"

enum {
    SPARE_BINDINGS = 256
};

/* The limits of one kind, as they are gathered for one partition. */
struct gathering {
    const struct core *core;
    struct binding *binding;
    const struct limit_kind *kind;
    struct tres_list decided; /* the resources for which a QOS has set it */
    arena *pool;
};

static void binding_free(void *item)
{
    struct binding *binding = item;
    g_array_unref(binding->checks);
    g_ptr_array_unref(binding->meters);
    policy_names_clear(&binding->names);
    g_free(binding);
}

GHashTable *bindings_new(void)
{
    return g_hash_table_new_full(policy_names_hash, policy_names_equal, NULL, binding_free);
}

/* A job counts towards a limit even where another takes precedence for it, since that may not be so for the next. */
static void gather(struct gathering *work, struct policy_names holder, struct tres_list values, double scale)
{
    struct policy_index *policy_index = work->core->policy->policy_index;
    if (values.count == 0)
        return;
    struct meter *meter = meter_of(policy_index->meters, holder);
    if (work->kind->scope != SCOPE_JOB && !g_ptr_array_find(work->binding->meters, meter, NULL))
        g_ptr_array_add(work->binding->meters, meter);

    for (size_t i = 0; i < values.count; i++) {
        const char *resource = g_intern_string(values.items[i]->name);
        if (tres_find(work->decided, resource))
            continue;
        struct check check = {work->kind, resource, (double)values.items[i]->count * scale,
                              limit_spell_reason(work->kind, holder.qos != NULL, resource), meter};
        if (work->kind->traits & LIMIT_ON_PAST_USE) {
            check.consumer = past_usage_own(work->core, holder);
            policy_index->limits_minutes = true;
        }
        g_array_append_val(work->binding->checks, check);
    }
}

static void gather_from_qos(struct gathering *work, const Qos *qos)
{
    const struct limit_kind *kind = work->kind;
    if (!qos || (kind->stage == STAGE_ACCRUE && qos != work->binding->qos))
        return;
    struct policy_names holder = {
        .qos = qos->name,
        .user = kind->scope == SCOPE_USER ? work->binding->names.user : NULL,
        .account = kind->scope == SCOPE_ACCOUNT ? work->binding->names.account : NULL,
    };
    struct tres_list values = limit_values(kind, qos->limits, work->pool);
    gather(work, holder, values, 1);
    tres_add_all(work->pool, &work->decided, values);
}

static void gather_from_association(struct gathering *work, const struct tree_node *node)
{
    const struct limit_kind *kind = work->kind;
    const Qos *qos = work->binding->qos;
    double scale = (kind->traits & LIMIT_SCALES) && qos && qos->limit_factor > 0 ? qos->limit_factor : 1;

    for (; node && kind->reason[0]; node = kind->scope == SCOPE_GROUP ? node->parent : NULL)
        gather(work, node->names, limit_values(kind, node->association->limits, work->pool), scale);
}

static void gather_limits(const struct core *core, struct binding *binding, const struct tree_node *node,
                          const Qos *partition_qos)
{
    g_autoptr(arena) pool = arena_new();
    bool job_qos_leads = qos_has_flag(binding->qos, "OverPartQOS");
    for (const struct limit_kind *kind = limit_kinds; kind->name; kind++) {
        struct gathering work = {core, binding, kind, .pool = pool};
        gather_from_qos(&work, job_qos_leads ? binding->qos : partition_qos);
        gather_from_qos(&work, job_qos_leads ? partition_qos : binding->qos);
        gather_from_association(&work, node);
    }
}

const Qos *binding_partition_qos(const struct core *core, const struct partition *partition, const Qos *job_qos)
{
    const Qos *qos = partition ? policy_index_qos(core->policy->policy_index, partition->conf->qos) : NULL;
    return qos == job_qos ? NULL : qos;
}

static void bind_partition(const struct core *core, struct binding *binding, const char *name)
{
    const struct partition *partition = machine_partition(core->machine, name);
    const struct tree_node *node =
        tree_find_for_job(core->policy->policy_index->tree, binding->names.account, binding->names.user, name);
    if (!binding->node)
        binding->node = node;
    if (!binding->fault && partition)
        binding->fault = access_fault(core, binding->names, partition, NULL);
    if (policy_enforces(core, ENFORCE_LIMITS))
        gather_limits(core, binding, node, binding_partition_qos(core, partition, binding->qos));
}

const struct binding *binding_of(const struct core *core, const char *user, const JobSpec *spec, const char *partition)
{
    struct policy_index *policy_index = core->policy->policy_index;
    struct policy_names names = {spec->account, user, partition, spec->qos};
    struct binding *binding = g_hash_table_lookup(policy_index->bindings, &names);
    if (binding)
        return binding;

    binding = g_new0(struct binding, 1);
    binding->names = policy_names_copy(names);
    binding->qos = policy_index_qos(policy_index, spec->qos);
    binding->checks = g_array_new(false, false, sizeof(struct check));
    binding->meters = g_ptr_array_new();
    g_autoptr(GPtrArray) partitions = list_split(partition);
    EACH_ITEM (const char, name, partitions)
        bind_partition(core, binding, name);
    g_hash_table_insert(policy_index->bindings, &binding->names, binding);
    return binding;
}

void binding_count_job(const struct binding *binding, int sign)
{
    ((struct binding *)binding)->jobs += sign;
}

static gboolean has_no_jobs(void *names G_GNUC_UNUSED, void *binding, void *unused G_GNUC_UNUSED)
{
    return ((const struct binding *)binding)->jobs == 0;
}

static gboolean is_not_among(void *names G_GNUC_UNUSED, void *meter, void *meters)
{
    return !g_hash_table_contains(meters, meter);
}

void bindings_drop_unused(struct policy_index *policy_index)
{
    if (g_hash_table_size(policy_index->bindings) < 2 * policy_index->bindings_kept + SPARE_BINDINGS)
        return;
    g_autoptr(GHashTable) meters = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach_remove(policy_index->bindings, has_no_jobs, NULL);
    policy_index->bindings_kept = g_hash_table_size(policy_index->bindings);
    EACH_VALUE (const struct binding, binding, policy_index->bindings) {
        EACH_ITEM (struct meter, meter, binding->meters)
            g_hash_table_add(meters, meter);
        EACH_CHECK (check, binding)
            g_hash_table_add(meters, check->meter);
    }
    g_hash_table_foreach_remove(policy_index->meters, is_not_among, meters);
}

const struct check *binding_first_breach(const struct binding *binding, enum limit_stage stage,
                                         const struct demand *demand)
{
    EACH_CHECK (check, binding)
        if (check->kind->stage == stage && check_is_breached(check, demand))
            return check;
    return NULL;
}
