/* Loading slurm.conf. Lines may come in any order, so those that refer to nodes are resolved once all are read. */
#include <unistd.h>

#include "common/conf/conf.h"

#include "common/base/each.h"
#include "common/conf/cgroup.h"
#include "common/conf/files.h"
#include "common/conf/gres.h"
#include "common/conf/plugstack.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"

/* A line that refers to nodes: a partition's, a NodeSet or DownNodes. */
struct reference {
    const char *place; /* FILE:LINE */
    const char *nodes;
    const char *set_name;
    const char *feature;
    struct node_conf down;
};

struct loader {
    struct conf *conf;
    bool globals_only;
    struct node_conf default_node;
    struct partition_conf default_partition;
    GPtrArray *node_sets; /* struct reference, like the next */
    GPtrArray *references;
};

static const struct setting node_set_settings[] = {
    {"NodeSet", &setting_text, offsetof(struct reference, set_name)},
    {"Nodes", &setting_text, offsetof(struct reference, nodes)},
    {"Feature", &setting_text, offsetof(struct reference, feature)},
    {0},
};

static void apply_line(struct loader *loader, const struct setting *table, void *record, const struct conf_line *line)
{
    setting_apply_line(table, record, loader->conf->pool, line, loader->conf->findings);
}

/* A command must go on working while a file is being mended, not least scontrol. So only these can stop it. */
static const char keys_of_commands[] = "ClusterName,SiteName,FeddPort,RelayPort,BusPort,BusRoutePort,MessageTimeout,"
                                       "JobFileAppend,PropagateResourceLimits,PropagateResourceLimitsExcept,"
                                       "KillOnBadExit,WaitTime,SrunPortRange";

static void apply_for_command(struct conf *conf, const struct conf_line *line)
{
    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        if (!setting_find(conf_settings, pair->key))
            continue;
        g_autoptr(findings) ignored = findings_new();
        setting_apply_line(conf_settings, conf, conf->pool, &(struct conf_line){line->file, line->number, pair, 1},
                           list_contains_any_case(keys_of_commands, pair->key) ? conf->findings : ignored);
    }
}

static struct reference *add_reference(struct loader *loader, GPtrArray *references, const struct conf_line *line)
{
    struct reference *reference = ARENA_NEW(loader->conf->pool, struct reference, 1);

    reference->place = arena_printf(loader->conf->pool, "%s:%u", line->file, line->number);
    g_ptr_array_add(references, reference);
    return reference;
}

static bool sets_defaults(const struct conf_line *line)
{
    return g_ascii_strcasecmp(line->pairs[0].value, "DEFAULT") == 0;
}

static bool read_nodes(struct loader *loader, const struct conf_line *line, GError **err)
{
    struct conf *conf = loader->conf;
    struct node_conf nodes = loader->default_node;
    const size_t known = conf->nodes->len;

    apply_line(loader, node_settings, sets_defaults(line) ? &loader->default_node : &nodes, line);
    if (sets_defaults(line))
        return true;
    if (!node_conf_expand(nodes, conf->pool, conf->nodes, err))
        return false;
    for (size_t at = known; at < conf->nodes->len; at++) {
        struct node_conf *node = conf->nodes->pdata[at];

        if (!g_hash_table_insert(conf->nodes_by_name, (void *)node->name, node))
            return error_set(err, ERR__BAD_INPUT, "node \"%s\" is defined twice", node->name);
    }
    return true;
}

static bool read_partition(struct loader *loader, const struct conf_line *line, GError **err)
{
    struct conf *conf = loader->conf;
    struct partition_conf partition = loader->default_partition;

    apply_line(loader, partition_settings, sets_defaults(line) ? &loader->default_partition : &partition, line);
    if (sets_defaults(line))
        return true;
    if (!partition_check(&partition, err))
        return false;
    if (conf_find_partition(conf, partition.name))
        return error_set(err, ERR__BAD_INPUT, "partition \"%s\" is defined twice", partition.name);
    if (conf->partitions->len == CONF_MAX_PARTITIONS)
        return error_set(err, ERR__TOO_LARGE, "a cluster may have at most %d partitions", CONF_MAX_PARTITIONS);
    EACH_ITEM (struct partition_conf, earlier, conf->partitions)
        earlier->is_default = earlier->is_default && !partition.is_default;
    g_ptr_array_add(conf->partitions, arena_copy(conf->pool, &partition, sizeof partition));
    add_reference(loader, loader->references, line)->nodes = partition.nodes;
    return true;
}

