/* The fields of a job in the queue. */
#include "common/client/fields/job.h"

#include <inttypes.h>

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/base/pb.h"
#include "common/client/client.h"
#include "common/client/fields/job_cells.h"
#include "common/client/table/json.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/indexset.h"
#include "common/text/list.h"

enum {
    PRIORITY_PLACES = 14,
    EXIT_CODE_SHIFT = 8
};

static struct cell get_full_id(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    if (!job->array && !job->has_het_id && !scope->json)
        return cell_number(job->id);
    return cell_text(job_id_format(job_id_of_view(job), scope->pool));
}

static struct cell rank_full_id(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;
    const int64_t stride = INDEXSET_LIMIT + 1;

    if (job->array)
        return cell_number(job->array->id * stride + PB_GET(job->array, task, INDEXSET_LIMIT));
    return cell_number(PB_GET(job, het_id, job->id) * stride + job->component);
}

static struct cell get_array_id(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    return cell_number(job->array ? job->array->id : scope->json ? 0 : job->id);
}

static struct cell get_origin_number(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const uint32_t number = ((const JobView *)row)->id >> JOB_ID_LOCAL_BITS;

    return number ? cell_number(number) : cell_none();
}

/* A bit for each of the clusters at the field's source, the lowest for member 1. */
static struct cell get_member_bits(const void *row, const struct field_scope *scope)
{
    const struct job_cell_context *context = scope->context;
    g_autoptr(GPtrArray) names = list_split(field_stored(row, scope->field->source, STORED_PLAIN).text);
    int64_t bits = 0;

    EACH_ITEM (const char, name, names) {
        const uint32_t number = client_member_number(context->link, name);

        bits |= number ? INT64_C(1) << (number - 1) : 0;
    }
    return bits ? cell_number(bits) : cell_none();
}

static struct cell get_state_code(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_view_state_code(row));
}

static struct cell get_nodes_or_reason(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    const unsigned explained = JOB_STATE_BIT(JOB_STATE__PENDING) | JOB_STATE_BIT(JOB_STATE__FAILED) |
                               JOB_STATE_BIT(JOB_STATE__TIMEOUT) | JOB_STATE_BIT(JOB_STATE__DEADLINE) |
                               JOB_STATE_BIT(JOB_STATE__OUT_OF_MEMORY);

    if (explained & JOB_STATE_BIT(job->state))
        return cell_text(
            arena_adopt(scope->pool, g_strconcat("(", job->reason && *job->reason ? job->reason : "None", ")", NULL)));
    return cell_text(job->nodes);
}

static struct cell rank_nodes(const void *row, const struct field_scope *scope)
{
    return cell_natural(((const JobView *)row)->nodes, scope->pool);
}

static struct cell get_priority_fraction(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_decimal((double)((const JobView *)row)->priority / UINT32_MAX, PRIORITY_PLACES);
}

static struct cell get_time_left(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    if (!job->spec || !job->spec->has_time_limit)
        return cell_none();

    const struct cell limit = cell_minutes(job->spec->time_limit);

    return limit.number == CELL_NO_LIMIT ? limit : cell_seconds(MAX(limit.number - job->elapsed, 0));
}

static struct cell get_pending_time(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    const bool has_started = job->state != JOB_STATE__PENDING && job->start_time;

    return cell_number((has_started ? job->start_time : scope->now) - job->submit_time);
}

static struct cell rank_start_time(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return cell_number(job->start_time ? job->start_time : CELL_NO_LIMIT);
}

static struct cell size_cell(uint64_t megabytes, const struct field_scope *scope)
{
    const struct job_cell_context *context = scope->context;
    const struct cell size = cell_megabytes(megabytes);

    return context->raw_sizes ? cell_worded(size, arena_printf(scope->pool, "%" PRIu64 "M", megabytes)) : size;
}

static struct cell get_memory(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return spec ? size_cell(PB_GET(spec, mem_per_node, spec->mem_per_cpu), scope) : cell_none();
}

static struct cell get_tmp_disk(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return spec && spec->tmp_disk ? size_cell(spec->tmp_disk, scope) : cell_none();
}

static struct cell get_max_nodes(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return cell_number(job->spec ? PB_GET(job->spec, max_nodes, job->node_count) : job->node_count);
}

static struct cell get_geometry(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return spec ? cell_text(job_geometry(spec, scope->pool)) : cell_none();
}

/* These two are wait statuses, as Slurm prints them. */
static struct cell get_exit_status(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return cell_number(job->exit_code << EXIT_CODE_SHIFT | job->exit_signal);
}

