/* Loading slurm.conf. Lines may come in any order, so those that refer to nodes are resolved once all are read. */
#include "common/conf/conf.h"

#include "common/base/each.h"
#include "common/conf/unsupported.h"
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

static void note_unsupported(struct conf *conf, const struct conf_line *line, struct conf_pair pair)
{
    bool unsafe = false;
    g_autofree char *verdict = unsupported_describe(pair, &unsafe);

    if (verdict)
        g_ptr_array_add(unsafe ? conf->unsafe : conf->unused,
                        g_strdup_printf("%s:%u: %s", line->file, line->number, verdict));
}

static bool apply_line(struct loader *loader, const struct setting *table, void *record, const struct conf_line *line,
                       GError **err)
{
    struct conf *conf = loader->conf;

    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        const struct conf_line alone = {line->file, line->number, pair, 1};

        if (setting_find(table, pair->key)) {
            if (!setting_apply_line(table, record, conf->pool, &alone, conf->unused, err))
                return false;
        } else if (!loader->globals_only) {
            note_unsupported(conf, line, *pair);
        }
    }
    return true;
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

    if (sets_defaults(line))
        return apply_line(loader, node_settings, &loader->default_node, line, err);
    if (!apply_line(loader, node_settings, &nodes, line, err) || !node_conf_expand(nodes, conf->pool, conf->nodes, err))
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

    if (sets_defaults(line))
        return apply_line(loader, partition_settings, &loader->default_partition, line, err);
    if (!apply_line(loader, partition_settings, &partition, line, err) || !partition_check(&partition, err))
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

static bool read_node_set(struct loader *loader, const struct conf_line *line, GError **err)
{
    return apply_line(loader, node_set_settings, add_reference(loader, loader->node_sets, line), line, err);
}

static bool read_down_nodes(struct loader *loader, const struct conf_line *line, GError **err)
{
    struct reference *reference = add_reference(loader, loader->references, line);
    const struct conf_line rest = {line->file, line->number, line->pairs + 1, line->count - 1};

    reference->nodes = arena_strdup(loader->conf->pool, line->pairs[0].value);
    reference->down.state = NODE_CONF_DOWN;
    return apply_line(loader, node_settings, &reference->down, &rest, err);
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
    {"DownNodes", read_down_nodes}, {"SwitchName", read_switch},
};

static bool read_line(const struct conf_line *line, void *context, GError **err)
{
    struct loader *loader = context;

    for (size_t at = 0; at < line->count && !loader->globals_only; at++) {
        reader_append_pair(loader->conf->text, line->pairs[at].key, line->pairs[at].value);
        g_string_append_c(loader->conf->text, at + 1 < line->count ? ' ' : '\n');
    }
    for (const struct record_kind *kind = record_kinds; kind < record_kinds + G_N_ELEMENTS(record_kinds); kind++) {
        if (g_ascii_strcasecmp(kind->key, line->pairs[0].key) != 0)
            continue;
        for (size_t at = 0; at < line->count; at++)
            if ((g_ascii_strcasecmp(kind->key, line->pairs[at].key) == 0) != (at == 0) || !*line->pairs[0].value)
                return error_set(err, ERR__BAD_INPUT, "a line needs exactly one value for %s", kind->key);
        return loader->globals_only || kind->read(loader, line, err);
    }
    return apply_line(loader, conf_settings, loader->conf, line, err);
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
    if (conf->first_job_id > conf->max_job_id)
        return error_set(err, ERR__BAD_INPUT, "%s: FirstJobId %u is above MaxJobId %u", conf->path, conf->first_job_id,
                         conf->max_job_id);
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
    conf->unused = g_ptr_array_new_with_free_func(g_free);
    conf->unsafe = g_ptr_array_new_with_free_func(g_free);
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
    g_ptr_array_unref(conf->unused);
    g_ptr_array_unref(conf->unsafe);
    g_hash_table_unref(conf->nodes_by_name);
    g_hash_table_unref(conf->node_sets);
    g_clear_pointer(&conf->buffers.staging_nodes, bitmap_free);
    arena_free(conf->pool);
    g_free(conf);
}

struct conf *conf_load_source(struct conf_source source, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_new(source.path);
    g_autoptr(GPtrArray) node_sets = g_ptr_array_new();
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    struct loader loader = {conf, source.globals_only, .node_sets = node_sets, .references = references};
    const struct reader reader = {read_line, &loader, source.relocated};

    setting_set_defaults(node_settings, &loader.default_node, conf->pool);
    setting_set_defaults(partition_settings, &loader.default_partition, conf->pool);
    if (!(source.text ? reader_read_text(&reader, source.path, source.text, err)
                      : reader_read_file(&reader, source.path, err)))
        return NULL;
    if (!finish(&loader, err) || (!source.globals_only && !topology_finish(conf, source.relocated, err)))
        return NULL;
    if (!source.globals_only && !nonstop_conf_load(conf, source.text ? "" : NULL, err))
        return NULL;
    if (!source.globals_only && !(scripts_conf_finish(conf, err) && (source.text || buffer_conf_load(conf, err))))
        return NULL;
    return g_steal_pointer(&conf);
}

const char *conf_default_path(void)
{
    const char *path = g_getenv("SLURM_CONF");

    return path && *path ? path : "/etc/slurm/slurm.conf";
}

struct conf *conf_load(const char *path, GError **err)
{
    return conf_load_source((struct conf_source){.path = path}, err);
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
    return conf->unsafe->len == 0 || error_set(err, ERR__BAD_INPUT, "%s", (const char *)conf->unsafe->pdata[0]);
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

struct conf *conf_reload(const struct conf *running, GError **err)
{
    g_autoptr(slurm_conf) fresh = conf_load(running->path, err);
    if (!fresh || !conf_check_safe(fresh, err))
        return NULL;
    for (const struct setting *row = conf_settings; row->key; row++)
        if (list_contains(keys_read_once, row->key) && !check_unchanged(row, running, fresh, err))
            return NULL;
    return g_steal_pointer(&fresh);
}