static bool read_node_set(struct loader *loader, const struct conf_line *line, GError **err G_GNUC_UNUSED)
{
    apply_line(loader, node_set_settings, add_reference(loader, loader->node_sets, line), line);
    return true;
}

static bool read_frontend(struct loader *loader, const struct conf_line *line, GError **err G_GNUC_UNUSED)
{
    apply_line(loader, frontend_settings, NULL, line);
    return true;
}

static bool read_down_nodes(struct loader *loader, const struct conf_line *line, GError **err G_GNUC_UNUSED)
{
    struct reference *reference = add_reference(loader, loader->references, line);
    const struct conf_line rest = {line->file, line->number, line->pairs + 1, line->count - 1};

    reference->nodes = arena_strdup(loader->conf->pool, line->pairs[0].value);
    reference->down.state = NODE_CONF_DOWN;
    apply_line(loader, node_settings, &reference->down, &rest);
    return true;
}

static bool read_switch(struct loader *loader, const struct conf_line *line, GError **err)
{
    return topology_read_switch(loader->conf, line, err);
}

/* Lines that describe something, known by their first key. */
static const struct record_kind {
    const char *key;
    bool (*read)(struct loader *loader, const struct conf_line *line, GError **err);
} record_kinds[] = {
    {"NodeName", read_nodes},       {"PartitionName", read_partition}, {"NodeSet", read_node_set},
    {"DownNodes", read_down_nodes}, {"SwitchName", read_switch},       {"FrontendName", read_frontend},
};

static bool read_line(const struct conf_line *line, void *context, GError **err)
{
    struct loader *loader = context;

    if (!loader->globals_only)
        reader_append_line(loader->conf->text, line);
    for (const struct record_kind *kind = record_kinds; kind < record_kinds + G_N_ELEMENTS(record_kinds); kind++) {
        if (g_ascii_strcasecmp(kind->key, line->pairs[0].key) != 0)
            continue;
        for (size_t at = 0; at < line->count; at++)
            if ((g_ascii_strcasecmp(kind->key, line->pairs[at].key) == 0) != (at == 0) || !*line->pairs[0].value)
                return error_set(err, ERR__BAD_INPUT, "a line needs exactly one value for %s", kind->key);
        return loader->globals_only || kind->read(loader, line, err);
    }
    if (loader->globals_only)
        apply_for_command(loader->conf, line);
    else
        apply_line(loader, conf_settings, loader->conf, line);
    return true;
}

static int compare_nodes(const void *left, const void *right)
{
    return hostlist_compare((*(struct node_conf *const *)left)->name, (*(struct node_conf *const *)right)->name);
}

static void number_nodes(struct conf *conf)
{
    size_t index = 0;

    g_ptr_array_sort(conf->nodes, compare_nodes);
    EACH_ITEM (struct node_conf, node, conf->nodes)
        node->index = index++;
}

static bool define_node_set(struct conf *conf, const struct reference *set, GError **err)
{
    if (conf_find_node(conf, set->set_name) || g_hash_table_contains(conf->node_sets, set->set_name))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" already names a node or a NodeSet", set->set_name);

    bitmap *members = conf_select_nodes(conf, set->nodes, err);
    if (!members)
        return false;
    EACH_ITEM (const struct node_conf, node, conf->nodes)
        if (set->feature && list_contains(node->features, set->feature))
            bitmap_set(members, node->index);
    g_hash_table_insert(conf->node_sets, (void *)set->set_name, members);
    return true;
}

static bool resolve_reference(struct conf *conf, const struct reference *reference, GError **err)
{
    g_autoptr(bitmap) members = conf_select_nodes(conf, reference->nodes, err);

    if (!members || reference->down.state == NODE_CONF_UNKNOWN)
        return members;
    EACH_BIT (index, members) {
        struct node_conf *node = conf->nodes->pdata[index];

        node->state = reference->down.state;
        node->reason = reference->down.reason;
    }
    return true;
}

