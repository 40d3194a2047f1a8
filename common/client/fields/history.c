/* The table of fields, with the getters of those that are more than one stored value. */
#include "common/client/fields/history.h"

#include <pwd.h>

#include "common/client/fields/step_usage.h"
#include "common/client/history/row.h"
#include "common/client/table/json.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/policy/tres.h"

#define GETTER(name) static struct cell name(const void *data, const struct field_scope *scope G_GNUC_UNUSED)
#define ROW ((const struct history_row *)data)
#define VIEW (&ROW->view)

static struct cell id_cell(struct job_id_parts parts, const StepView *step, arena *pool)
{
    parts.has_step = step != NULL;
    parts.step = step ? step->id : 0;
    return cell_text(job_id_format(parts, pool));
}

GETTER(get_raw_id)
{
    return id_cell((struct job_id_parts){VIEW->id}, ROW->step, scope->pool);
}

GETTER(get_id)
{
    return id_cell(job_id_of_view(VIEW), ROW->step, scope->pool);
}

GETTER(get_state)
{
    const char *name = job_state_name(VIEW->state);

    if (VIEW->state == JOB_STATE__CANCELLED && VIEW->has_cancelled_by)
        return cell_text(arena_printf(scope->pool, "%s by %u", name, VIEW->cancelled_by));
    return cell_text(name);
}

GETTER(get_exit_code)
{
    return cell_text(arena_printf(scope->pool, "%u:%u", VIEW->exit_code, VIEW->exit_signal));
}

GETTER(get_derived_exit_code)
{
    return ROW->step
               ? cell_none()
               : cell_text(arena_printf(scope->pool, "%u:%u", VIEW->derived_exit_code, VIEW->derived_exit_signal));
}

GETTER(get_flags)
{
    return ROW->step || !VIEW->nodes ? cell_none() : cell_text(VIEW->backfilled ? "SchedBackfill" : "SchedMain");
}

GETTER(get_uid)
{
    const struct history_cell_context *context = scope->context;
    const struct passwd *entry = context->local_uids && VIEW->user ? getpwnam(VIEW->user) : NULL;

    return ROW->step ? cell_none() : cell_number(entry ? entry->pw_uid : VIEW->uid);
}

GETTER(get_association_id)
{
    return cell_number(ROW->history->association_id);
}

GETTER(get_qos_id)
{
    return ROW->step ? cell_none() : cell_number(ROW->history->qos_id);
}

GETTER(get_wckey_id)
{
    return ROW->step ? cell_none() : cell_number(ROW->history->wckey_id);
}

GETTER(get_allocated_nodes)
{
    return cell_number(VIEW->nodes ? VIEW->node_count : 0);
}

/* A step asks for what it gets. */
static int64_t requested(const struct history_row *row, const char *resource)
{
    return (int64_t)tres_count(row->step ? TRES_LIST(&row->view, allocated) : TRES_LIST(&row->view, requested),
                               resource);
}

GETTER(get_requested)
{
    return cell_number(requested(ROW, scope->field->source));
}

GETTER(get_requested_memory)
{
    if (scope->json && !ROW->step)
        return cell_megabytes((uint64_t)requested(ROW, "mem"));
    return ROW->step ? cell_none()
                     : cell_text(measure_format_size((double)requested(ROW, "mem"), 'M', scope->context, scope->pool));
}

static struct cell resources_cell(struct tres_list list, const struct field_scope *scope)
{
    if (scope->json)
        return cell_json_resources(list, scope->pool);

    const char *text = arena_adopt(scope->pool, tres_format(list, TRES_ACCOUNTING_ORDER));
    const char *memory = g_str_has_prefix(text, "mem=") ? text : strstr(text, ",mem=");

    if (!memory)
        return cell_text(text);
    const char *value = strchr(memory, '=') + 1;
    const char *size = measure_format_size((double)tres_count(list, "mem"), 'M', scope->context, scope->pool);
    return cell_text(arena_printf(scope->pool, "%.*s%s%s", (int)(value - text), text, size, strchrnul(value, ',')));
}

GETTER(get_allocated_resources)
{
    return resources_cell(TRES_LIST(VIEW, allocated), scope);
}

GETTER(get_requested_resources)
{
    return resources_cell(TRES_LIST(VIEW, requested), scope);
}

GETTER(get_tasks)
{
    return ROW->step ? cell_number(VIEW->task_count) : cell_none();
}

GETTER(get_layout)
{
    const StepSpec *spec = ROW->step ? ROW->step->spec : NULL;

    if (!spec || ROW->step->id >= SPECIAL_STEP__BATCH)
        return cell_text(ROW->step ? "Unknown" : NULL);
    char *name = arena_strdup(scope->pool, spec->distribution ? spec->distribution : "block");
    name[strcspn(name, ":=,")] = '\0';
    name[0] = g_ascii_toupper(name[0]);
    return cell_text(name);
}

GETTER(get_time_limit)
{
    if (ROW->step)
        return cell_none();
    return VIEW->spec->has_time_limit ? cell_minutes(VIEW->spec->time_limit) : cell_text("Partition_Limit");
}

