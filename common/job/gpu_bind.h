/* The value of --gpu-bind: which of a step's GPUs on a node each task is shown. They are counted from 0. */
#pragma once

#include "common/base/error.h"

/* Each task gets gpus_per_task in a row, unless there are masks. With neither, it gets them all. */
struct gpu_bind {
    uint32_t gpus_per_task;
    uint32_t tasks_per_gpu; /* so many tasks in a row get the same */
    GPtrArray *masks;
    bool verbose;
};

/* Takes "[verbose,]TYPE", where TYPE is none, closest, single:TASKS, per_task:GPUS, map_gpu:LIST or mask_gpu:LIST.
 * bind must be cleared even after a failure. */
bool gpu_bind_parse(const char *text, struct gpu_bind *bind, GError **err);
void gpu_bind_clear(struct gpu_bind *bind);

typedef struct gpu_bind gpu_binding;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gpu_binding, gpu_bind_clear)

bool gpu_bind_shows(const struct gpu_bind *bind, uint32_t local_id, size_t gpu, size_t gpu_count);
