#include "cluster/node/machine.h"

#include <string.h>

#include "cluster/node/resources.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/number.h"

static int compare_weights(const void *left, const void *right)
{
    const struct node_conf *one = ((const struct node *)left)->conf, *other = ((const struct node *)right)->conf;
    if (one->weight != other->weight)
        return one->weight < other->weight ? -1 : 1;
    return one->index < other->index ? -1 : 1;
}

static void add_nodes(struct machine *machine)
{
    size_t count = machine->node_count = machine->conf->nodes->len;
    machine->nodes = ARENA_NEW(machine->pool, struct node, count);
    machine->listed = ARENA_NEW(machine->pool, struct node *, count);
    machine->usage = ARENA_NEW(machine->pool, struct usage, count);
    machine->usable = bitmap_new(count);
    machine->usable_changes = 1;
    machine->spare = bitmap_new(count);
    machine->unchecked = bitmap_new(count);
    machine->unfilled = bitmap_new(count);
    bitmap_set_all(machine->unfilled);

    for (size_t i = 0; i < count; i++)
        machine->nodes[i].conf = machine->conf->nodes->pdata[i];
    qsort(machine->nodes, count, sizeof *machine->nodes, compare_weights);
    for (size_t i = 0; i < count; i++) {
        struct node *node = &machine->nodes[i];
        node->index = i;
        node_record__init(&node->record);
        node->record.name = node->conf->name;
        node->jobs = g_ptr_array_new();
        node->node_steps = g_ptr_array_new();
        machine->listed[node->conf->index] = node;
        machine->total_cpus += node->conf->cpus;
    }
}

static bool check_gres(const struct conf *conf, GError **err)
{
    EACH_ITEM (const struct node_conf, node, conf->nodes)
        if (node->gres.count > MAX_NODE_GRES)
            return error_set(err, ERR__TOO_LARGE, "node \"%s\" has %zu kinds of GRES; at most %d are allowed",
                             node->name, node->gres.count, MAX_NODE_GRES);
    return true;
}

static void clear_partition(void *partition)
{
    bitmap_free(((struct partition *)partition)->nodes);
}

bool machine_set_partitions(struct machine *machine, const GPtrArray *confs, GError **err)
{
    g_ptr_array_set_size(machine->partitions, 0);
    EACH_ITEM (const struct partition_conf, conf, confs) {
        struct partition *partition = ARENA_NEW(machine->pool, struct partition, 1);
        partition->conf = conf;
        partition->index = machine->partitions->len;
        partition->nodes = machine_parse_nodes(machine, conf->nodes, err);
        if (!partition->nodes)
            return error_prefix(err, "partition \"%s\"", conf->name);
        g_ptr_array_add(machine->partitions, partition);
    }
    return true;
}

bool licenses_parse(const char *text, struct tres_list *list, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(text);
    EACH_ITEM (char, name, items) {
        uint32_t count = 1;
        char *separator = strpbrk(name, ":*");
        if (separator && !number_parse_u32(separator + 1, 1, INT32_MAX, &count, NULL))
            return error_set(err, ERR__INVALID_LICENSE, "\"%s\" is not a licence with a count", name);
        if (separator)
            *separator = '\0';
        tres_add(pool, list, name, count);
    }
    return true;
}

static bool add_licenses(struct machine *machine, GError **err)
{
    struct tres_list counts = {0};
    if (!licenses_parse(machine->conf->licenses, &counts, machine->pool, err))
        return error_prefix(err, "Licenses");
    for (size_t i = 0; i < counts.count; i++) {
        struct license *license = ARENA_NEW(machine->pool, struct license, 1);
        *license = (struct license){.name = counts.items[i]->name, .total = counts.items[i]->count};
        g_ptr_array_add(machine->licenses, license);
        tres_add(machine->pool, &machine->resources, arena_printf(machine->pool, "license/%s", license->name),
                 license->total);
    }
    return true;
}