GETTER(get_raw_time_limit)
{
    return VIEW->spec->has_time_limit ? cell_limit(VIEW->spec->time_limit) : get_time_limit(data, scope);
}

/* A field whose name ends in RAW has the same value as a plain number. */
static struct cell seconds_cell(int64_t seconds, const struct field_scope *scope)
{
    return g_str_has_suffix(scope->field->name, "RAW") ? cell_number(seconds) : cell_seconds(seconds);
}

GETTER(get_cpu_time)
{
    return seconds_cell((int64_t)VIEW->elapsed * VIEW->cpu_count + VIEW->extra_cpu_seconds, scope);
}

static int64_t seconds_waited(const JobView *view, int64_t now)
{
    return view->eligible_time ? MAX(0, PB_GET(view, start_time, now) - view->eligible_time) : 0;
}

GETTER(get_wait)
{
    return ROW->step ? cell_none() : cell_seconds(seconds_waited(VIEW, scope->now));
}

GETTER(get_cpu_wait)
{
    return ROW->step ? cell_none() : seconds_cell(seconds_waited(VIEW, scope->now) * requested(ROW, "cpu"), scope);
}

/* Under an hour, it has milliseconds in place of hours. */
static struct cell fine_time_cell(uint64_t microseconds, const struct field_scope *scope)
{
    uint64_t seconds = microseconds / G_USEC_PER_SEC;

    if (scope->json)
        return cell_decimal((double)microseconds / G_USEC_PER_SEC, 6);
    if (microseconds == 0 || seconds >= 3600)
        return cell_seconds((int64_t)seconds);
    return cell_text(arena_printf(scope->pool, "%02u:%02u.%03u", (unsigned)seconds / 60, (unsigned)seconds % 60,
                                  (unsigned)(microseconds / 1000 % 1000)));
}

GETTER(get_user_cpu)
{
    return fine_time_cell(ROW->user_microseconds, scope);
}

GETTER(get_system_cpu)
{
    return fine_time_cell(ROW->system_microseconds, scope);
}

GETTER(get_total_cpu)
{
    return fine_time_cell(ROW->user_microseconds + ROW->system_microseconds, scope);
}

#define MEASURE(name, columns) \
    { \
        name, .width = (columns), .get = measure_cell \
    }
#define MEASURE_LIST(name, columns) \
    { \
        name, .width = (columns), .get = measure_list_cell \
    }

