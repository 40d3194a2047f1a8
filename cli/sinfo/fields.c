/* The columns of a group of nodes: those of its partition, those that its nodes share, and those that sum them up. */
#include "cli/sinfo/fields.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>

#include "cli/sinfo/group.h"
#include "common/client/fields/node_state.h"
#include "common/client/listing/listing.h"
#include "common/client/table/json.h"
#include "common/text/hostlist.h"

static const PartitionView *partition_of(const void *row)
{
    return ((const struct node_group *)row)->partition;
}

static struct cell lower_case(const char *text, arena *pool)
{
    return cell_text(text ? arena_adopt(pool, g_ascii_strdown(text, -1)) : NULL);
}

static struct cell get_cluster(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const struct node_group *)row)->cluster);
}

/* The default partition keeps its star when its name is cut. */
static struct cell get_starred_partition(const void *row, const struct field_scope *scope)
{
    const PartitionView *partition = partition_of(row);
    const int room = scope->width ? abs(scope->width) - 1 : INT_MAX;

    return cell_text(partition->is_default && !scope->json ? arena_printf(scope->pool, "%.*s*", room, partition->name)
                                                           : partition->name);
}

static struct cell rank_partition(const void *row, const struct field_scope *scope)
{
    const struct node_group *group = row;
    const struct sinfo_context *context = scope->context;

    return context->partitions_as_configured ? cell_number(group->partition_position)
                                             : cell_text(group->partition->name);
}

static struct cell get_partition_value(const void *row, const struct field_scope *scope)
{
    const struct cell cell = field_stored(partition_of(row), scope->field->source, scope->field->unit);

    if (cell.kind == CELL_DURATION && cell.number == 0)
        return cell_none();
    return cell.number == CELL_NO_LIMIT ? cell_worded(cell, "infinite") : cell;
}

/* Keywords are in lower case here; names stay as they are. */
static struct cell get_partition_word(const void *row, const struct field_scope *scope)
{
    const char *value = listing_partition_setting(partition_of(row), scope->field->source);
    const bool is_word = value && g_strv_contains((const char *[]){"ALL", "Yes", "No", NULL}, value);

    return is_word ? lower_case(value, scope->pool) : cell_text(value);
}

static struct cell get_partition_setting(const void *row, const struct field_scope *scope)
{
    const char *value = listing_partition_setting(partition_of(row), scope->field->source);
    int64_t number;

    return value && number_parse_i64(value, 0, INT64_MAX, &number, NULL) ? cell_number(number) : cell_text(value);
}

static struct cell get_availability(const void *row, const struct field_scope *scope)
{
    const char *state = partition_of(row)->state;

    return g_strcmp0(state, "INACTIVE") == 0 ? cell_text("inact") : lower_case(state, scope->pool);
}

static struct cell get_job_size(const void *row, const struct field_scope *scope)
{
    const PartitionView *partition = partition_of(row);
    const uint32_t least = MAX(partition->min_nodes, 1);
    const uint32_t most = PB_GET(partition, max_nodes, UNLIMITED);

    if (most == UNLIMITED)
        return cell_text(arena_printf(scope->pool, "%u-infinite", least));
    return cell_text(least == most ? arena_printf(scope->pool, "%u", most)
                                   : arena_printf(scope->pool, "%u-%u", least, most));
}

static struct cell state_cell(const struct node_group *group, const char *(*word)(unsigned, arena *), arena *pool)
{
    if (!group->count)
        return cell_none();

    const unsigned state = node_state_of(&group->first);

    return cell_worded(cell_number(state), lower_case(word(state, pool), pool).text);
}

static struct cell get_state_code(const void *row, const struct field_scope *scope)
{
    return state_cell(row, node_state_code, scope->pool);
}

static struct cell get_state_name(const void *row, const struct field_scope *scope)
{
    return state_cell(row, node_state_name, scope->pool);
}

static struct cell get_state_in_full(const void *row, const struct field_scope *scope)
{
    return state_cell(row, node_state_in_full, scope->pool);
}

static struct cell get_user_with_uid(const void *row, const struct field_scope *scope)
{
    const char *user = ((const NodeView *)row)->reason_user;
    const struct passwd *entry = user ? getpwnam(user) : NULL;

    return cell_text(entry ? arena_printf(scope->pool, "%s(%u)", user, entry->pw_uid) : user);
}

struct range {
    struct cell least, most;
    bool varies;
};

static struct range range_of(const struct node_group *group, const char *path)
{
    struct field_reader reader = {&(struct field){.source = path}};
    struct range range = {0};

