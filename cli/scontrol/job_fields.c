/* The keys of "show job", on the lines where Slurm has them. */
#include "cli/scontrol/job_fields.h"

#include <inttypes.h>

#include "common/base/pb.h"
#include "common/client/fields/job_cells.h"
#include "common/text/indexset.h"

/* "root(0)" */
static struct cell name_and_number(const char *name, uint32_t number, arena *pool)
{
    return cell_text(arena_printf(pool, "%s(%u)", name ? name : "nobody", number));
}

static struct cell get_user(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    return name_and_number(job->user, job->uid, scope->pool);
}

static struct cell get_group(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    return name_and_number(job->group, job->gid, scope->pool);
}

static struct cell get_throttle(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const ArrayView *array = ((const JobView *)row)->array;

    return array && array->throttle ? cell_number(array->throttle) : cell_none();
}

/* Scripts split the record at blanks. */
static struct cell get_reason(const void *row, const struct field_scope *scope)
{
    char *reason = arena_strdup(scope->pool, ((const JobView *)row)->reason);

    return cell_text(reason ? g_strdelimit(reason, " ", '_') : NULL);
}

static struct cell get_exit_code(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    return cell_text(arena_printf(scope->pool, "%u:%u", job->exit_code, job->exit_signal));
}

static bool wants_details(const struct field_scope *scope)
{
    return ((const struct job_cell_context *)scope->context)->details;
}

static struct cell get_derived_exit_code(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    if (!wants_details(scope))
        return cell_none();
    return cell_text(arena_printf(scope->pool, "%u:%u", job->derived_exit_code, job->derived_exit_signal));
}

static struct cell get_time_before_suspension(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return cell_number(job->state == JOB_STATE__SUSPENDED ? job->elapsed : 0);
}

static struct cell get_scheduler(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const JobView *)row)->backfilled ? "Backfill" : "Main");
}

static struct cell get_submit_host(const void *row, const struct field_scope *scope)
{
    const char *host = ((const JobView *)row)->spec->submit_host;

    return cell_text(host ? arena_printf(scope->pool, "%s:0", host) : NULL);
}

static struct cell get_node_count(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    if (job->state != JOB_STATE__PENDING || !job->spec->has_max_nodes)
        return cell_number(job->node_count);
    return cell_text(arena_printf(scope->pool, "%u-%u", job->node_count,
                                  MIN(job->spec->max_nodes, PB_GET(job->spec, tasks, UINT32_MAX))));
}

static struct cell get_geometry(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return cell_text(
        arena_printf(scope->pool, "0:%u:%s", spec->min_sockets, strchr(job_geometry(spec, scope->pool), ':') + 1));
}

static struct cell get_tasks_per_node(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;
    const char *socket = spec->tasks_per_socket ? arena_printf(scope->pool, "%u", spec->tasks_per_socket) : "*";
    const char *core = spec->tasks_per_core ? arena_printf(scope->pool, "%u", spec->tasks_per_core) : "*";

    return cell_text(arena_printf(scope->pool, "%u:0:%s:%s", spec->tasks_per_node, socket, core));
}

static struct cell get_node_memory(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    return spec->has_mem_per_cpu ? cell_none() : cell_megabytes(spec->mem_per_node);
}

static struct cell get_amount_per_gpu(const void *row, const struct field_scope *scope)
{
    const struct cell amount = field_stored(row, scope->field->source, STORED_PLAIN);

    return amount.number ? cell_text(arena_printf(scope->pool, "gres:gpu:%" PRId64, amount.number)) : cell_none();
}

static struct cell get_buffer_lines(const void *row, const struct field_scope *scope)
{
    char *lines = arena_strdup(scope->pool, ((const JobView *)row)->spec->burst_buffer);

    return cell_text(lines ? g_strdelimit(lines, "\n", ' ') : NULL);
}

static struct cell get_switches(const void *row, const struct field_scope *scope)
{
    const JobSpec *spec = ((const JobView *)row)->spec;
    g_autofree char *wait = duration_format(spec->switch_wait, DURATION_FULL);

    return spec->switches ? cell_text(arena_printf(scope->pool, "%u@%s", spec->switches, wait)) : cell_none();
}