static struct cell get_derived_exit_status(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return cell_number(job->derived_exit_code << EXIT_CODE_SHIFT | job->derived_exit_signal);
}

/* The amount at the field's source, which a job asks for with each GPU. */
static struct cell get_per_gpu(const void *row, const struct field_scope *scope)
{
    const struct cell amount = field_stored(row, scope->field->source, STORED_PLAIN);

    if (amount.kind == CELL_NONE)
        return amount;
    const char *text = arena_printf(scope->pool, "gres:gpu:%" PRId64, amount.number);

    return scope->json ? cell_text(text) : cell_worded(amount, text);
}

static struct cell get_gpu_binding(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return cell_text(spec && spec->gpu_bind ? arena_printf(scope->pool, "gpu:%s", spec->gpu_bind) : NULL);
}

/* JSON has one key for a task's number, and another for a set of them. */
static struct cell get_array_task(const void *row, const struct field_scope *scope)
{
    const struct cell tasks = job_cell_array_tasks(row, scope);

    return scope->json && (tasks.kind == CELL_TEXT) != (scope->field->place == FIELD_IN_JSON) ? cell_none() : tasks;
}

static struct cell get_resource_list(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    const struct tres_list list =
        g_str_equal(scope->field->source, "allocated") ? TRES_LIST(job, allocated) : TRES_LIST(job, requested);

    return cell_text(arena_adopt(scope->pool, tres_format(list, TRES_QUEUE_ORDER)));
}

/* The nodes are numbered members, and not an array, which the Prometheus exporter could not read. */
static struct cell get_shares(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    json_t *nodes = job->n_shares ? json_object() : NULL;

    if (!nodes)
        return cell_none();
    for (size_t i = 0; i < job->n_shares; i++) {
        const NodeShare *share = job->shares[i];

        json_object_set_new(nodes, arena_printf(scope->pool, "%zu", i),
                            json_pack("{so sI sI sI}", "nodename", json_text(share->node), "cpus",
                                      (json_int_t)share->cpus, "memory", (json_int_t)share->memory, "memory_allocated",
                                      (json_int_t)share->memory));
    }
    return cell_json(json_pack("{so sI sI so}", "nodes", json_text(job->nodes), "allocated_cpus",
                               (json_int_t)job->cpu_count, "allocated_hosts", (json_int_t)job->n_shares,
                               "allocated_nodes", nodes),
                     scope->pool);
}

#define READS(paths) .source = (paths)
#define FILE_PATHS "is_batch,array,user,batch_host,spec.name,spec.work_dir,spec.input,spec.output,spec.error"

