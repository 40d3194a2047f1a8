#include "common/job/gpu_bind.h"

#include <string.h>

#include "common/job/mask_list.h"
#include "common/text/number.h"

static bool read_list(struct gpu_bind *bind, char *list, enum mask_notation notation, GError **err)
{
    bind->masks = mask_list_new();
    for (char *item; (item = strsep(&list, ","));)
        if (!mask_list_add(bind->masks, item, notation, err))
            return false;
    return true;
}

/* No GPU is known to be closer to a CPU than another, so all of them are the closest. */
bool gpu_bind_parse(const char *text, struct gpu_bind *bind, GError **err)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    *bind = (struct gpu_bind){.tasks_per_gpu = 1, .verbose = g_str_has_prefix(lower, "verbose,")};
    char *value = lower + (bind->verbose ? strlen("verbose,") : 0);
    const char *type = strsep(&value, ":");
    if (!value && (g_str_equal(type, "none") || g_str_equal(type, "closest")))
        return true;
    if (value && (g_str_equal(type, "map_gpu") || g_str_equal(type, "mask_gpu")))
        return read_list(bind, value, g_str_equal(type, "map_gpu") ? MASKS_BY_NUMBER : MASKS_IN_HEX, err);
    bind->gpus_per_task = 1;
    if (value && (g_str_equal(type, "single") || g_str_equal(type, "per_task")))
        return number_parse_u32(value, 1, UINT16_MAX,
                                g_str_equal(type, "single") ? &bind->tasks_per_gpu : &bind->gpus_per_task, err);
    return error_set(err, ERR__BAD_INPUT,
                     "\"%s\" is none of none, closest, single:TASKS, per_task:GPUS, map_gpu:LIST and mask_gpu:LIST",
                     text);
}

void gpu_bind_clear(struct gpu_bind *bind)
{
    g_clear_pointer(&bind->masks, g_ptr_array_unref);
}

bool gpu_bind_shows(const struct gpu_bind *bind, uint32_t local_id, size_t gpu, size_t gpu_count)
{
    if (bind->masks)
        return mask_has_bit(bind->masks->pdata[local_id % bind->masks->len], gpu);
    size_t first = (size_t)(local_id / bind->tasks_per_gpu) * bind->gpus_per_task % gpu_count;
    return bind->gpus_per_task == 0 || (gpu + gpu_count - first) % gpu_count < bind->gpus_per_task;
}
