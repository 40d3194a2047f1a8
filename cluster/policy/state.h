/* What the files of this folder share. */
#pragma once

#include "cluster/policy/index.h"
#include "cluster/policy/policy.h"
#include "common/conf/conf.h"
#include "common/policy/weights.h"

struct policy {
    struct policy_index *policy_index;
    struct past_usage *past_usage;
    struct priority_inputs *priority_inputs;
    const char *granted_sites; /* interned; NULL unless the shell has said */

    bool waiting_for_time; /* a limit that eases as time passes has kept a job waiting */
    int64_t last_upkeep;
};

static inline bool policy_enforces(const struct core *core, enum enforce_flag what)
{
    return core->conf->enforce & what;
}

/* What fairshare needs to know of slurm.conf. */
ClusterSettings policy_fairshare_settings(const struct core *core);
