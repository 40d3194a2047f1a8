#include "cluster/core/members.h"

#include "cluster/policy/policy.h"
#include "common/base/limits.h"

uint32_t members_own_number(const struct core *core)
{
    const Policy *policy = policy_current(core);
    for (size_t i = 0; policy && i < policy->n_members; i++)
        if (g_str_equal(policy->members[i]->cluster, core->name))
            return policy->members[i]->number;
    return 0;
}

const char *members_origin(const struct core *core, uint32_t job_id)
{
    const Policy *policy = policy_current(core);
    for (size_t i = 0; policy && i < policy->n_members; i++) {
        const Member *member = policy->members[i];
        if (member->number == job_id >> JOB_ID_LOCAL_BITS && !g_str_equal(member->cluster, core->name))
            return g_intern_string(member->cluster);
    }
    return NULL;
}

struct address members_address(const char *cluster)
{
    return (struct address){.role = ROLE_CTLD, .cluster = cluster};
}
