#include "noded/machine/topology.h"

#include <hwloc.h>

typedef struct hwloc_bitmap_s cpu_mask;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cpu_mask, hwloc_bitmap_free)

topology *topology_load(GError **err)
{
    topology *host = NULL;
    if (hwloc_topology_init(&host) == 0 && hwloc_topology_load(host) == 0)
        return host;
    error_set_errno(err, "could not learn this host's CPUs from hwloc");
    g_clear_pointer(&host, topology_free);
    return NULL;
}

void topology_free(topology *host)
{
    hwloc_topology_destroy(host);
}

struct topology_counts topology_count(topology *host)
{
    return (struct topology_counts){
        .sockets = MAX(hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_PACKAGE), 1),
        .cores = hwloc_get_nbobjs_by_depth(host, hwloc_get_type_or_below_depth(host, HWLOC_OBJ_CORE)),
        .threads = hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_PU),
    };
}

/* A node that is configured with no more CPUs than the host has cores hands out whole cores. */
static void add_cpu(cpu_mask *mask, topology *host, const struct node_conf *node, uint32_t id)
{
    bool whole_cores = node->threads_per_core <= 1 && node->cpus <= topology_count(host).cores;
    int depth = hwloc_get_type_or_below_depth(host, whole_cores ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU);
    hwloc_bitmap_or(mask, mask,
                    hwloc_get_obj_by_depth(host, depth, id % hwloc_get_nbobjs_by_depth(host, depth))->cpuset);
}

/* count of the share's CPUs from first on, wrapping around if there are more tasks than CPUs. */
static cpu_mask *slice(topology *host, const struct node_conf *node, const NodeShare *share, size_t first, size_t count)
{
    cpu_mask *mask = hwloc_bitmap_alloc();
    for (size_t i = 0; i < MIN(count, share->n_cpu_ids); i++)
        add_cpu(mask, host, node, share->cpu_ids[(first + i) % share->n_cpu_ids]);
    return mask;
}

char *topology_cpu_list(topology *host, const struct node_conf *node, const NodeShare *share)
{
    g_autoptr(cpu_mask) mask = slice(host, node, share, 0, share->n_cpu_ids);
    char *list = NULL;
    if (share->n_cpu_ids > 0)
        hwloc_bitmap_list_asprintf(&list, mask);
    return list;
}

static cpu_mask *widen(topology *host, cpu_mask *mask, hwloc_obj_type_t type)
{
    for (hwloc_obj_t whole = NULL; (whole = hwloc_get_next_obj_by_type(host, type, whole));)
        if (hwloc_bitmap_intersects(mask, whole->cpuset))
            hwloc_bitmap_or(mask, mask, whole->cpuset);
    return mask;
}

static cpu_mask *listed_mask(const struct affinity *task)
{
    const GPtrArray *masks = task->bind->masks;
    g_autofree char *text = g_strconcat("0x", masks->pdata[task->local_id % masks->len], NULL);
    cpu_mask *mask = hwloc_bitmap_alloc();
    hwloc_bitmap_taskset_sscanf(mask, text);
    return mask;
}

/* How many of the node's CPUs go with each that a task may use. */
static size_t stride_of(const struct affinity *task)
{
    return task->threads_per_core ? MAX(task->node->threads_per_core / task->threads_per_core, 1) : 1;
}

static uint32_t cpus_in_core(const struct node_conf *node)
{
    return MAX(node->cpus / (node->sockets * node->cores_per_socket), 1);
}

/* How many of the node's CPUs go with the task. */
static size_t width_of(const struct affinity *task)
{
    size_t least = task->tasks_per_core ? cpus_in_core(task->node) / task->tasks_per_core : 1;
    return MAX(task->cpus_per_task * stride_of(task), least);
}

static uint64_t run_length(const struct affinity *task, enum cpu_order order, uint32_t most_tasks)
{
    if (order == CPU_ORDER_BLOCK)
        return most_tasks ? most_tasks * width_of(task) : UINT32_MAX;
    return order == CPU_ORDER_CYCLIC ? width_of(task) : stride_of(task);
}

static cpu_mask *own_mask(topology *host, const struct affinity *task)
{
    const struct distribution *order = &task->distribution;
    NodeShare dealt = *task->share;
    g_autofree uint32_t *ids = dealt.cpu_ids = g_memdup2(dealt.cpu_ids, dealt.n_cpu_ids * sizeof *ids);
    distribution_deal_cpus(ids, dealt.n_cpu_ids, cpus_in_core(task->node), run_length(task, order->over_cores, 0));
    distribution_deal_cpus(ids, dealt.n_cpu_ids, task->node->cpus / task->node->sockets,
                           run_length(task, order->over_sockets, task->tasks_per_socket));
    return slice(host, task->node, &dealt, task->local_id * width_of(task), width_of(task));
}

/* Unasked, tasks are bound if they use up the step's CPUs, or if their place matters to the user. */
static bool binds_by_default(const struct affinity *task)
{
    return width_of(task) * task->local_tasks == task->share->n_cpu_ids || task->tasks_per_core ||
           task->tasks_per_socket || task->distribution.over_sockets || task->distribution.over_cores;
}

static cpu_mask *wanted_mask(topology *host, const struct affinity *task)
{
    g_autoptr(cpu_mask) own = own_mask(host, task);
    switch (task->bind->kind) {
    case CPU_BIND_AUTOMATIC:
        return binds_by_default(task) ? g_steal_pointer(&own) : hwloc_bitmap_alloc_full();
    case CPU_BIND_RANK:
        return slice(host, task->node, task->share, task->local_id, 1);
    case CPU_BIND_THREADS:
        return g_steal_pointer(&own);
    case CPU_BIND_CORES:
        return widen(host, g_steal_pointer(&own), HWLOC_OBJ_CORE);
    case CPU_BIND_SOCKETS:
        return widen(host, g_steal_pointer(&own), HWLOC_OBJ_PACKAGE);
    case CPU_BIND_DOMAINS:
        return widen(host, g_steal_pointer(&own), HWLOC_OBJ_NUMANODE);
    case CPU_BIND_LISTED:
        return listed_mask(task);
    default:
        return hwloc_bitmap_alloc_full();
    }
}

static void limit_threads(topology *host, cpu_mask *mask, uint32_t threads_per_core)
{
    for (hwloc_obj_t thread = NULL; (thread = hwloc_get_next_obj_by_type(host, HWLOC_OBJ_PU, thread));)
        if (threads_per_core > 0 && thread->parent->type == HWLOC_OBJ_CORE && thread->sibling_rank >= threads_per_core)
            hwloc_bitmap_clr(mask, thread->os_index);
}

char *topology_bind(topology *host, const struct affinity *task, GError **err)
{
    g_autoptr(cpu_mask) allowed = slice(host, task->node, task->share, 0, task->share->n_cpu_ids);
    g_autoptr(cpu_mask) mask = wanted_mask(host, task);
    g_autofree char *text = NULL;
    hwloc_bitmap_and(mask, mask, allowed);
    limit_threads(host, mask, task->threads_per_core);
    bool empty = hwloc_bitmap_iszero(mask);
    hwloc_bitmap_taskset_asprintf(&text, empty ? allowed : mask);
    if (empty)
        error_set(err, ERR__BAD_INPUT, "--cpu-bind names none of the step's CPUs, which are %s", text);
    else if (hwloc_set_cpubind(host, mask, HWLOC_CPUBIND_THREAD) < 0)
        error_set_errno(err, "cannot bind to CPUs %s", text);
    else
        return g_steal_pointer(&text);
    return NULL;
}
