#include "cluster/sched/pending_reason.h"

#include "cluster/admit/admit.h"
#include "cluster/job/array.h"
#include "cluster/job/place.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/select/shape.h"
#include "common/base/limits.h"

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

const char *accounting_reason(struct core *core, const struct job *job, const struct partition *partition,
                              const Placement *const *placements)
{
    const char *reason = policy_blocks(core, job, partition, placements);
    return reason ? reason : allocation_blocks(core, job, partition, placements);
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
    return reason ? reason : accounting_reason(core, job, partition, least);
}

const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition)
{
    const char *reason = limit_reason(core, job, partition);
    return reason ? reason : shortage_reason(core, job);
}
