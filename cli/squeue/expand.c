/* The new rows are shallow copies: they share all that they do not change. */
#include "cli/squeue/expand.h"

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/text/indexset.h"
#include "common/text/list.h"
#include "proto/job.pb-c.h"

GPtrArray *squeue_expand_tasks(const GPtrArray *jobs, arena *pool)
{
    GPtrArray *rows = g_ptr_array_sized_new(jobs->len);

    EACH_ITEM (JobView, job, jobs) {
        const char *pending = job->array ? job->array->pending : NULL;
        g_autoptr(bitmap) tasks = pending ? indexset_parse(pending, INDEXSET_LIMIT, NULL) : NULL;

        if (!tasks) {
            g_ptr_array_add(rows, job);
            continue;
        }
        EACH_BIT (task, tasks) {
            JobView *row = arena_copy(pool, job, sizeof *job);

            row->array = arena_copy(pool, job->array, sizeof *job->array);
            PB_SET(row->array, task, (uint32_t)task);
            g_ptr_array_add(rows, row);
        }
    }
    return rows;
}

GPtrArray *squeue_expand_partitions(const GPtrArray *jobs, arena *pool)
{
    GPtrArray *rows = g_ptr_array_sized_new(jobs->len);

    EACH_ITEM (JobView, job, jobs) {
        g_autoptr(GPtrArray) partitions = list_split(job->partition);

        EACH_ITEM (const char, partition, partitions) {
            JobView *row = arena_copy(pool, job, sizeof *job);

            row->partition = arena_strdup(pool, partition);
            g_ptr_array_add(rows, row);
        }
    }
    return rows;
}