static bool finish(struct loader *loader, GError **err)
{
    struct conf *conf = loader->conf;
    g_autofree char *socket = list_value(conf->auth_info, "socket");

    if (!conf->cluster_name)
        return error_set(err, ERR__BAD_INPUT, "%s: ClusterName is not set", conf->path);
    if (!loader->globals_only && conf->first_job_id > conf->max_job_id)
        return error_set(err, ERR__BAD_INPUT, "%s: FirstJobId %u is above MaxJobId %u", conf->path, conf->first_job_id,
                         conf->max_job_id);
    if (!loader->globals_only && conf->launch.withheld_limits &&
        conf->launch.propagated_limits != launch_limit_words->value)
        return error_set(err, ERR__BAD_INPUT,
                         "%s: give PropagateResourceLimits or PropagateResourceLimitsExcept, not both", conf->path);
    conf->munge_socket = arena_strdup(conf->pool, socket);
    number_nodes(conf);
    EACH_ITEM (const struct reference, set, loader->node_sets)
        if (!define_node_set(conf, set, err))
            return error_prefix(err, "%s", set->place);
    EACH_ITEM (const struct reference, reference, loader->references)
        if (!resolve_reference(conf, reference, err))
            return error_prefix(err, "%s", reference->place);
    return true;
}

static struct conf *conf_new(const char *path)
{
    struct conf *conf = g_new0(struct conf, 1);

    conf->pool = arena_new();
    conf->path = arena_strdup(conf->pool, path);
    conf->text = g_string_new(NULL);
    conf->nodes = g_ptr_array_new();
    conf->partitions = g_ptr_array_new();
    conf->topology.switches = g_ptr_array_new();
    conf->findings = findings_new();
    conf->nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    conf->node_sets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)bitmap_free);
    setting_set_defaults(conf_settings, conf, conf->pool);
    setting_set_defaults(buffer_settings, &conf->buffers, conf->pool);
    return conf;
}

void conf_free(struct conf *conf)
{
    if (!conf)
        return;
    g_string_free(conf->text, true);
    g_ptr_array_unref(conf->nodes);
    g_ptr_array_unref(conf->partitions);
    g_ptr_array_unref(conf->topology.switches);
    findings_free(conf->findings);
    g_hash_table_unref(conf->nodes_by_name);
    g_hash_table_unref(conf->node_sets);
    g_clear_pointer(&conf->buffers.staging_nodes, bitmap_free);
    arena_free(conf->pool);
    g_free(conf);
}

static bool read_main_file(struct conf *conf, struct conf_source source, GError **err)
{
    g_autoptr(GPtrArray) node_sets = g_ptr_array_new();
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    struct loader loader = {conf, source.globals_only, .node_sets = node_sets, .references = references};
    const struct reader reader = {read_line, &loader, source.relocated};

    setting_set_defaults(node_settings, &loader.default_node, conf->pool);
    setting_set_defaults(partition_settings, &loader.default_partition, conf->pool);
    return (source.text ? reader_read_text(&reader, source.path, source.text, err)
                        : reader_read_file(&reader, source.path, err)) &&
           finish(&loader, err);
}

static const char *readable_companion(const struct conf *conf, const char *name)
{
    const char *path = conf_companion(conf, name, conf->pool);

    return path && access(path, R_OK) == 0 ? path : NULL;
}

/* Only nodes use these, but a fault in one is to stop a reconfiguration before it has changed anything. */
static bool check_files_of_nodes(struct conf *conf, GError **err)
{
    const char *cgroup_path = readable_companion(conf, "cgroup.conf");
    const char *plugstack = conf->scripts.plugstack ? conf->scripts.plugstack : "plugstack.conf";
    struct cgroup_conf cgroups = {0};

    if (cgroup_path && !setting_read_file(cgroup_settings, &cgroups, conf->pool, cgroup_path, conf->findings, err))
        return false;

    devices *table = devices_load(readable_companion(conf, "gres.conf"), conf->findings, err);
    if (!table)
        return false;
    const bool lacks_files = !devices_cover_gpus(table, conf->nodes);
    devices_free(table);
    if (lacks_files && cgroups.constrain_devices && conf->launch.task_plugins & TASK_PLUGIN_CGROUP)
        findings_make_unsafe(conf->findings, "AutoDetect",
                             "ConstrainDevices needs each device's File; list them instead");
    if (!g_path_is_absolute(plugstack))
        plugstack = conf_companion(conf, plugstack, conf->pool);
    return !plugstack || plugstack_check(plugstack, conf->findings, err);
}