/* Fields with a letter come first, in the order that %all prints them. */
const struct field queue_job_fields[] = {
    {"Account", "ACCOUNT", 'a', STORED("spec.account"), .unset = "(null)", JSON_TEXT("account")},
    {"tres-per-node", "TRES_PER_NODE", 'b', .get = job_cell_gres, READS("spec.gres_per_node"), .unset = "N/A",
     .aliases = "gres", JSON_TEXT("tres_per_node")},
    {"MinCpus", "MIN_CPUS", 'c', .get = job_cell_cpus_per_node,
     READS("spec.min_cpus_per_node,spec.cpus_per_task,spec.tasks_per_node"), JSON("minimum_cpus_per_node")},
    {"MinTmpDisk", "MIN_TMP_DISK", 'd', .get = get_tmp_disk, READS("spec.tmp_disk"), .unset = "0",
     JSON_OR("minimum_tmp_disk_per_node", "0")},
    {"EndTime", "END_TIME", 'e', STORED_AS(TIME, "end_time"), .unset = "N/A", JSON_OR("end_time", "0")},
    {"Feature", "FEATURES", 'f', STORED("spec.features"), .unset = "(null)", JSON_TEXT("features")},
    {"GroupName", "GROUP", 'g', STORED("group"), JSON_TEXT("group_name")},
    {"OverSubscribe", "OVER_SUBSCRIBE", 'h', .get = job_cell_sharing, READS("spec.sharing"), .aliases = "shared"},
    {"JobArrayID", "JOBID", 'i', .get = get_full_id, READS("array,het_id,component"), .rank = rank_full_id},
    {"Name", "NAME", 'j', STORED("spec.name"), JSON_TEXT("name")},
    {"Comment", "COMMENT", 'k', STORED("spec.comment"), .unset = "(null)", JSON_TEXT("comment")},
    {"TimeLimit", "TIME_LIMIT", 'l', STORED_AS(MINUTES, "spec.time_limit"), .unset = "NOT_SET"},
    {"MinMemory", "MIN_MEMORY", 'm', .get = get_memory, READS("spec.mem_per_node,spec.mem_per_cpu"), TEXT_ONLY},
    {"ReqNodes", "REQ_NODES", 'n', STORED("spec.required_nodes"), JSON_TEXT("required_nodes")},
    {"Command", "COMMAND", 'o', STORED("spec.command"), .unset = "(null)", JSON_TEXT("command")},
    {"Priority", "PRIORITY", 'p', .get = get_priority_fraction, READS("priority"), TEXT_ONLY,
     JSON("priority_fraction")},
    {"QOS", "QOS", 'q', STORED("spec.qos"), .unset = "(null)", JSON_TEXT("qos")},
    {"Reason", "REASON", 'r', STORED("reason"), .unset = "None", JSON_OR("state_reason", "\"None\"")},
    {"SelectJobInfo", "", 's'},
    {"StateCompact", "ST", 't', .get = get_state_code, READS("state,special_exit"), TEXT_ONLY},
    {"UserName", "USER", 'u', STORED("user"), JSON_TEXT("user_name")},
    {"Reservation", "RESERVATION", 'v', STORED("spec.reservation"), .unset = "(null)", JSON_TEXT("resv_name")},
    {"WCKey", "WCKEY", 'w', STORED("spec.wckey"), .unset = "(null)", JSON_TEXT("wckey")},
    {"ExcNodes", "EXC_NODES", 'x', STORED("spec.excluded_nodes"), JSON_TEXT("excluded_nodes")},
    {"Nice", "NICE", 'y', STORED("spec.nice"), .unset = "0", JSON_OR("nice", "0")},
    {"SCT", "S:C:T", 'z', .get = get_geometry,
     READS("spec.min_sockets,spec.min_cores_per_socket,spec.threads_per_core"), .unset = "*:*:*", TEXT_ONLY},
    {"JobID", "JOBID", 'A', STORED("id")},
    {"BatchHost", "EXEC_HOST", 'B', STORED("batch_host"), .unset = "n/a", JSON_TEXT("batch_host")},
    {"NumCPUs", "CPUS", 'C', STORED("cpu_count"), .unset = "0", JSON_OR("cpus", "0")},
    {"NumNodes", "NODES", 'D', STORED("node_count"), .unset = "0", JSON_OR("node_count", "0")},
    {"Dependency", "DEPENDENCY", 'E', STORED("dependency"), .unset = "(null)", JSON_TEXT("dependency")},
    {"ArrayJobID", "ARRAY_JOB_ID", 'F', .get = get_array_id, READS("array")},
    {"GroupID", "GROUP", 'G', STORED("gid")},
    {"Sockets", "SOCKETS_PER_NODE", 'H', STORED("spec.min_sockets"), .unset = "*", JSON("sockets_per_node")},
    {"Cores", "CORES_PER_SOCKET", 'I', STORED("spec.min_cores_per_socket"), .unset = "*", JSON("cores_per_socket")},
    {"Threads", "THREADS_PER_CORE", 'J', STORED("spec.threads_per_core"), .unset = "*", JSON("threads_per_core")},
    {"ArrayTaskID", "ARRAY_TASK_ID", 'K', .get = get_array_task, READS("array"), .unset = "N/A"},
    {"TimeLeft", "TIME_LEFT", 'L', .get = get_time_left, READS("elapsed,spec.time_limit"), .unset = "NOT_SET"},
    {"TimeUsed", "TIME", 'M', STORED_AS(SECONDS, "elapsed"), .unset = "0:00", JSON_OR("time_used", "0")},
    {"NodeList", "NODELIST", 'N', STORED("nodes"), .rank = rank_nodes, JSON_TEXT("nodes")},
    {"Contiguous", "CONTIGUOUS", 'O', STORED("spec.contiguous"), .unset = "0", JSON_OR("contiguous", "false")},
    {"Partition", "PARTITION", 'P', STORED("partition"), JSON_TEXT("partition")},
    {"PriorityLong", "PRIORITY", 'Q', STORED("priority"), .unset = "0", JSON_OR("priority", "0")},
    {"ReasonList", "NODELIST(REASON)", 'R', .get = get_nodes_or_reason, READS("state,reason,nodes"), TEXT_ONLY},
    {"StartTime", "START_TIME", 'S', STORED_AS(TIME, "start_time"), .unset = "N/A", .rank = rank_start_time,
     JSON_OR("start_time", "0")},
    {"State", "STATE", 'T', .get = job_cell_state, READS("state,special_exit"), JSON("job_state")},
    {"UserID", "UID", 'U', STORED("uid")},
    {"SubmitTime", "SUBMIT_TIME", 'V', STORED_AS(TIME, "submit_time"), .unset = "N/A", JSON_OR("submit_time", "0")},
    {"Licenses", "LICENSES", 'W', STORED("spec.licenses"), .unset = "(null)", JSON_TEXT("licenses")},
    {"CoreSpec", "CORE_SPEC", 'X', .unset = "N/A", JSON("core_spec")},
    {"SchedNodes", "SCHEDNODES", 'Y', STORED("expected_nodes"), .unset = "(null)", JSON_TEXT("scheduled_nodes")},
    {"WorkDir", "WORK_DIR", 'Z', STORED("spec.work_dir"), JSON_TEXT("current_working_directory")},

    {"AccrueTime", "ACCRUE_TIME", STORED_AS(TIME, "eligible_time"), .unset = "N/A", JSON_OR("accrue_time", "0")},
    {"admin_comment", "ADMIN_COMMENT", STORED("spec.admin_comment"), .unset = "(null)", JSON_TEXT("admin_comment")},
    {"AllocNodes", "ALLOC_NODES", STORED("spec.submit_host"), JSON_TEXT("allocating_node")},
    {"BatchFlag", "BATCH_FLAG", STORED("is_batch"), .unset = "0", JSON_OR("batch_flag", "false")},
    {"Cluster", "CLUSTER", STORED("cluster")},
    {"ClusterFeature", "CLUSTER_FEATURES", STORED("spec.cluster_features"), .unset = "(null)",
     JSON_TEXT("cluster_features")},
    {"cpus-per-task", "CPUS_PER_TASK", STORED("spec.cpus_per_task"), .unset = "1"},
    {"cpus-per-tres", "CPUS_PER_TRES", .get = get_per_gpu, READS("spec.cpus_per_gpu"), .unset = "N/A",
     JSON_TEXT("cpus_per_tres")},
    {"Deadline", "DEADLINE", STORED_AS(TIME, "spec.deadline"), .unset = "N/A", JSON_OR("deadline", "0")},
    {"DerivedEC", "DERIVED_EC", .get = get_derived_exit_status, READS("derived_exit_code,derived_exit_signal"),
     JSON("derived_exit_code")},
    {"EligibleTime", "ELIGIBLE_TIME", STORED_AS(TIME, "eligible_time"), .unset = "N/A", JSON_OR("eligible_time", "0")},
    {"exit_code", "EXIT_CODE", .get = get_exit_status, READS("exit_code,exit_signal")},
    {"HetJobID", "HET_JOB_ID", STORED("het_id"), .unset = "N/A", .aliases = "packjobid", JSON_OR("het_job_id", "0")},
    {"HetJobIDSet", "HET_JOB_ID_SET", .get = job_cell_het_ids, READS("het_id,component_count"), .unset = "N/A",
     JSON_TEXT("het_job_id_set")},
    {"HetJobOffset", "HET_JOB_OFFSET", .get = job_cell_het_offset, READS("het_id,component"), .unset = "N/A",
     JSON_OR("het_job_offset", "0")},
    {"MaxCPUs", "MAX_CPUS", STORED("cpu_count")},
    {"MaxNodes", "MAX_NODES", .get = get_max_nodes, READS("node_count,spec.max_nodes")},
    {"mem-per-tres", "MEM_PER_TRES", .get = get_per_gpu, READS("spec.mem_per_gpu"), .unset = "N/A",
     JSON_TEXT("memory_per_tres")},
    {"MinTime", "TIME_MIN", STORED_AS(MINUTES, "spec.time_min"), .unset = "0:00", JSON_OR("time_minimum", "0")},
    {"NTPerCore", "NTASKS_PER_CORE", STORED("spec.tasks_per_core"), .unset = "N/A", JSON("tasks_per_core")},
    {"NTPerSocket", "NTASKS_PER_SOCKET", STORED("spec.tasks_per_socket"), .unset = "N/A", JSON("tasks_per_socket")},
    {"NTPerNode", "NTASKS_PER_NODE", STORED("spec.tasks_per_node"), .unset = "0", JSON_OR("tasks_per_node", "0")},
    {"NumTasks", "TASKS", STORED("task_count"), .unset = "0", JSON_OR("tasks", "0")},
    {"SiblingsActive", "ACTIVE_SIBLINGS", STORED("active_clusters"), .unset = "NA",
     JSON_TEXT("federation_siblings_active")},
    {"SiblingsViable", "VIABLE_SIBLINGS", STORED("viable_clusters"), .unset = "NA",
     JSON_TEXT("federation_siblings_viable")},
    {"SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", .get = get_member_bits, READS("active_clusters"), .unset = "NA",
     TEXT_ONLY},
    {"SiblingsViableRaw", "VIABLE_SIBLINGS_RAW", .get = get_member_bits, READS("viable_clusters"), .unset = "NA",
     TEXT_ONLY},
    {"Origin", "ORIGIN", .get = job_cell_origin, .unset = "NA", JSON_TEXT("federation_origin")},
    {"OriginRaw", "ORIGIN_RAW", .get = get_origin_number, .unset = "NA", TEXT_ONLY},
    {"PendingTime", "PENDING_TIME", .get = get_pending_time, READS("state,submit_time,start_time")},
    {"Requeue", "REQUEUE", STORED("may_requeue"), JSON_OR("requeue", "false")},
    {"ReqSwitch", "REQ_SWITCH", STORED("spec.switches"), .unset = "0"},
    {"RestartCnt", "RESTART_COUNT", STORED("run"), .unset = "0", JSON_OR("restart_cnt", "0")},
    {"StdErr", "STDERR", .get = job_cell_error, READS(FILE_PATHS), .unset = "N/A", JSON_TEXT("standard_error")},
    {"StdIn", "STDIN", .get = job_cell_input, READS(FILE_PATHS), .unset = "N/A", JSON_TEXT("standard_input")},
    {"StdOut", "STDOUT", .get = job_cell_output, READS(FILE_PATHS), .unset = "N/A", JSON_TEXT("standard_output")},
    {"system_comment", "SYSTEM_COMMENT", STORED("system_comment"), .unset = "(null)", JSON_TEXT("system_comment")},
    {"tres-alloc", "TRES_ALLOC", .get = job_cell_resources, READS("requested,allocated"), .aliases = "tres", TEXT_ONLY},
    {"tres-bind", "TRES_BIND", .get = get_gpu_binding, READS("spec.gpu_bind"), .unset = "N/A"},
    {"tres-per-job", "TRES_PER_JOB", .get = job_cell_gres, READS("spec.gres_per_job"), .unset = "N/A",
     JSON_TEXT("tres_per_job")},
    {"tres-per-task", "TRES_PER_TASK", .get = job_cell_gres, READS("spec.gres_per_task"), .unset = "N/A",
     JSON_TEXT("tres_per_task")},

    {"Wait4Switch", "WAIT4SWITCH", STORED_AS(SECONDS, "spec.switch_wait"), .unset = "0:00"},
    {"ArrayMaxTasks", STORED("array.throttle"), JSON_ONLY, JSON_OR("array_max_tasks", "0")},
    {"ArrayTaskString", .get = get_array_task, READS("array"), JSON_ONLY, JSON_TEXT("array_task_string")},
    {"JobResources", .get = get_shares, READS("shares,nodes,cpu_count"), JSON_ONLY, JSON_OR("job_resources", "{}")},
    {"MemoryPerCpu", STORED("spec.mem_per_cpu"), JSON_ONLY},
    {"MemoryPerNode", STORED("spec.mem_per_node"), JSON_ONLY},
    {"SuspendTime", STORED_AS(TIME, "suspend_time"), JSON_ONLY, JSON_OR("suspend_time", "0")},
    {"TresAllocStr", .get = get_resource_list, READS("allocated"), JSON_ONLY, JSON_TEXT("tres_alloc_str")},
    {"TresReqStr", .get = get_resource_list, READS("requested"), JSON_ONLY, JSON_TEXT("tres_req_str")},

    /* No job here can ask for these. */
    {"BoardsPerNode", "BOARDS_PER_NODE", .unset = "0"},
    {"Container", "CONTAINER", .unset = "(null)"},
    {"DelayBoot", "DELAY_BOOT", .unset = "0:00"},
    {"MCSLabel", "MCSLABEL", .unset = "(null)"},
    {"Network", "NETWORK", .unset = "(null)"},
    {"NTPerBoard", "NTASKS_PER_BOARD", .unset = "0"},
    {"Prefer", "PREFER", .unset = "(null)"},
    {"Profile", "PROFILE", .unset = "NotSet"},
    {"Reboot", "REBOOT", .unset = "0"},
    {"SPerBoard", "SOCKETS_PER_BOARD", .unset = "0"},
    {"tres-freq", "TRES_FREQ", .unset = "N/A"},
    {"tres-per-socket", "TRES_PER_SOCKET", .unset = "N/A"},
    {0},
};
