#include "common/conf/gres.h"

#include <string.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/text/hostlist.h"

struct devices {
    GPtrArray *lines;
    findings *found; /* borrowed while loading */
    arena *pool;
};

struct line {
    const char *node_list;
    const char *name;
    const char *type;
    const char *file_list;
    const char *count; /* slurm.conf's count is the one that is scheduled */
    GPtrArray *nodes;  /* NULL is every node */
    GPtrArray *files;
};

const struct setting device_settings[] = {
    {"NodeName", &setting_text, offsetof(struct line, node_list),
     .help = "The nodes that the line is about; without it, all of them"},
    {"Name", &setting_text, offsetof(struct line, name),
     .help = "The resource, such as `gpu`, as in `Gres` in `slurm.conf`"},
    {"Type", &setting_text, offsetof(struct line, type), .help = "Its model, such as `a100`"},
    {"File", &setting_text, offsetof(struct line, file_list), .alias = "Files",
     .help = "Its device files, which may have ranges: `/dev/nvidia[0-3]`"},
    {"Count", &setting_text, offsetof(struct line, count),
     .help = "Taken from `Gres` in `slurm.conf`, whatever this says"},
    {"AutoDetect", &setting_fixed, .fallback = "off", .help = "Always off: list the files"},
    {0},
};

static void line_clear(void *item)
{
    struct line *line = item;
    g_clear_pointer(&line->nodes, g_ptr_array_unref);
    g_clear_pointer(&line->files, g_ptr_array_unref);
}

static bool add_line(const struct conf_line *text, void *context, GError **err)
{
    devices *table = context;
    struct line *line = ARENA_NEW(table->pool, struct line, 1);
    setting_apply_line(device_settings, line, table->pool, text, table->found);
    if (!line->file_list)
        return true;
    if (!line->name)
        return error_set(err, ERR__BAD_INPUT, "File=%s has no Name", line->file_list);
    g_ptr_array_add(table->lines, line);
    return (line->files = hostlist_expand(line->file_list, err)) &&
           (!line->node_list || (line->nodes = hostlist_expand(line->node_list, err)));
}

devices *devices_load(const char *path, findings *found, GError **err)
{
    devices *table = g_new(devices, 1);
    *table = (devices){g_ptr_array_new_with_free_func(line_clear), found, arena_new()};
    if (path && !reader_read_file(&(struct reader){add_line, table}, path, err))
        g_clear_pointer(&table, devices_free);
    return table;
}

void devices_free(devices *table)
{
    g_ptr_array_unref(table->lines);
    arena_free(table->pool);
    g_free(table);
}

static bool has_gpus(const struct node_conf *node)
{
    for (size_t i = 0; i < node->gres.count; i++)
        if (g_str_equal(node->gres.items[i].name, "gpu"))
            return true;
    return false;
}

bool devices_cover_gpus(const devices *table, const GPtrArray *nodes)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_ITEM (const struct line, line, table->lines) {
        if (g_ascii_strcasecmp(line->name, "gpu") != 0)
            continue;
        if (!line->nodes)
            return true;
        EACH_ITEM (char, name, line->nodes)
            g_hash_table_add(covered, name);
    }
    EACH_ITEM (const struct node_conf, node, nodes)
        if (has_gpus(node) && !g_hash_table_contains(covered, node->name))
            return false;
    return true;
}

#define NO_INDEX UINT64_MAX

struct device {
    const char *path;
    const char *type;
    uint64_t index; /* by which the controller hands it out; NO_INDEX if Gres= does not count it */
};

/* Indexes run on through the types of one name. */
static uint64_t first_index(const struct node_conf *node, const struct gres_conf *gres)
{
    uint64_t index = 0;
    for (const struct gres_conf *earlier = node->gres.items; earlier < gres; earlier++)
        if (strcmp(earlier->name, gres->name) == 0)
            index += earlier->count;
    return index;
}

/* An item of Gres= takes the first devices that fit its type, and that no earlier item has taken. */
static void deal(GPtrArray *found, const struct gres_conf *gres, uint64_t first)
{
    uint64_t dealt = 0;
    EACH_ITEM (struct device, device, found)
        if (dealt < gres->count && device->index == NO_INDEX &&
            (!gres->type || !device->type || g_ascii_strcasecmp(device->type, gres->type) == 0))
            device->index = first + dealt++;
}

/* A node's devices of one name, in the order of gres.conf. */
static GPtrArray *devices_named(const devices *table, const struct node_conf *node, const char *name)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    EACH_ITEM (struct line, line, table->lines)
        if (g_ascii_strcasecmp(line->name, name) == 0 &&
            (!line->nodes || g_ptr_array_find_with_equal_func(line->nodes, node->name, g_str_equal, NULL)))
            EACH_ITEM (const char, path, line->files)
                g_ptr_array_add(found, g_memdup2(&(struct device){path, line->type, NO_INDEX}, sizeof(struct device)));
    for (const struct gres_conf *gres = node->gres.items; gres < node->gres.items + node->gres.count; gres++)
        if (strcmp(gres->name, name) == 0)
            deal(found, gres, first_index(node, gres));
    return found;
}

bool devices_check(const devices *table, const struct node_conf *node, GError **err)
{
    for (const struct gres_conf *gres = node->gres.items; gres < node->gres.items + node->gres.count; gres++) {
        g_autoptr(GPtrArray) found = devices_named(table, node, gres->name);
        const uint64_t first = first_index(node, gres);
        unsigned dealt = 0;
        EACH_ITEM (const struct device, device, found) {
            if (access(device->path, F_OK) < 0)
                return error_set_errno(err, "gres.conf lists %s for %s", device->path, node->name);
            dealt += device->index >= first && device->index < first + gres->count;
        }
        if (found->len > 0 && dealt < gres->count)
            return error_set(err, ERR__BAD_INPUT,
                             "gres.conf lists %u files for %s%s%s on %s, which has %" G_GUINT64_FORMAT, dealt,
                             gres->name, gres->type ? ":" : "", gres->type ? gres->type : "", node->name, gres->count);
    }
    return true;
}

static bool holds(const NodeShare *share, const char *name, uint64_t index)
{
    for (size_t i = 0; i < share->n_gres; i++)
        for (size_t j = 0; j < share->gres[i]->n_indexes; j++)
            if (share->gres[i]->indexes[j] == index && strcmp(share->gres[i]->name, name) == 0)
                return true;
    return false;
}

GPtrArray *devices_withheld(const devices *table, const struct node_conf *node, const NodeShare *share)
{
    GPtrArray *withheld = g_ptr_array_new();
    for (const struct gres_conf *gres = node->gres.items; gres < node->gres.items + node->gres.count; gres++) {
        g_autoptr(GPtrArray) found = devices_named(table, node, gres->name);
        EACH_ITEM (const struct device, device, found)
            if (!holds(share, gres->name, device->index) && !g_ptr_array_find(withheld, device->path, NULL))
                g_ptr_array_add(withheld, (void *)device->path);
    }
    return withheld;
}

char *devices_held_places(const devices *table, const struct node_conf *node, const NodeShare *share, const char *name)
{
    g_autoptr(GPtrArray) found = devices_named(table, node, name);
    GString *places = g_string_new(NULL);
    for (unsigned i = 0; i < found->len; i++)
        if (holds(share, name, ((const struct device *)found->pdata[i])->index))
            g_string_append_printf(places, "%s%u", places->len > 0 ? "," : "", i);
    return g_string_free(places, places->len == 0);
}
