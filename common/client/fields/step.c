/* The fields of a step in the queue. */
#include "common/client/fields/job.h"

#include "common/client/fields/job_cells.h"

/* Counted steps come before the batch step, as their ids do. */
static struct cell rank_id(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const StepView *step = row;

    return cell_number((int64_t)step->job * (SPECIAL_STEP__EXTERN + 1) + step->id);
}

static struct cell rank_nodes(const void *row, const struct field_scope *scope)
{
    return cell_natural(((const StepView *)row)->nodes, scope->pool);
}

const struct field queue_step_fields[] = {
    {"tres-per-node", "TRES_PER_NODE", 'b', .get = job_cell_gres, .source = "spec.gres_per_node", .unset = "N/A",
     JSON_TEXT("tres_per_node")},
    {"StepID", "STEPID", 'i', .get = step_cell_id, .rank = rank_id, JSON("id")},
    {"StepName", "NAME", 'j', STORED("name"), .aliases = "name", JSON_TEXT("name")},
    {"TimeLimit", "TIME_LIMIT", 'l', STORED_AS(MINUTES, "spec.time_limit"), .unset = "UNLIMITED"},
    {"UserName", "USER", 'u', STORED("user")},
    {"NumTasks", "TASKS", 'A', STORED("task_count"), JSON_OR("tasks", "0")},
    {"TimeUsed", "TIME", 'M', STORED_AS(SECONDS, "elapsed"), .unset = "0:00", JSON_OR("time_used", "0")},
    {"Nodes", "NODELIST", 'N', STORED("nodes"), .aliases = "nodelist", .rank = rank_nodes},
    {"Partition", "PARTITION", 'P', STORED("partition")},
    {"StartTime", "START_TIME", 'S', STORED_AS(TIME, "start_time"), .unset = "N/A", JSON_OR("start_time", "0")},
    {"UserID", "UID", 'U', STORED("uid")},

    {"ArrayJobID", "ARRAY_JOB_ID", STORED("array.id"), .unset = "0", JSON_OR("array_job_id", "0")},
    {"ArrayTaskID", "ARRAY_TASK_ID", STORED("array.task"), .unset = "N/A"},
    {"Cluster", "CLUSTER", STORED("cluster")},
    {"JobID", "JOB_ID", STORED("job")},
    {"NumCPUs", "NUM_CPUS", STORED("cpu_count"), JSON_OR("cpus", "0")},
    {"StepState", "STATE", .get = step_cell_state, JSON("state")},
    {0},
};