static struct cell get_mail_user(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    if (job->spec->mail_user)
        return cell_text(job->spec->mail_user);
    return cell_text(job->spec->mail_types ? job->user : NULL);
}

static void append_indexes(GString *text, const uint32_t *indexes, size_t count)
{
    g_autoptr(bitmap) set = NULL;
    uint32_t highest = 0;

    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, indexes[i]);
    set = bitmap_new((size_t)highest + 1);
    for (size_t i = 0; i < count; i++)
        bitmap_set(set, indexes[i]);

    g_autofree char *ranges = indexset_fold_ranges(set);

    g_string_append(text, ranges);
}

static void append_gres(GString *text, const GresShare *gres)
{
    g_string_append_printf(text, "%s%s%s:%" PRIu64, gres->name, gres->type ? ":" : "", gres->type ? gres->type : "",
                           gres->count);
    if (!gres->n_indexes)
        return;
    g_string_append(text, "(IDX:");
    append_indexes(text, gres->indexes, gres->n_indexes);
    g_string_append_c(text, ')');
}

/* A line for each node: "Nodes=a3 CPU_IDs=0-1 Mem=200 GRES=gpu:1(IDX:0)". */
static struct cell get_shares(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    GString *text = g_string_new(NULL);

    for (size_t i = 0; wants_details(scope) && i < job->n_shares; i++) {
        const NodeShare *share = job->shares[i];

        g_string_append_printf(text, "%sNodes=%s CPU_IDs=", i ? "\n" : "", share->node);
        append_indexes(text, share->cpu_ids, share->n_cpu_ids);
        g_string_append_printf(text, " Mem=%" PRIu64 " GRES=", share->memory);
        for (size_t j = 0; j < share->n_gres; j++)
            append_gres(g_string_append(text, j ? "," : ""), share->gres[j]);
    }
    return cell_text(arena_adopt(scope->pool, g_string_free(text, false)));
}

#define OR_NULL .unset = "(null)"