    for (size_t i = 0; i < group->count; i++) {
        const struct cell cell = field_read(&reader, group->nodes[i], (struct field_scope){0});

        if (cell.kind != CELL_NONE && (range.least.kind == CELL_NONE || cell_compare(&cell, &range.least) < 0))
            range.least = cell;
        if (cell_compare(&cell, &range.most) > 0)
            range.most = cell;
    }
    range.varies = cell_compare(&range.least, &range.most) != 0;
    return range;
}

static const char *least_text(const struct node_group *group, const char *path, arena *pool)
{
    const struct range range = range_of(group, path);

    return arena_printf(pool, "%" PRId64 "%s", range.least.number, range.varies ? "+" : "");
}

/* "4000+" */
static struct cell get_least(const void *row, const struct field_scope *scope)
{
    const char *path = scope->field->source;

    return cell_worded(range_of(row, path).least, least_text(row, path, scope->pool));
}

static struct cell get_geometry(const void *row, const struct field_scope *scope)
{
    arena *pool = scope->pool;

    return cell_text(arena_printf(pool, "%s:%s:%s", least_text(row, "sockets", pool),
                                  least_text(row, "cores_per_socket", pool),
                                  least_text(row, "threads_per_core", pool)));
}

/* "0.06-0.12" */
static struct cell get_range(const void *row, const struct field_scope *scope)
{
    const struct range range = range_of(row, scope->field->source);

    if (!range.varies)
        return range.least;

    GString *text = g_string_new(NULL);

    cell_append(text, &range.least, DURATION_SHORT, scope->now);
    g_string_append_c(text, '-');
    cell_append(text, &range.most, DURATION_SHORT, scope->now);
    return cell_worded(range.least, arena_adopt(scope->pool, g_string_free(text, false)));
}

static struct cell get_node_list(const void *row, const struct field_scope *scope)
{
    const struct node_group *group = row;
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new((guint)group->count);

    for (size_t i = 0; i < group->count; i++)
        g_ptr_array_add(names, (void *)group->nodes[i]->name);
    return cell_text(arena_adopt(scope->pool, hostlist_fold_sorted(names)));
}

static struct cell rank_node_list(const void *row, const struct field_scope *scope)
{
    return cell_natural(((const NodeView *)row)->name, scope->pool);
}

static struct cell get_node_count(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number((int64_t)((const struct node_group *)row)->count);
}

struct tally {
    unsigned allocated, idle, other;
};

static struct tally tally(const struct node_group *group, bool of_cpus)
{
    struct tally sum = {0};

    for (size_t i = 0; i < group->count; i++) {
        const NodeView *node = group->nodes[i];
        const unsigned state = node_state_of(node);
        const unsigned total = of_cpus ? node->cpus : 1;
        const unsigned used = of_cpus ? MIN(node->cpus_used, total) : (state & NODE_STATE_BUSY) != 0;

        sum.allocated += used;
        *(state & NODE_STATE_UNAVAILABLE ? &sum.other : &sum.idle) += total - used;
    }
    return sum;
}

static struct cell tally_cell(struct tally sum, const struct field_scope *scope)
{
    arena *pool = scope->pool;

    if (scope->json)
        return cell_json(json_pack("{sI sI sI sI}", "allocated", (json_int_t)sum.allocated, "idle",
                                   (json_int_t)sum.idle, "other", (json_int_t)sum.other, "total",
                                   (json_int_t)sum.allocated + sum.idle + sum.other),
                         pool);
    return cell_worded(cell_number(sum.allocated), arena_printf(pool, "%u/%u/%u/%u", sum.allocated, sum.idle, sum.other,
                                                                sum.allocated + sum.idle + sum.other));
}

static struct cell get_cpu_tally(const void *row, const struct field_scope *scope)
{
    return tally_cell(tally(row, true), scope);
}

static struct cell get_node_tally(const void *row, const struct field_scope *scope)
{
    return tally_cell(tally(row, false), scope);
}

static struct cell get_short_node_tally(const void *row, const struct field_scope *scope)
{
    const struct tally sum = tally(row, false);

    if (scope->json)
        return tally_cell(sum, scope);
    return cell_worded(cell_number(sum.allocated), arena_printf(scope->pool, "%u/%u", sum.allocated, sum.idle));
}

bool sinfo_field_splits_rows(const struct field *field, bool exact)
{
    const field_getter get = field->get;

    if (get == get_least || get == get_range || get == get_geometry)
        return exact;
    return get != get_node_list && get != get_node_count && get != get_cpu_tally && get != get_node_tally &&
           get != get_short_node_tally;
}

#define LEAST(path) .get = get_least, .source = (path)
#define RANGE(path) .get = get_range, .source = (path), .unset = "N/A"
#define OF_PARTITION(path) .get = get_partition_value, .source = (path)
#define SETTING(key) .get = get_partition_setting, .source = (key)
#define SETTING_WORD(key) .get = get_partition_word, .source = (key)

