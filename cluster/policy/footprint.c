#include "cluster/policy/footprint.h"

#include <math.h>
#include <string.h>

#include "cluster/policy/state.h"
#include "cluster/select/shape.h"
#include "common/policy/usage.h"

static double billing_of(const struct core *core, const Allocation *allocation, const char *partition)
{
    return policy_billing(core, machine_partition(core->machine, partition), allocation->resources,
                          allocation->n_resources);
}

double allocation_amount(const struct core *core, const Allocation *allocation, const char *partition,
                         const char *resource)
{
    if (g_str_equal(resource, COUNTER_WALL))
        return 1;
    if (g_str_equal(resource, "billing"))
        return floor(billing_of(core, allocation, partition));
    return (double)tres_count(TRES_LIST(allocation, resources), resource);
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

double allocation_amount_per_node(const struct core *core, const Allocation *allocation, const char *partition,
                                  const char *resource)
{
    double most = 0;
    for (size_t i = 0; i < allocation->n_shares; i++) {
        const NodeShare *share = allocation->shares[i];
        if (g_str_equal(resource, "cpu"))
            most = fmax(most, share->cpus);
        else if (g_str_equal(resource, "mem"))
            most = fmax(most, (double)share->memory);
        else if (g_str_has_prefix(resource, "gres/"))
            most = fmax(most, (double)gres_on_node(share, resource + strlen("gres/")));
    }
    double nodes = fmax(allocation_amount(core, allocation, partition, "node"), 1);
    return fmax(most, allocation_amount(core, allocation, partition, resource) / nodes);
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
                                const Allocation *allocation)
{
    const struct spec *spec = job->components[component].spec;
    struct footprint *footprint = g_new(struct footprint, 1);
    *footprint = (struct footprint){
        .amounts = g_array_new(false, false, sizeof(struct amount)),
        .usage_factor = qos_usage_factor(book_qos(core->policy->book, spec->message->qos)),
        .seconds_left = reckoned_minutes(job) * 60 - (job->run ? job_elapsed(job, core->now) : 0),
        .since = core->now,
        .paused = job->status.state == JOB_STATE__SUSPENDED,
    };

    for (size_t i = 0; i < allocation->n_resources; i++)
        if (!g_str_equal(allocation->resources[i]->name, "billing"))
            add_amount(footprint, allocation->resources[i]->name, (double)allocation->resources[i]->count);
    add_amount(footprint, "billing", allocation_amount(core, allocation, allocation->partition, "billing"));
    add_amount(footprint, COUNTER_WALL, 1);

    if (allocation_is_placed(spec, allocation)) {
        footprint->nodes = g_ptr_array_sized_new((unsigned)allocation->n_shares);
        for (size_t i = 0; i < allocation->n_shares; i++)
            g_ptr_array_add(footprint->nodes, (char *)g_intern_string(allocation->shares[i]->node));
    }
    return footprint;
}

void footprint_free(struct footprint *footprint)
{
    g_array_unref(footprint->amounts);
    g_clear_pointer(&footprint->nodes, g_ptr_array_unref);
    g_free(footprint);
}

bool allocation_is_placed(const struct spec *spec, const Allocation *allocation)
{
    return !spec->shape || allocation != spec->shape->least;
}
