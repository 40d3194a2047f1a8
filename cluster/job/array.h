/* Job arrays. One job, the remainder, stands for all the tasks that are waiting. A task gets a job of its own when it
 * starts or is treated apart from the rest, and the last one takes over the remainder, with the array's id. */
#pragma once

#include "cluster/job/job.h"
#include "common/base/bitmap.h"

struct array {
    uint32_t id;
    bitmap *tasks;
    bitmap *waiting;
    uint32_t waiting_count;
    uint32_t throttle;  /* the most that may run at once; 0 for any number */
    int64_t started_at; /* when its first task did */
    ArrayView summary;  /* its id, count, least, greatest and step */

    struct job *remainder; /* or NULL */
    GHashTable *members;   /* task to job, for those that have one */
    uint32_t unfinished;   /* among the members and the remainder */
    uint32_t active;

    /* Of the tasks that have been purged. */
    bitmap *failed;
    uint32_t worst_exit_code;

    uint32_t mailed; /* as in ArrayRecord */
    bool unsaved;
};

/* From "0-9:2%3". The array is in no table yet. */
struct array *array_parse(const char *text, uint32_t max_size, GError **err);
void array_free(struct array *array);
typedef struct array job_array;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_array, array_free)

/* Takes the array, with a job that has just got its id as the remainder. */
void array_add(struct core *core, struct array *array, struct job *remainder);

/* NULL if no array has had that id. */
struct array *array_find(const struct core *core, uint32_t id);

/* Whether any of its tasks has not been purged. */
bool array_has_jobs(const struct array *array);

static inline bool array_is_remainder(const struct job *job)
{
    return job->array && !job->status.has_array_task;
}

/* The task's own job, or the remainder if it is among those; NULL if it is purged or was never there. */
struct job *array_task_job(const struct array *array, uint32_t task);

/* The remainder, if any, and the members. The caller frees the list. */
GPtrArray *array_jobs(const struct array *array);

/* Gives a waiting task a job of its own, which the caller must pass to job_changed. */
struct job *array_split(struct core *core, struct array *array, uint32_t task);

/* Gives each waiting task a job of its own, and passes each to job_changed. */
void array_split_all(struct core *core, struct array *array);

bool array_is_throttled(const struct array *array);
void array_set_throttle(struct core *core, struct array *array, uint32_t throttle);

/* Adds a bit to mailed. False if it was there. */
bool array_note_mail(struct core *core, struct array *array, uint32_t event);

/* For job_changed, and the job table: keep the array in step with one of its jobs. */
void array_track(struct core *core, struct job *job);
void array_join(struct array *array, struct job *job);
void array_leave(struct core *core, struct job *job);

/* Drops what is left of an array whose id has come round again. */
void array_forget(struct core *core, uint32_t id);

void arrays_save(struct core *core);
bool array_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