/* Fields with a letter come first, in the order that %all prints them. */
const struct field sinfo_fields[] = {
    {"Available", "AVAIL", 'a', .get = get_availability},
    {"features_act", "ACTIVE_FEATURES", 'b', STORED("features"), .unset = "(null)"},
    {"CPUs", "CPUS", 'c', LEAST("cpus")},
    {"Disk", "TMP_DISK", 'd', LEAST("tmp_disk")},
    {"FreeMem", "FREE_MEM", 'e', RANGE("free_memory")},
    {"Features", "AVAIL_FEATURES", 'f', STORED("features"), .unset = "(null)"},
    {"Groups", "GROUPS", 'g', SETTING_WORD("AllowGroups"), .unset = "all"},
    {"OverSubscribe", "OVERSUBSCRIBE", 'h', SETTING("OverSubscribe"), .aliases = "share"},
    {"Time", "TIMELIMIT", 'l', OF_PARTITION("max_time"), .unit = STORED_MINUTES, JSON("time_limit")},
    {"Memory", "MEMORY", 'm', LEAST("memory")},
    {"NodeHost", "HOSTNAMES", 'n', STORED("hostname")},
    {"NodeAddr", "NODE_ADDR", 'o', STORED("address")},
    {"PriorityTier", "PRIO_TIER", 'p', OF_PARTITION("priority_tier"), .aliases = "priority"},
    {"Root", "ROOT", 'r', SETTING_WORD("RootOnly")},
    {"Size", "JOB_SIZE", 's', .get = get_job_size},
    {"StateCompact", "STATE", 't', .get = get_state_code, .unset = "n/a"},
    {"User", "USER", 'u', STORED("reason_user"), .unset = "Unknown"},
    {"Version", "VERSION", 'v', STORED("version"), .unset = "N/A"},
    {"Weight", "WEIGHT", 'w', LEAST("weight")},
    {"SocketCoreThread", "S:C:T", 'z', .get = get_geometry},
    {"NodeAI", "NODES(A/I)", 'A', .get = get_short_node_tally, JSON("node_states")},
    {"MaxCPUsPerNode", "MAX_CPUS_PER_NODE", 'B', SETTING("MaxCPUsPerNode")},
    {"CPUsState", "CPUS(A/I/O/T)", 'C', .get = get_cpu_tally, JSON("cpu_states")},
    {"Nodes", "NODES", 'D', .get = get_node_count},
    {"Reason", "REASON", 'E', STORED("reason"), .unset = "none"},
    {"NodeAIOT", "NODES(A/I/O/T)", 'F', .get = get_node_tally, JSON("node_states")},
    {"Gres", "GRES", 'G', STORED("gres"), .unset = "(null)"},
    {"TimeStamp", "TIMESTAMP", 'H', STORED_AS(TIME, "reason_time"), .unset = "Unknown"},
    {"PriorityJobFactor", "PRIO_JOB_FACTOR", 'I', SETTING("PriorityJobFactor")},
    {"DefaultTime", "DEFAULTTIME", 'L', OF_PARTITION("default_time"), .unit = STORED_MINUTES, .unset = "n/a"},
    {"PreemptMode", "PREEMPT_MODE", 'M', SETTING("PreemptMode")},
    {"NodeList", "NODELIST", 'N', .get = get_node_list, .rank = rank_node_list},
    {"CPUsLoad", "CPU_LOAD", 'O', RANGE("load")},
    {"Partition", "PARTITION", 'P', .get = get_starred_partition, .rank = rank_partition},
    {"PartitionName", "PARTITION", 'R', OF_PARTITION("name"), .rank = rank_partition},
    {"AllocNodes", "ALLOCNODES", 'S', SETTING_WORD("AllocNodes"), .unset = "all"},
    {"StateLong", "STATE", 'T', .get = get_state_name, .unset = "n/a"},
    {"UserLong", "USER", 'U', .get = get_user_with_uid, .unset = "Unknown"},
    {"Cluster", "CLUSTER", 'V', .get = get_cluster},
    {"Sockets", "SOCKETS", 'X', LEAST("sockets")},
    {"Cores", "CORES", 'Y', LEAST("cores_per_socket")},
    {"Threads", "THREADS", 'Z', LEAST("threads_per_core")},

    {"AllocMem", "ALLOCMEM", STORED("memory_used"), .unset = "0"},
    {"GresUsed", "GRES_USED", STORED("gres_used"), .unset = "(null)"},
    {"StateComplete", "STATECOMPLETE", .get = get_state_in_full, .unset = "n/a"},
    {0},
};
