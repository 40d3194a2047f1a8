#include "cluster/select/shape.h"

#include "cluster/base/part.h"
#include "cluster/select/features.h"
#include "cluster/select/gres.h"
#include "cluster/select/place.h"
#include "common/job/traits.h"
#include "common/text/list.h"

/* Bounds on each count and amount, which keep their products within 64 bits. */
#define MAX_COUNT (1U << 26)
#define MAX_MEGABYTES (UINT64_C(1) << 36)

struct shapes {
    GHashTable *by_key;
    size_t last_number;
};

static void shape_free(void *item)
{
    struct shape *shape = item;
    for (size_t i = 0; i < shape->quotas->len; i++)
        bitmap_free(g_array_index(shape->quotas, struct quota, i).nodes);
    g_array_unref(shape->quotas);
    g_array_unref(shape->gres);
    g_ptr_array_unref(shape->partitions);
    g_ptr_array_unref(shape->choices);
    bitmap_free(shape->suitable);
    bitmap_free(shape->required);
    g_bytes_unref(shape->key);
    arena_free(shape->pool);
}

static bool check_bounds(const JobSpec *spec, GError **err)
{
    const uint32_t counts[] = {spec->min_nodes,     spec->tasks,        spec->tasks_per_node, spec->min_cpus_per_node,
                               spec->cpus_per_task, spec->cpus_per_gpu, spec->tasks_per_gpu};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i] > MAX_COUNT)
            return error_set(err, ERR__NODE_CONFIGURATION, "a count of %u exceeds the %u allowed", counts[i],
                             MAX_COUNT);
    if (MAX(spec->mem_per_node, MAX(spec->mem_per_cpu, spec->mem_per_gpu)) > MAX_MEGABYTES)
        return error_set(err, ERR__NODE_CONFIGURATION, "no node has that much memory");
    return true;
}

static bool apply_nodes(const struct machine *machine, struct shape *shape, GError **err)
{
    const JobSpec *spec = shape->spec;
    g_autoptr(bitmap) excluded = machine_parse_nodes(machine, spec->excluded_nodes, err);
    if (!excluded || !features_apply(machine, spec->features, shape, err))
        return false;
    if (spec->required_nodes && !(shape->required = machine_parse_nodes(machine, spec->required_nodes, err)))
        return false;

    for (size_t i = 0; i < machine->node_count; i++) {
        const struct node_conf *node = machine->nodes[i].conf;
        if (node->tmp_disk < spec->tmp_disk || node->threads_per_core < spec->threads_per_core ||
            node->sockets < spec->min_sockets || node->cores_per_socket < spec->min_cores_per_socket)
            bitmap_set(excluded, i);
    }
    shape->suitable = bitmap_new(machine->node_count);
    EACH_ITEM (bitmap, choice, shape->choices) {
        bitmap_andnot(choice, excluded);
        bitmap_or(shape->suitable, choice);
    }
    return true;
}

static bool apply_licenses(const struct machine *machine, struct shape *shape, GError **err)
{
    struct tres_list wanted = {0};
    if (!licenses_parse(shape->spec->licenses, &wanted, shape->pool, err))
        return false;
    for (size_t i = 0; i < wanted.count; i++) {
        const struct license *license = machine_license(machine, wanted.items[i]->name);
        uint64_t total = license ? license->total : 0;
        if (total < wanted.items[i]->count)
            return error_set(err, ERR__INVALID_LICENSE, "this cluster has %" G_GUINT64_FORMAT " licences for \"%s\"",
                             total, wanted.items[i]->name);
    }
    TRES_STORE(shape, licenses, wanted);
    return true;
}

/* Every node needs a task, and some of a GRES that is spread; and the nodes that are named must be among them. */
static bool reconcile_counts(struct shape *shape, GError **err)
{
    uint32_t named = shape->required ? bitmap_count(shape->required) : 0, by_feature = 0;
    for (size_t i = 0; i < shape->quotas->len; i++)
        by_feature = MAX(by_feature, g_array_index(shape->quotas, struct quota, i).count);
    if (shape->tasks) {
        shape->min_nodes = MIN(shape->min_nodes, shape->tasks);
        shape->max_nodes = MIN(shape->max_nodes, shape->tasks);
    }
    if (shape->tasks && shape->tasks_per_node)
        shape->min_nodes = MAX(shape->min_nodes, (shape->tasks - 1) / shape->tasks_per_node + 1);
    shape->min_nodes = MAX(shape->min_nodes, MAX(named, by_feature));
    const struct gres_need *spread = gres_spread_need(shape);
    if (spread)
        shape->max_nodes = MIN(shape->max_nodes, spread->per_job);
    if (shape->min_nodes > shape->max_nodes)
        return error_set(err, ERR__NODE_CONFIGURATION, "the job needs at least %u nodes but can use at most %u",
                         shape->min_nodes, shape->max_nodes);
    return true;
}