const struct field scontrol_job_fields[] = {
    {"JobId", STORED("id")},
    {"ArrayJobId", STORED("array.id")},
    {"ArrayTaskId", .get = job_cell_array_tasks},
    {"ArrayTaskThrottle", .get = get_throttle},
    {"HetJobId", STORED("het_id")},
    {"HetJobOffset", .get = job_cell_het_offset},
    {"JobName", STORED("spec.name"), OR_NULL},
    {"HetJobIdSet", NEW_LINE, .get = job_cell_het_ids},
    {"UserId", NEW_LINE, .get = get_user},
    {"GroupId", .get = get_group},
    {"MCS_label", .unset = "N/A"},
    {"Priority", NEW_LINE, STORED("priority"), .unset = "0"},
    {"Nice", STORED("spec.nice"), .unset = "0"},
    {"Account", STORED("spec.account"), OR_NULL},
    {"QOS", STORED("spec.qos"), OR_NULL},
    {"WCKey", STORED("spec.wckey")},
    {"JobState", NEW_LINE, .get = job_cell_state},
    {"Reason", .get = get_reason, .unset = "None"},
    {"Dependency", STORED("dependency"), OR_NULL},
    {"Requeue", NEW_LINE, STORED("may_requeue")},
    {"Restarts", STORED("run"), .unset = "0"},
    {"BatchFlag", STORED("is_batch"), .unset = "0"},
    {"Reboot", .unset = "0"},
    {"ExitCode", .get = get_exit_code},
    {"DerivedExitCode", NEW_LINE, .get = get_derived_exit_code},
    {"RunTime", NEW_LINE, STORED_AS(SECONDS, "elapsed"), .unset = "00:00:00"},
    {"TimeLimit", STORED_AS(MINUTES, "spec.time_limit"), .unset = "Partition_Limit"},
    {"TimeMin", STORED_AS(MINUTES, "spec.time_min"), .unset = "N/A"},
    {"SubmitTime", NEW_LINE, STORED_AS(TIME, "submit_time")},
    {"EligibleTime", STORED_AS(TIME, "eligible_time"), .unset = "Unknown"},
    {"AccrueTime", NEW_LINE, STORED_AS(TIME, "eligible_time"), .unset = "Unknown"},
    {"StartTime", NEW_LINE, STORED_AS(TIME, "start_time"), .unset = "Unknown"},
    {"EndTime", STORED_AS(TIME, "end_time"), .unset = "Unknown"},
    {"Deadline", STORED_AS(TIME, "spec.deadline"), .unset = "N/A"},
    {"SuspendTime", NEW_LINE, STORED_AS(TIME, "suspend_time"), .unset = "None"},
    {"SecsPreSuspend", .get = get_time_before_suspension},
    {"Scheduler", .get = get_scheduler},
    {"Partition", NEW_LINE, STORED("partition")},
    {"AllocNode:Sid", .get = get_submit_host},
    {"ReqNodeList", NEW_LINE, STORED("spec.required_nodes"), OR_NULL},
    {"ExcNodeList", STORED("spec.excluded_nodes"), OR_NULL},
    {"NodeList", NEW_LINE, STORED("nodes"), .unset = ""},
    {"SchedNodeList", STORED("expected_nodes")},
    {"BatchHost", NEW_LINE, STORED("batch_host")},
    {"FedOrigin", NEW_LINE, .get = job_cell_origin},
    {"FedViableSiblings", STORED("viable_clusters")},
    {"FedActiveSiblings", STORED("active_clusters")},
    {"NumNodes", NEW_LINE, .get = get_node_count},
    {"NumCPUs", STORED("cpu_count")},
    {"NumTasks", STORED("task_count")},
    {"CPUs/Task", STORED("spec.cpus_per_task"), .unset = "1"},
    {"ReqB:S:C:T", .get = get_geometry},
    {"TRES", NEW_LINE, .get = job_cell_resources, OR_NULL},
    {"Socks/Node", NEW_LINE, .unset = "*"},
    {"NtasksPerN:B:S:C", .get = get_tasks_per_node},
    {"CoreSpec", .unset = "*"},
    {"Shares", .get = get_shares, .is_block = true},
    {"MinCPUsNode", NEW_LINE, .get = job_cell_cpus_per_node},
    {"MinMemoryCPU", STORED_AS(MEGABYTES, "spec.mem_per_cpu")},
    {"MinMemoryNode", .get = get_node_memory},
    {"MinTmpDiskNode", STORED_AS(MEGABYTES, "spec.tmp_disk"), .unset = "0"},
    {"Features", NEW_LINE, STORED("spec.features"), OR_NULL},
    {"DelayBoot", .unset = "00:00:00"},
    {"ClusterFeatures", NEW_LINE, STORED("spec.cluster_features")},
    {"Reservation", NEW_LINE, STORED("spec.reservation")},
    {"OverSubscribe", NEW_LINE, .get = job_cell_sharing},
    {"Contiguous", STORED("spec.contiguous"), .unset = "0"},
    {"Licenses", STORED("spec.licenses"), OR_NULL},
    {"Network", OR_NULL},
    {"Command", NEW_LINE, STORED("spec.command"), OR_NULL},
    {"WorkDir", NEW_LINE, STORED("spec.work_dir")},
    {"AdminComment", NEW_LINE, STORED("spec.admin_comment")},
    {"SystemComment", NEW_LINE, STORED("system_comment")},
    {"Comment", NEW_LINE, STORED("spec.comment")},
    {"StdErr", NEW_LINE, .get = job_cell_error},
    {"StdIn", NEW_LINE, .get = job_cell_input},
    {"StdOut", NEW_LINE, .get = job_cell_output},
    {"BurstBuffer", NEW_LINE, .get = get_buffer_lines},
    {"BurstBufferState", NEW_LINE, STORED("buffer_state")},
    {"Switches", NEW_LINE, .get = get_switches},
    {"CpusPerTres", NEW_LINE, .get = get_amount_per_gpu, .source = "spec.cpus_per_gpu"},
    {"MemPerTres", NEW_LINE, .get = get_amount_per_gpu, .source = "spec.mem_per_gpu"},
    {"TresPerJob", NEW_LINE, .get = job_cell_gres, .source = "spec.gres_per_job"},
    {"TresPerNode", NEW_LINE, .get = job_cell_gres, .source = "spec.gres_per_node"},
    {"TresPerTask", NEW_LINE, .get = job_cell_gres, .source = "spec.gres_per_task"},
    {"MailUser", NEW_LINE, .get = get_mail_user},
    {"MailType", STORED("spec.mail_types")},
    {0},
};
