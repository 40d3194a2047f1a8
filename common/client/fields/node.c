#include "common/client/fields/node.h"

#include <math.h>

#include "common/client/fields/node_state.h"
#include "common/client/table/json.h"
#include "common/text/list.h"
#include "common/text/timestamp.h"

static struct cell get_state(const void *row, const struct field_scope *scope)
{
    const unsigned state = node_state_of(row);

    if (!scope->json)
        return cell_text(node_state_in_full(state, scope->pool));
    return cell_text(node_state_name(state & NODE_STATE_BASE, scope->pool));
}

static struct cell get_state_flags(const void *row, const struct field_scope *scope)
{
    char *flags = arena_strdup(scope->pool, node_state_in_full(node_state_of(row) & ~NODE_STATE_BASE, scope->pool));

    return cell_json_list(g_strdelimit(flags, "+", ','), scope->pool);
}

/* In JSON it is in hundredths. */
static struct cell get_load(const void *row, const struct field_scope *scope)
{
    const struct cell load = field_stored(row, "load", STORED_PLAIN);

    return scope->json && load.kind != CELL_NONE ? cell_number(llround(load.decimal * 100)) : load;
}

static struct cell get_idle_cpus(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const NodeView *node = row;

    return cell_number(node->cpus - MIN(node->cpus_used, node->cpus));
}

static struct cell get_partitions(const void *row, const struct field_scope *scope)
{
    const NodeView *node = row;
    const GPtrArray names = {(void **)node->partitions, (guint)node->n_partitions};

    const char *list = arena_adopt(scope->pool, list_join(&names));

    return scope->json ? cell_json_list(list, scope->pool) : cell_text(list);
}

static struct cell resources_cell(struct tres_list all, arena *pool)
{
    struct tres_list shown = {0};

    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->count && !g_str_equal(all.items[i]->name, "node"))
            tres_set(pool, &shown, all.items[i]->name, all.items[i]->count);
    }
    return cell_text(arena_adopt(pool, tres_format(shown, TRES_QUEUE_ORDER)));
}

static struct cell get_configured(const void *row, const struct field_scope *scope)
{
    return resources_cell(TRES_LIST((const NodeView *)row, configured), scope->pool);
}

static struct cell get_allocated(const void *row, const struct field_scope *scope)
{
    return resources_cell(TRES_LIST((const NodeView *)row, allocated), scope->pool);
}

static struct cell get_reason(const void *row, const struct field_scope *scope)
{
    const NodeView *node = row;

    if (!node->reason || !node->reason_user || scope->json)
        return cell_text(node->reason);

    g_autofree char *when = timestamp_format(node->reason_time, scope->now);

    return cell_text(arena_printf(scope->pool, "%s [%s@%s]", node->reason, node->reason_user, when));
}

const struct field node_fields[] = {
    {"NodeName", STORED("name"), JSON("name")},
    {"CoresPerSocket", STORED("cores_per_socket"), JSON("cores")},
    {"CPUAlloc", NEW_LINE, STORED("cpus_used"), .unset = "0", JSON_OR("alloc_cpus", "0")},
    {"CPUEfctv", STORED("cpus"), JSON("effective_cpus")},
    {"CPUTot", STORED("cpus"), JSON("cpus")},
    {"CPULoad", .get = get_load, .unset = "N/A", JSON("cpu_load")},
    {"AvailableFeatures", NEW_LINE, STORED("features"), .unset = "(null)", JSON_TEXT("features")},
    {"ActiveFeatures", NEW_LINE, STORED("features"), .unset = "(null)", JSON_TEXT("active_features")},
    {"Gres", NEW_LINE, STORED("gres"), .unset = "(null)", JSON_TEXT("gres")},
    {"GresUsed", NEW_LINE, STORED("gres_used"), JSON_TEXT("gres_used")},
    {"NodeAddr", NEW_LINE, STORED("address"), JSON_TEXT("address")},
    {"NodeHostName", STORED("hostname"), JSON_TEXT("hostname")},
    {"Version", STORED("version"), JSON_TEXT("slurmd_version")},
    {"RealMemory", NEW_LINE, STORED("memory")},
    {"AllocMem", STORED("memory_used"), .unset = "0", JSON_OR("alloc_memory", "0")},
    {"FreeMem", STORED("free_memory"), .unset = "N/A", JSON("free_memory")},
    {"Sockets", STORED("sockets")},
    {"Boards", .unset = "1", JSON_OR("boards", "1")},
    {"MemSpecLimit", NEW_LINE, STORED("system_memory")},
    {"State", NEW_LINE, .get = get_state},
    {"ThreadsPerCore", STORED("threads_per_core"), JSON("threads")},
    {"TmpDisk", STORED("tmp_disk"), .unset = "0", JSON_OR("temporary_disk", "0")},
    {"Weight", STORED("weight")},
    {"Owner", .unset = "N/A"},
    {"MCS_label", .unset = "N/A"},
    {"Partitions", NEW_LINE, .get = get_partitions},
    {"BootTime", NEW_LINE, STORED_AS(TIME, "boot_time"), .unset = "None", JSON_OR("boot_time", "0")},
    {"SlurmdStartTime", STORED_AS(TIME, "daemon_start_time"), .unset = "None", JSON_OR("slurmd_start_time", "0")},
    {"LastBusyTime", NEW_LINE, STORED_AS(TIME, "last_busy_time"), .unset = "Unknown", JSON_OR("last_busy", "0")},
    {"CfgTRES", NEW_LINE, .get = get_configured, JSON_TEXT("tres")},
    {"AllocTRES", NEW_LINE, .get = get_allocated, .unset = "", JSON_TEXT("tres_used")},
    {"Reason", NEW_LINE, .get = get_reason, JSON_TEXT("reason")},

    {"IdleCPUs", .get = get_idle_cpus, JSON_ONLY},
    {"StateFlags", .get = get_state_flags, JSON_ONLY},
    {"ReasonChangedAt", STORED_AS(TIME, "reason_time"), JSON_ONLY, JSON_OR("reason_changed_at", "0")},
    {"ReasonSetByUser", STORED("reason_user"), JSON_ONLY},
    {0},
};
