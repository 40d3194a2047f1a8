#include "cluster/select/gres.h"

#include <string.h>

#include "common/text/list.h"
#include "common/text/size.h"

#define MAX_NEEDS 32

static bool is_known(const struct conf *conf, const char *name)
{
    if (list_contains(conf->gres_types, name))
        return true;
    EACH_ITEM (const struct node_conf, node, conf->nodes)
        for (size_t i = 0; i < node->gres.count; i++)
            if (g_str_equal(node->gres.items[i].name, name))
                return true;
    return false;
}

static struct gres_need *find_need(struct shape *shape, const char *name, const char *type)
{
    for (size_t i = 0; i < shape->gres->len; i++) {
        struct gres_need *need = &g_array_index(shape->gres, struct gres_need, i);
        if (g_str_equal(need->name, name) && g_strcmp0(need->type, type) == 0)
            return need;
    }
    struct gres_need need = {.name = arena_strdup(shape->pool, name), .type = arena_strdup(shape->pool, type)};
    size_t place = type ? 0 : shape->gres->len;
    g_array_insert_val(shape->gres, place, need);
    return &g_array_index(shape->gres, struct gres_need, place);
}

static bool add_item(const struct conf *conf, struct shape *shape, const char *item, size_t field, GError **err)
{
    bool prefixed = g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/");
    g_auto(GStrv) words = g_strsplit(prefixed ? item + strlen("gres:") : item, ":", 4);
    size_t word_count = g_strv_length(words);
    uint64_t count = 1;
    bool counted = word_count > 1 && size_parse_count(words[word_count - 1], &count, NULL);
    size_t name_count = word_count - counted;
    if (name_count < 1 || name_count > 2 || count > UINT32_MAX * (uint64_t)1024)
        return error_set(err, ERR__INVALID_GRES, "\"%s\" is not NAME[:TYPE][:COUNT]", item);
    if (!is_known(conf, words[0]))
        return error_set(err, ERR__INVALID_GRES, "this cluster has no \"%s\"", words[0]);
    if (shape->gres->len >= MAX_NEEDS)
        return error_set(err, ERR__INVALID_GRES, "a job may ask for at most %d kinds", MAX_NEEDS);
    if (count)
        G_STRUCT_MEMBER(uint64_t, find_need(shape, words[0], name_count == 2 ? words[1] : NULL), field) = count;
    return true;
}

static bool add_list(const struct conf *conf, struct shape *shape, const char *list, size_t field, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(list);
    EACH_ITEM (const char, item, items)
        if (g_ascii_strcasecmp(item, "none") != 0 && !add_item(conf, shape, item, field, err))
            return false;
    return true;
}

/* A total that follows from a count per node or per task fixes the number of those instead. */
static bool resolve_totals(struct shape *shape, GError **err)
{
    bool spreads = false;
    for (size_t i = 0; i < shape->gres->len; i++) {
        struct gres_need *need = &g_array_index(shape->gres, struct gres_need, i);
        uint64_t each = need->per_task ? need->per_task : need->per_node;
        if (!need->per_job)
            continue;
        if (need->per_job > INT32_MAX || (each && need->per_job % each) || (!each && spreads))
            return error_set(err, ERR__INVALID_GRES, "cannot divide a total of %" G_GUINT64_FORMAT " \"%s\" as asked",
                             need->per_job, need->name);
        if (need->per_task)
            shape->tasks = need->per_job / each;
        else if (need->per_node)
            shape->min_nodes = shape->max_nodes = need->per_job / each;
        if (each)
            need->per_job = 0;
        spreads |= !each;
    }
    return true;
}

static bool apply_tasks_per_gpu(struct shape *shape, GError **err)
{
    uint32_t ratio = shape->spec->tasks_per_gpu;
    for (size_t i = 0; i < shape->gres->len; i++) {
        const struct gres_need *need = &g_array_index(shape->gres, struct gres_need, i);
        if (!g_str_equal(need->name, "gpu"))
            continue;
        if (need->per_task || MAX(need->per_job, need->per_node) > INT32_MAX / ratio)
            return error_set(err, ERR__INVALID_GRES, "cannot give %u tasks to each of these GPUs", ratio);
        *(need->per_job ? &shape->tasks : &shape->tasks_per_node) = MAX(need->per_job, need->per_node) * ratio;
        return true;
    }
    if (!shape->tasks)
        return error_set(err, ERR__INVALID_GRES, "tasks per GPU needs a number of tasks or of GPUs");
    find_need(shape, "gpu", NULL)->per_job = (shape->tasks + ratio - 1) / ratio;
    return true;
}

bool gres_apply(const struct conf *conf, struct shape *shape, GError **err)
{
    const JobSpec *spec = shape->spec;
    return add_list(conf, shape, spec->gres_per_node, offsetof(struct gres_need, per_node), err) &&
           add_list(conf, shape, spec->gres_per_task, offsetof(struct gres_need, per_task), err) &&
           add_list(conf, shape, spec->gres_per_job, offsetof(struct gres_need, per_job), err) &&
           (!spec->tasks_per_gpu || apply_tasks_per_gpu(shape, err)) && resolve_totals(shape, err);
}

bool gres_wants_gpus(const struct conf *conf, const JobSpec *spec)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GArray) needs = g_array_new(false, false, sizeof(struct gres_need));
    if (!gres_apply(conf, &(struct shape){.spec = spec, .gres = needs, .tasks = spec->tasks, .pool = pool}, NULL))
        return false;
    for (size_t i = 0; i < needs->len; i++)
        if (g_str_equal(g_array_index(needs, struct gres_need, i).name, "gpu"))
            return true;
    return false;
}

const struct gres_need *gres_spread_need(const struct shape *shape)
{
    for (size_t i = 0; i < shape->gres->len; i++)
        if (g_array_index(shape->gres, struct gres_need, i).per_job)
            return &g_array_index(shape->gres, struct gres_need, i);
    return NULL;
}

uint64_t gres_amount(const struct gres_need *need, uint32_t tasks, uint64_t spread)
{
    uint64_t for_tasks;
    if (!g_uint64_checked_mul(&for_tasks, need->per_task, tasks))
        return UINT64_MAX;
    return need->per_job ? spread : MAX(need->per_node, for_tasks);
}
