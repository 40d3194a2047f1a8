#include "cluster/policy/footprint.h"

#include <math.h>
#include <string.h>

#include "cluster/node/billing.h"
#include "cluster/policy/state.h"
#include "cluster/select/shape.h"
#include "common/policy/usage.h"

static double placement_billing(const struct core *core, const Placement *placement, const char *partition)
{
    return billing_of(core, machine_partition(core->machine, partition), placement->resources, placement->n_resources);
}

double placement_amount(const struct core *core, const Placement *placement, const char *partition,
                        const char *resource)
{
    if (g_str_equal(resource, COUNTER_WALL))
        return 1;
    if (g_str_equal(resource, "billing"))
        return floor(placement_billing(core, placement, partition));
    return (double)tres_count(TRES_LIST(placement, resources), resource);
}

/* wanted is "gpu" or "gpu:a100". */
static bool gres_is(const GresShare *share, const char *wanted)
{
    if (!g_str_has_prefix(wanted, share->name))
        return false;
    const char *rest = wanted + strlen(share->name);
    return *rest == '\0' || (*rest == ':' && g_strcmp0(rest + 1, share->type) == 0);
}

static uint64_t gres_on_node(const NodeShare *share, const char *wanted)
{
    uint64_t count = 0;
    for (size_t i = 0; i < share->n_gres; i++)
        count += gres_is(share->gres[i], wanted) ? share->gres[i]->count : 0;
    return count;
}

double placement_amount_per_node(const struct core *core, const Placement *placement, const char *partition,
                                 const char *resource)
{
    double most = 0;
    for (size_t i = 0; i < placement->n_shares; i++) {
        const NodeShare *share = placement->shares[i];
        if (g_str_equal(resource, "cpu"))
            most = fmax(most, share->cpus);
        else if (g_str_equal(resource, "mem"))
            most = fmax(most, (double)share->memory);
        else if (g_str_has_prefix(resource, "gres/"))
            most = fmax(most, (double)gres_on_node(share, resource + strlen("gres/")));
    }
    double nodes = fmax(placement_amount(core, placement, partition, "node"), 1);
    return fmax(most, placement_amount(core, placement, partition, resource) / nodes);
}

double reckoned_minutes(const struct job *job)
{
    return MIN(job_time_limit(job), RECKONED_LIMIT_MINUTES);
}

static void add_amount(struct footprint *footprint, const char *resource, double count)
{
    g_array_append_vals(footprint->amounts, &(struct amount){g_intern_string(resource), count}, 1);
}

struct footprint *footprint_new(const struct core *core, const struct job *job, size_t component,
                                const Placement *placement)
{
    const struct spec *spec = job->components[component].spec;
    struct footprint *footprint = g_new(struct footprint, 1);
    *footprint = (struct footprint){
        .amounts = g_array_new(false, false, sizeof(struct amount)),
        .usage_factor = qos_usage_factor(policy_index_qos(core->policy->policy_index, spec->message->qos)),
        .seconds_left = reckoned_minutes(job) * 60 - (job->run ? job_elapsed(job, core->now) : 0),
        .since = core->now,
        .paused = job->status.state == JOB_STATE__SUSPENDED,
    };

    for (size_t i = 0; i < placement->n_resources; i++)
        if (!g_str_equal(placement->resources[i]->name, "billing"))
            add_amount(footprint, placement->resources[i]->name, (double)placement->resources[i]->count);
    add_amount(footprint, "billing", placement_amount(core, placement, placement->partition, "billing"));
    add_amount(footprint, COUNTER_WALL, 1);

    if (placement_is_placed(spec, placement)) {
        footprint->nodes = g_ptr_array_sized_new((unsigned)placement->n_shares);
        for (size_t i = 0; i < placement->n_shares; i++)
            g_ptr_array_add(footprint->nodes, (char *)g_intern_string(placement->shares[i]->node));
    }
    return footprint;
}

void footprint_free(struct footprint *footprint)
{
    g_array_unref(footprint->amounts);
    g_clear_pointer(&footprint->nodes, g_ptr_array_unref);
    g_free(footprint);
}

bool placement_is_placed(const struct spec *spec, const Placement *placement)
{
    return !spec->shape || placement != spec->shape->least;
}
