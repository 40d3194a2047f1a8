/* The new rows are shallow copies: they share all that they do not change. */
#include "common/client/listing/array_rows.h"

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/text/indexset.h"
#include "common/text/list.h"
#include "proto/job.pb-c.h"

GPtrArray *job_rows_by_task(const GPtrArray *jobs, arena *pool)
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

GPtrArray *job_rows_by_partition(const GPtrArray *jobs, arena *pool)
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
struct array_row {
    JobView row;
    ArrayView array;
    bitmap *tasks; /* NULL until another joins them */
};

static void finish_array_row(struct array_row *array_row, arena *pool)
{
    if (array_row->tasks)
        array_row->array.pending = arena_adopt(pool, indexset_fold(array_row->tasks));
    g_clear_pointer(&array_row->tasks, bitmap_free);
}

static void add_task(struct array_row *array_row, uint32_t task)
{
    if (!array_row->tasks) {
        g_autoptr(bitmap) waiting = indexset_parse(array_row->array.pending, INDEXSET_LIMIT, NULL);

        array_row->tasks = bitmap_new((size_t)array_row->array.max + 1);
        bitmap_or(array_row->tasks, waiting);
    }
    bitmap_set(array_row->tasks, task);
}

static bool waits_alike(const JobView *one, const JobView *other)
{
    return one->state == JOB_STATE__PENDING && other->state == JOB_STATE__PENDING &&
           one->special_exit == other->special_exit && g_strcmp0(one->reason, other->reason) == 0 &&
           g_strcmp0(one->partition, other->partition) == 0 && g_strcmp0(one->cluster, other->cluster) == 0;
}

/* A controller lists an array's waiting tasks before any that has left them. */
GPtrArray *job_rows_by_array(const GPtrArray *jobs, arena *pool)
{
    GPtrArray *rows = g_ptr_array_sized_new(jobs->len);
    g_autoptr(GHashTable) by_array = g_hash_table_new(NULL, NULL);

    EACH_ITEM (JobView, job, jobs) {
        void *id = GUINT_TO_POINTER(job->array ? job->array->id : 0);
        struct array_row *array_row = g_hash_table_lookup(by_array, id);

        if (id && job->array->pending && !array_row) {
            array_row = ARENA_NEW(pool, struct array_row, 1);
            *array_row = (struct array_row){*job, *job->array};
            array_row->row.array = &array_row->array;
            g_hash_table_insert(by_array, id, array_row);
            g_ptr_array_add(rows, &array_row->row);
        } else if (array_row && job->array->has_task && waits_alike(job, &array_row->row)) {
            add_task(array_row, job->array->task);
        } else {
            g_ptr_array_add(rows, job);
        }
    }
    EACH_VALUE (struct array_row, array_row, by_array)
        finish_array_row(array_row, pool);
    return rows;
}
