/* The SLURM_* variables that describe a job, a step and a node's share of them. The views need their shares.
 * A variable that does not apply is unset, so that a job submitted from another inherits none of its facts. */
#pragma once

#include "common/job/variables.h"
#include "proto/step.pb-c.h"

/* For a batch script or salloc's command: the first component, and if there are several, each of them under
 * names that end in _HET_GROUP_N and _PACK_GROUP_N. */
void environment_add_job(variables *set, JobView *const *components, size_t count);

/* For a step's tasks in one component: who the job is and what it holds, without the options that it was given. */
void environment_add_placement(variables *set, const JobView *job);

/* The step, over all the components that it spans; own is the one that the tasks are in. */
void environment_add_step(variables *set, StepView *const *components, size_t count, const StepView *own);

/* What a job or step holds on this node: its name, CPUs and GPUs. */
void environment_add_node(variables *set, const NodeShare *share);

/* The indexes of a share's GPUs, as "0,1", or NULL if it has none. The caller frees it. */
char *environment_gpu_list(const NodeShare *share);

/* What prologs, epilogs and the like are told besides. */
void environment_add_script_details(variables *set, const JobView *job);

/* The search path of what starts with a clean environment. */
#define STANDARD_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
