#include "cluster/sched/pending_reason.h"

#include "cluster/job/array.h"
#include "cluster/node/timeline.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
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

const char *shortage_reason(const struct core *core, const struct job *job)
{
    const struct reservation *own = calendar_find(core, job_spec(job)->reservation);
    if (own && !reservation_meets(own, core->now, core->now + 1))
        return "Reservation";
    EACH_ITEM (const struct license, license, core->machine->licenses) {
        uint64_t wanted = licenses_wanted(job, license);
        if (wanted && license->used + wanted > license->total)
            return "Licenses";
    }
    return NULL;
}

const char *limit_reason(struct core *core, const struct job *job, const struct partition *partition)
{
    const Member *self = members_find(core, core->name);
    if (self && self->state == MEMBER__STATE__INACTIVE)
        return "ClusterInactive";
    const Placement *least[MAX_JOB_COMPONENTS];
    for (size_t i = 0; i < job->component_count; i++) {
        const struct spec *spec = job->components[i].spec;
        const char *reason = partition_reason(core, spec, i == 0 ? partition : spec->shape->partitions->pdata[0]);
        if (reason)
            return reason;
        least[i] = spec->shape->least;
    }
    if (job->array && array_is_throttled(job->array))
        return "JobArrayTaskLimit";
    const char *reason = reservation_reason(core, job);
    return reason ? reason : policy_blocks(core, job, partition, least);
}

const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition)
{
    const char *reason = limit_reason(core, job, partition);
    return reason ? reason : shortage_reason(core, job);
}
