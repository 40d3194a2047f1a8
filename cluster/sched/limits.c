#include "cluster/sched/limits.h"

#include "cluster/fed/members.h"
#include "cluster/job/array.h"
#include "cluster/policy/policy.h"
#include "cluster/select/shape.h"
#include "common/base/limits.h"

const char *partition_limit_reason(const struct core *core, const struct spec *spec, const struct partition *partition,
                                   GError **err)
{
    const struct partition_conf *limits = partition->conf;
    const JobSpec *asked = spec->message;
    uint32_t minutes = PB_GET(asked, time_min, asked->time_limit);
    if (minutes > limits->max_time && !policy_qos_has_flag(core, asked, "PartitionTimeLimit")) {
        error_set(err, ERR__INVALID_TIME_LIMIT, "partition \"%s\" allows at most %u minutes", limits->name,
                  limits->max_time);
        return "PartitionTimeLimit";
    }
    size_t nodes = spec->shape->least->n_shares;
    if ((nodes > limits->max_nodes && !policy_qos_has_flag(core, asked, "PartitionMaxNodes")) ||
        (nodes < limits->min_nodes && !policy_qos_has_flag(core, asked, "PartitionMinNodes"))) {
        error_set(err, ERR__INVALID_NODE_COUNT, "partition \"%s\" does not allow jobs of %zu nodes", limits->name,
                  nodes);
        return "PartitionNodeLimit";
    }
    return NULL;
}

const char *partition_reason(const struct core *core, const struct spec *spec, const struct partition *partition)
{
    if (partition->conf->state == PARTITION_CONF_DOWN)
        return "PartitionDown";
    if (partition->conf->state == PARTITION_CONF_INACTIVE)
        return "PartitionInactive";
    return partition_limit_reason(core, spec, partition, NULL);
}

static bool lacks_licenses(const struct core *core, const struct job *job)
{
    EACH_ITEM (const struct license, license, core->machine->licenses) {
        uint64_t wanted = 0;
        for (size_t i = 0; i < job->component_count; i++)
            wanted += tres_count(TRES_LIST(job->components[i].spec->shape, licenses), license->name);
        if (wanted && license->used + wanted > license->total)
            return true;
    }
    return false;
}

const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition)
{
    const Member *self = members_find(core, core->name);
    if (self && self->state == MEMBER__STATE__INACTIVE)
        return "ClusterInactive";
    const Allocation *least[MAX_JOB_COMPONENTS];
    for (size_t i = 0; i < job->component_count; i++) {
        const struct spec *spec = job->components[i].spec;
        const char *reason = partition_reason(core, spec, i == 0 ? partition : spec->shape->partitions->pdata[0]);
        if (reason)
            return reason;
        least[i] = spec->shape->least;
    }
    if (job->array && array_is_throttled(job->array))
        return "JobArrayTaskLimit";
    const char *reason = policy_blocks(core, job, partition, least);
    return reason ? reason : lacks_licenses(core, job) ? "Licenses" : NULL;
}