/* Fields without a getter or a source tell of things that Skerry does not have or measure. */
const struct field history_fields[] = {
    {"Account", .width = 10, STORED("spec.account")},
    {"AdminComment", .width = 15, STORED("spec.admin_comment")},
    {"AllocCPUS", .width = 10, STORED("cpu_count")},
    {"AllocNodes", .width = 10, .get = get_allocated_nodes},
    {"AllocTRES", .width = 10, .get = get_allocated_resources},
    {"AssocID", .width = 7, .get = get_association_id},
    MEASURE("AveCPU", 10),
    {"AveCPUFreq", .width = 10},
    MEASURE("AveDiskRead", 14),
    MEASURE("AveDiskWrite", 14),
    MEASURE("AvePages", 10),
    MEASURE("AveRSS", 10),
    MEASURE("AveVMSize", 10),
    {"BlockID", .width = 16},
    {"Cluster", .width = 10, STORED("cluster")},
    {"Comment", .width = 14, STORED("spec.comment")},
    {"Constraints", .width = 19, STORED("spec.features")},
    {"ConsumedEnergy", .width = 14, .unset = "0"},
    {"ConsumedEnergyRaw", .width = 17, .unset = "0"},
    {"Container", .width = 19},
    {"CPUTime", .width = 10, .get = get_cpu_time},
    {"CPUTimeRAW", .width = 10, .get = get_cpu_time},
    {"DBIndex", .width = 10, STORED("serial")},
    {"DerivedExitCode", .width = 15, .get = get_derived_exit_code},
    {"Elapsed", .width = 10, STORED_AS(SECONDS, "elapsed")},
    {"ElapsedRaw", .width = 10, STORED("elapsed")},
    {"Eligible", .width = 19, STORED_AS(TIME, "eligible_time"), .unset = "Unknown"},
    {"End", .width = 19, STORED_AS(TIME, "end_time"), .unset = "Unknown"},
    {"ExitCode", .width = 8, .get = get_exit_code},
    {"Flags", .width = 19, .get = get_flags},
    {"GID", .width = 6, STORED("gid")},
    {"Group", .width = 9, STORED("group")},
    {"JobID", .width = -12, .get = get_id},
    {"JobIDRaw", .width = -12, .get = get_raw_id},
    {"JobName", .width = 10, STORED("spec.name")},
    {"Layout", .width = 9, .get = get_layout},
    MEASURE("MaxDiskRead", 12),
    MEASURE("MaxDiskReadNode", 15),
    MEASURE("MaxDiskReadTask", 15),
    MEASURE("MaxDiskWrite", 12),
    MEASURE("MaxDiskWriteNode", 16),
    MEASURE("MaxDiskWriteTask", 16),
    MEASURE("MaxPages", 8),
    MEASURE("MaxPagesNode", 12),
    MEASURE("MaxPagesTask", 14),
    MEASURE("MaxRSS", 10),
    MEASURE("MaxRSSNode", 10),
    MEASURE("MaxRSSTask", 10),
    MEASURE("MaxVMSize", 10),
    MEASURE("MaxVMSizeNode", 14),
    MEASURE("MaxVMSizeTask", 14),
    {"McsLabel", .width = 12},
    MEASURE("MinCPU", 10),
    MEASURE("MinCPUNode", 10),
    MEASURE("MinCPUTask", 10),
    {"NCPUS", .width = 10, STORED("cpu_count")},
    {"NNodes", .width = 8, STORED("node_count")},
    {"NodeList", .width = 15, STORED("nodes"), .unset = "None assigned"},
    {"NTasks", .width = 8, .get = get_tasks},
    {"Partition", .width = 10, STORED("partition")},
    {"Priority", .width = 10, STORED("priority")},
    {"QOS", .width = 10, STORED("spec.qos")},
    {"QOSRAW", .width = 6, .get = get_qos_id},
    {"Reason", .width = 22, STORED("reason")},
    {"ReqCPUFreq", .width = 10, .unset = "Unknown"},
    {"ReqCPUFreqGov", .width = 13, .unset = "Unknown"},
    {"ReqCPUFreqMax", .width = 13, .unset = "Unknown"},
    {"ReqCPUFreqMin", .width = 13, .unset = "Unknown"},
    {"ReqCPUS", .width = 8, .get = get_requested, .source = "cpu"},
    {"ReqMem", .width = 10, .get = get_requested_memory},
    {"ReqNodes", .width = 8, .get = get_requested, .source = "node"},
    {"ReqTRES", .width = 10, .get = get_requested_resources},
    {"Reservation", .width = 20, STORED("spec.reservation")},
    {"ReservationId", .width = 8},
    {"Reserved", .width = 10, .get = get_wait, .aliases = "Planned"},
    {"ResvCPU", .width = 10, .get = get_cpu_wait, .aliases = "PlannedCPU"},
    {"ResvCPURAW", .width = 10, .get = get_cpu_wait, .aliases = "PlannedCPURAW"},
    {"Start", .width = 19, STORED_AS(TIME, "start_time"), .unset = "Unknown"},
    {"State", .width = 10, .get = get_state},
    {"Submit", .width = 19, STORED_AS(TIME, "submit_time"), .unset = "Unknown"},
    {"SubmitLine", .width = 20, STORED("spec.submit_line")},
    {"Suspended", .width = 10, STORED_AS(SECONDS, "suspended_seconds")},
    {"SystemComment", .width = 15, STORED("system_comment")},
    {"SystemCPU", .width = 10, .get = get_system_cpu},
    {"Timelimit", .width = 10, .get = get_time_limit},
    {"TimelimitRaw", .width = 10, .get = get_raw_time_limit},
    {"TotalCPU", .width = 10, .get = get_total_cpu},
    MEASURE_LIST("TRESUsageInAve", 14),
    MEASURE_LIST("TRESUsageInMax", 14),
    MEASURE_LIST("TRESUsageInMaxNode", 18),
    MEASURE_LIST("TRESUsageInMaxTask", 18),
    MEASURE_LIST("TRESUsageInMin", 14),
    MEASURE_LIST("TRESUsageInMinNode", 18),
    MEASURE_LIST("TRESUsageInMinTask", 18),
    MEASURE_LIST("TRESUsageInTot", 14),
    MEASURE_LIST("TRESUsageOutAve", 15),
    MEASURE_LIST("TRESUsageOutMax", 15),
    MEASURE_LIST("TRESUsageOutMaxNode", 19),
    MEASURE_LIST("TRESUsageOutMaxTask", 19),
    MEASURE_LIST("TRESUsageOutMin", 15),
    MEASURE_LIST("TRESUsageOutMinNode", 19),
    MEASURE_LIST("TRESUsageOutMinTask", 19),
    MEASURE_LIST("TRESUsageOutTot", 15),
    {"UID", .width = 6, .get = get_uid},
    {"User", .width = 9, STORED("user")},
    {"UserCPU", .width = 10, .get = get_user_cpu},
    {"WCKey", .width = 10, STORED("spec.wckey")},
    {"WCKeyID", .width = 10, .get = get_wckey_id},
    {"WorkDir", .width = 20, STORED("spec.work_dir")},
    {0},
};

void history_fields_ask(const layout *columns, HistoryQuery *query)
{
    PB_SET(query, with_cpu_times,
           layout_has(columns, "TotalCPU") || layout_has(columns, "UserCPU") || layout_has(columns, "SystemCPU"));
    PB_SET(query, with_ids,
           layout_has(columns, "AssocID") || layout_has(columns, "QOSRAW") || layout_has(columns, "WCKeyID"));
}
