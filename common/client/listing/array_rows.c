/* The new rows are shallow copies: they share all that they do not change. */
#include "common/client/listing/array_rows.h"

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

/* The row for an array's waiting tasks. */
struct gathering {
    JobView row;
    ArrayView array;
    bitmap *tasks; /* NULL until another joins them */
};

static void finish_gathering(struct gathering *gathering, arena *pool)
{
    if (gathering->tasks)
        gathering->array.pending = arena_adopt(pool, indexset_fold(gathering->tasks));
    g_clear_pointer(&gathering->tasks, bitmap_free);
}

static void join(struct gathering *gathering, uint32_t task)
{
    if (!gathering->tasks) {
        g_autoptr(bitmap) waiting = indexset_parse(gathering->array.pending, INDEXSET_LIMIT, NULL);

        gathering->tasks = bitmap_new((size_t)gathering->array.max + 1);
        bitmap_or(gathering->tasks, waiting);
    }
    bitmap_set(gathering->tasks, task);
}

static bool waits_alike(const JobView *one, const JobView *other)
{
    return one->state == JOB_STATE__PENDING && other->state == JOB_STATE__PENDING &&
           g_strcmp0(one->reason, other->reason) == 0 && g_strcmp0(one->partition, other->partition) == 0 &&
           g_strcmp0(one->cluster, other->cluster) == 0;
}

/* A controller lists an array's waiting tasks before any that has left them. */
GPtrArray *squeue_gather_tasks(const GPtrArray *jobs, arena *pool)
{
    GPtrArray *rows = g_ptr_array_sized_new(jobs->len);
    g_autoptr(GHashTable) by_array = g_hash_table_new(NULL, NULL);

    EACH_ITEM (JobView, job, jobs) {
        void *id = GUINT_TO_POINTER(job->array ? job->array->id : 0);
        struct gathering *gathering = g_hash_table_lookup(by_array, id);

        if (id && job->array->pending && !gathering) {
            gathering = ARENA_NEW(pool, struct gathering, 1);
            *gathering = (struct gathering){*job, *job->array};
            gathering->row.array = &gathering->array;
            g_hash_table_insert(by_array, id, gathering);
            g_ptr_array_add(rows, &gathering->row);
        } else if (gathering && job->array->has_task && waits_alike(job, &gathering->row)) {
            join(gathering, job->array->task);
        } else {
            g_ptr_array_add(rows, job);
        }
    }
    EACH_VALUE (struct gathering, gathering, by_array)
        finish_gathering(gathering, pool);
    return rows;
}