static bool read_companions(struct conf *conf, struct conf_source source, GError **err)
{
    return topology_finish(conf, source.relocated, err) && nonstop_conf_load(conf, source.text ? "" : NULL, err) &&
           scripts_conf_finish(conf, err) &&
           (source.text || (buffer_conf_load(conf, err) && check_files_of_nodes(conf, err)));
}

struct conf *conf_load_source(struct conf_source source, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_new(source.path);
    g_autoptr(GError) failure = NULL;
    const bool was_read =
        read_main_file(conf, source, &failure) && (source.globals_only || read_companions(conf, source, &failure));

    if (source.report)
        findings_copy(source.report, conf->findings);
    /* A misspelt key is the likely cause of whatever failed after it. */
    if (!findings_check(conf->findings, was_read ? FINDING_INVALID : FINDING_UNKNOWN, err))
        return NULL;
    if (!was_read)
        g_propagate_error(err, g_steal_pointer(&failure));
    return was_read ? g_steal_pointer(&conf) : NULL;
}

const char *conf_default_path(void)
{
    const char *path = g_getenv("SLURM_CONF");

    if (path && *path)
        return path;
    return access(CONF_USUAL_PATH, F_OK) < 0 && access(CONF_FETCHED_FOLDER "/slurm.conf", F_OK) == 0
               ? CONF_FETCHED_FOLDER "/slurm.conf"
               : CONF_USUAL_PATH;
}

struct conf *conf_load(const char *path, GError **err)
{
    struct conf *conf = conf_load_source((struct conf_source){.path = path}, err);

    if (conf)
        conf->files = conf_files_read(conf);
    return conf;
}

struct conf *conf_parse(const char *text, GError **err)
{
    return conf_load_source((struct conf_source){.path = "slurm.conf", .text = text}, err);
}

struct conf *conf_load_globals(GError **err)
{
    return conf_load_source((struct conf_source){.path = conf_default_path(), .globals_only = true}, err);
}

const char *conf_companion(const struct conf *conf, const char *name, arena *pool)
{
    g_autofree char *folder = g_path_get_dirname(conf->path);
    const char *path = arena_adopt(pool, g_build_filename(folder, name, NULL));

    return g_file_test(path, G_FILE_TEST_EXISTS) ? path : NULL;
}

bool conf_check_safe(const struct conf *conf, GError **err)
{
    return findings_check(conf->findings, FINDING_UNSAFE, err);
}

/* What a running daemon has built its identity, connections and files on. */
static const char keys_read_once[] = "ClusterName,SiteName,SlurmUser,BusHost,BusPort,BusLogins,StateSaveLocation,"
                                     "SlurmdSpoolDir,EmulateNodes";

static bool check_unchanged(const struct setting *row, const struct conf *running, const struct conf *fresh,
                            GError **err)
{
    g_autofree char *before = row->type->format(row, (const char *)running + row->offset);
    g_autofree char *after = row->type->format(row, (const char *)fresh + row->offset);
    return g_str_equal(before, after) ||
           error_set(err, ERR__BAD_INPUT, "%s: %s cannot change from %s to %s without a restart", fresh->path, row->key,
                     before, after);
}

bool conf_check_successor(const struct conf *running, const struct conf *fresh, const char *unused_keys, GError **err)
{
    if (!conf_check_safe(fresh, err))
        return false;
    for (const struct setting *row = conf_settings; row->key; row++)
        if (list_contains(keys_read_once, row->key) && !list_contains(unused_keys, row->key) &&
            !check_unchanged(row, running, fresh, err))
            return false;
    return true;
}

struct conf *conf_reload(const struct conf *running, GError **err)
{
    g_autoptr(slurm_conf) fresh = conf_load(running->path, err);
    return fresh && conf_check_successor(running, fresh, NULL, err) ? g_steal_pointer(&fresh) : NULL;
}