struct machine *machine_new(const struct conf *conf, GError **err)
{
    struct machine *machine = g_new0(struct machine, 1);
    machine->conf = conf;
    machine->pool = arena_new();
    machine->weights = g_hash_table_new(g_str_hash, g_str_equal);
    machine->nodeds = g_hash_table_new_full(g_str_hash, NULL, NULL, g_free);
    machine->partitions = g_ptr_array_new_with_free_func(clear_partition);
    partition_edits__init(&machine->edits);
    machine->licenses = g_ptr_array_new();
    add_nodes(machine);
    machine->resources = resources_of_nodes(machine, machine->unfilled, machine->pool);
    if (check_gres(conf, err) && machine_set_partitions(machine, conf->partitions, err) && add_licenses(machine, err))
        return machine;
    machine_free(machine);
    return NULL;
}

void machine_free(struct machine *machine)
{
    for (struct node *node = machine->nodes; node < machine->nodes + machine->node_count; node++) {
        for (size_t i = 0; i < MAX_NODE_GRES; i++)
            bitmap_free(node->busy_devices[i]);
        g_ptr_array_unref(node->jobs);
        g_ptr_array_unref(node->node_steps);
        g_free(node->reason);
        g_free(node->conf_fault);
    }
    g_ptr_array_unref(machine->partitions);
    g_ptr_array_unref(machine->licenses);
    g_hash_table_unref(machine->nodeds);
    g_slist_free(machine->doubted);
    g_hash_table_unref(machine->weights);
    bitmap_free(machine->usable);
    bitmap_free(machine->spare);
    bitmap_free(machine->unchecked);
    bitmap_free(machine->unfilled);
    arena_free(machine->pool);
    g_free(machine);
}

const char *node_reason(const struct node *node, arena *pool)
{
    const NodeRecord *record = &node->record;
    if (record->reason && record->conf_fault)
        return arena_printf(pool, "%s; %s", record->reason, record->conf_fault);
    return record->reason ? record->reason : record->conf_fault;
}

struct node *machine_node(const struct machine *machine, const char *name)
{
    const struct node_conf *conf = conf_find_node(machine->conf, name);
    return conf ? machine->listed[conf->index] : NULL;
}

struct partition *machine_partition(const struct machine *machine, const char *name)
{
    EACH_ITEM (struct partition, partition, machine->partitions)
        if (g_str_equal(partition->conf->name, name))
            return partition;
    return NULL;
}

struct partition *machine_default_partition(const struct machine *machine)
{
    EACH_ITEM (struct partition, partition, machine->partitions)
        if (partition->conf->is_default)
            return partition;
    return NULL;
}

bool partition_admits_groups(const struct partition *partition, const Caller *caller)
{
    const char *allowed = partition->conf->allow_groups;
    for (size_t i = 0; i < caller->n_groups; i++)
        if (list_contains(allowed, caller->groups[i]))
            return true;
    return !allowed || (caller->group && list_contains(allowed, caller->group));
}

bool partition_hides_from(const struct partition *partition, const Caller *caller)
{
    return !caller->is_site_admin && (partition->conf->hidden || !partition_admits_groups(partition, caller));
}

struct license *machine_license(const struct machine *machine, const char *name)
{
    EACH_ITEM (struct license, license, machine->licenses)
        if (g_str_equal(license->name, name))
            return license;
    return NULL;
}

bitmap *machine_parse_nodes(const struct machine *machine, const char *hostlist, GError **err)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(bitmap) listed = conf_select_nodes(machine->conf, hostlist, &cause);
    if (!listed) {
        error_set(err, ERR__INVALID_NODE, "%s", cause->message);
        return NULL;
    }
    bitmap *nodes = bitmap_new(machine->node_count);
    EACH_BIT (position, listed)
        bitmap_set(nodes, machine->listed[position]->index);
    return nodes;
}

const char *machine_fold_nodes(const struct machine *machine, const bitmap *nodes, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH_BIT (index, nodes)
        g_ptr_array_add(names, (void *)machine->nodes[index].conf->name);
    return arena_adopt(pool, hostlist_fold_sorted(names));
}