static int higher_tier_first(const void *left, const void *right)
{
    const struct partition_conf *one = (*(struct partition *const *)left)->conf;
    const struct partition_conf *other = (*(struct partition *const *)right)->conf;
    return (one->priority_tier < other->priority_tier) - (one->priority_tier > other->priority_tier);
}

static bool explain_misfit(const struct search *search, GError **err)
{
    const struct shape *shape = search->shape;
    g_autoptr(bitmap) nodes = bitmap_copy(shape->suitable);
    bitmap_and(nodes, search->partition->nodes);
    uint32_t cpus = 0;
    uint64_t memory = 0;
    EACH_BIT (index, nodes) {
        cpus = MAX(cpus, search->machine->nodes[index].conf->cpus);
        memory = MAX(memory, fit_most_memory(search, search->machine->nodes[index].conf));
    }
    const char *name = search->partition->conf->name;
    if (bitmap_is_empty(nodes))
        return error_set(err, ERR__NODE_CONFIGURATION, "no node of partition \"%s\" meets the constraints", name);
    return error_set(err, ERR__NODE_CONFIGURATION,
                     "the nodes, CPUs, memory or GRES asked for exceed partition \"%s\", which has %zu suitable nodes "
                     "of up to %u CPUs and %" G_GUINT64_FORMAT "M",
                     name, bitmap_count(nodes), cpus, memory);
}

static bool apply_partitions(const struct machine *machine, struct shape *shape, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(shape->spec->partition);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    EACH_ITEM (const char, name, names) {
        struct partition *partition = machine_partition(machine, name);
        if (!partition)
            return error_set(err, ERR__INVALID_PARTITION, "there is no partition \"%s\"", name);
        if (!g_ptr_array_find(named, partition, NULL))
            g_ptr_array_add(named, partition);
    }
    if (named->len == 0)
        return error_set(err, ERR__INVALID_PARTITION, "the list of partitions is empty");
    g_ptr_array_sort(named, higher_tier_first);

    struct search search = {.machine = machine, .shape = shape, .fewest_nodes = true};
    const Placement *least = NULL;
    EACH_ITEM (struct partition, partition, named) {
        search.partition = partition;
        const Placement *placement = place_shape(&search, shape->pool);
        if (placement)
            g_ptr_array_add(shape->partitions, partition);
        least = least ? least : placement;
    }
    shape->least = least;
    return least || explain_misfit(&search, err);
}

static struct shape *shape_new(GBytes *key)
{
    arena *pool = arena_new();
    const JobSpec *spec = pb_unpack(pool, &job_spec__descriptor, pb_bytes(key), NULL);
    struct shape *shape = ARENA_NEW(pool, struct shape, 1);
    *shape = (struct shape){
        .spec = spec,
        .partitions = g_ptr_array_new(),
        .choices = g_ptr_array_new_with_free_func((GDestroyNotify)bitmap_free),
        .quotas = g_array_new(false, false, sizeof(struct quota)),
        .gres = g_array_new(false, false, sizeof(struct gres_need)),
        .min_nodes = MAX(spec->min_nodes, 1),
        .max_nodes = spec->max_nodes ? spec->max_nodes : UINT32_MAX,
        .tasks = spec->tasks,
        .tasks_per_node = spec->tasks_per_node,
        .cpus_per_task = MAX(spec->cpus_per_task, 1),
        .pool = pool,
        .key = g_bytes_ref(key),
    };
    return shape;
}

const struct shape *shape_acquire(struct core *core, const JobSpec *spec, GError **err)
{
    g_autoptr(GBytes) key = spec_pack_fields(spec, SPEC_SHAPE);
    struct shape *shape = g_hash_table_lookup(core->shapes->by_key, key);
    if (!shape) {
        shape = shape_new(key);
        if (!check_bounds(spec, err) || !apply_nodes(core->machine, shape, err) ||
            !gres_apply(core->conf, shape, err) || !apply_licenses(core->machine, shape, err) ||
            !reconcile_counts(shape, err) || !apply_partitions(core->machine, shape, err)) {
            shape_free(shape);
            return NULL;
        }
        shape->number = ++core->shapes->last_number;
        g_hash_table_insert(core->shapes->by_key, shape->key, shape);
    }
    shape->users++;
    return shape;
}

void shape_release(struct core *core, const struct shape *shape)
{
    if (shape && --((struct shape *)shape)->users == 0)
        g_hash_table_remove(core->shapes->by_key, shape->key);
}

static void init(struct core *core)
{
    struct shapes *shapes = core->shapes = g_new0(struct shapes, 1);
    shapes->by_key = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, shape_free);
}

static void free_state(struct core *core)
{
    struct shapes *shapes = core->shapes;
    g_hash_table_unref(shapes->by_key);
    g_free(shapes);
}

const struct part shape_part = {
    .init = init,
    .free = free_state,
};
