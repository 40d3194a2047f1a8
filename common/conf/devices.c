#include "common/conf/devices.h"

#include <string.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/text/hostlist.h"

struct devices {
    GPtrArray *lines;
    GPtrArray *unused; /* borrowed while loading */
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
    if (!setting_apply_line(device_settings, line, table->pool, text, table->unused, err))
        return false;
    if (!line->file_list)
        return true;
    if (!line->name)
        return error_set(err, ERR__BAD_INPUT, "File=%s has no Name", line->file_list);
    g_ptr_array_add(table->lines, line);
    return (line->files = hostlist_expand(line->file_list, err)) &&
           (!line->node_list || (line->nodes = hostlist_expand(line->node_list, err)));
}

devices *devices_load(const char *path, GPtrArray *unused, GError **err)
{
    devices *table = g_new(devices, 1);
    *table = (devices){g_ptr_array_new_with_free_func(line_clear), unused, arena_new()};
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

/* The files for one item of a node's Gres=, in the order written. */
static GPtrArray *files_of(const devices *table, const struct node_conf *node, const struct gres_conf *gres)
{
    GPtrArray *files = g_ptr_array_new();
    EACH_ITEM (struct line, line, table->lines)
        if (g_ascii_strcasecmp(line->name, gres->name) == 0 &&
            (!gres->type || !line->type || g_ascii_strcasecmp(line->type, gres->type) == 0) &&
            (!line->nodes || g_ptr_array_find_with_equal_func(line->nodes, node->name, g_str_equal, NULL)))
            g_ptr_array_extend(files, line->files, NULL, NULL);
    return files;
}

bool devices_check(const devices *table, const struct node_conf *node, GError **err)
{
    for (const struct gres_conf *gres = node->gres.items; gres < node->gres.items + node->gres.count; gres++) {
        g_autoptr(GPtrArray) files = files_of(table, node, gres);
        if (files->len > 0 && files->len < gres->count)
            return error_set(err, ERR__BAD_INPUT, "gres.conf lists %u files for %s on %s, which has %" G_GUINT64_FORMAT,
                             files->len, gres->name, node->name, gres->count);
        EACH_ITEM (const char, file, files)
            if (access(file, F_OK) < 0)
                return error_set_errno(err, "gres.conf lists %s for %s", file, node->name);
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

/* Indexes run on through the types of one name. */
static uint64_t first_index(const struct node_conf *node, const struct gres_conf *gres)
{
    uint64_t index = 0;
    for (const struct gres_conf *earlier = node->gres.items; earlier < gres; earlier++)
        if (strcmp(earlier->name, gres->name) == 0)
            index += earlier->count;
    return index;
}

GPtrArray *devices_withheld(const devices *table, const struct node_conf *node, const NodeShare *share)
{
    GPtrArray *withheld = g_ptr_array_new();
    for (const struct gres_conf *gres = node->gres.items; gres < node->gres.items + node->gres.count; gres++) {
        g_autoptr(GPtrArray) files = files_of(table, node, gres);
        for (size_t i = 0; i < files->len; i++)
            if (i >= gres->count || !holds(share, gres->name, first_index(node, gres) + i))
                g_ptr_array_add(withheld, files->pdata[i]);
    }
    return withheld;
}

bool devices_have_files(const devices *table, const struct node_conf *node, const char *name)
{
    g_autoptr(GPtrArray) files = files_of(table, node, &(struct gres_conf){.name = name});
    return files->len > 0;
}
