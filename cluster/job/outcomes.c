/* A purged job is a little-endian word in a page of consecutive ids: the minute by which it had started, above two
 * bits that say how it ended. */
#include "cluster/job/outcomes.h"

#include <string.h>

#include "cluster/job/array.h"
#include "cluster/job/past_owners.h"
#include "cluster/job/table.h"

enum {
    PAGE_IDS = 256,
    ENDING_BITS = 2,
    ENDED_WELL = 1,
    ENDED_BADLY = 2,
};

struct page {
    uint32_t words[PAGE_IDS];
};

struct outcomes {
    GHashTable *pages;   /* by id / PAGE_IDS */
    GHashTable *unsaved; /* the same keys and values */
};

struct outcomes *outcomes_new(void)
{
    struct outcomes *outcomes = g_new0(struct outcomes, 1);
    outcomes->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    outcomes->unsaved = g_hash_table_new(NULL, NULL);
    return outcomes;
}

void outcomes_free(struct outcomes *outcomes)
{
    g_hash_table_unref(outcomes->pages);
    g_hash_table_unref(outcomes->unsaved);
    g_free(outcomes);
}

static Outcome describe(int64_t started_at, bool ended, bool succeeded)
{
    Outcome outcome = OUTCOME__INIT;
    PB_SET(&outcome, started_at, started_at);
    PB_SET(&outcome, ended, ended);
    PB_SET(&outcome, succeeded, ended && succeeded);
    return outcome;
}

static Outcome never_was(void)
{
    Outcome outcome = OUTCOME__INIT;
    PB_SET(&outcome, unknown, true);
    return outcome;
}

static Outcome of_job(const struct job *job)
{
    return describe(job_start_time(job) ? job_start_time(job) : job->status.end_time, job_is_over(job),
                    job->status.state == JOB_STATE__COMPLETED);
}

static Outcome of_purged(const struct core *core, uint32_t id)
{
    const struct page *page = g_hash_table_lookup(core->jobs->outcomes->pages, GUINT_TO_POINTER(id / PAGE_IDS));
    uint32_t word = page ? GUINT32_FROM_LE(page->words[id % PAGE_IDS]) : 0;
    return word ? describe((int64_t)(word >> ENDING_BITS) * 60, true, word & ENDED_WELL) : never_was();
}

/* One that was cancelled before any task started counts as having started long ago. */
static int64_t array_start(const struct array *array)
{
    return MAX(array->started_at, 1);
}

static Outcome of_task(const struct array *array, uint32_t task)
{
    const struct job *job = array_task_job(array, task);
    if (job)
        return of_job(job);
    return bitmap_test(array->tasks, task) ? describe(array_start(array), true, !bitmap_test(array->failed, task))
                                           : never_was();
}

static bool all_succeeded(const struct array *array)
{
    g_autoptr(GPtrArray) jobs = array_jobs(array);
    EACH_ITEM (const struct job, job, jobs)
        if (job->status.state != JOB_STATE__COMPLETED)
            return false;
    return bitmap_is_empty(array->failed);
}

static Outcome of_array(const struct array *array)
{
    bool ended = array->unfinished == 0;
    Outcome outcome = describe(ended ? array_start(array) : array->started_at, ended, ended && all_succeeded(array));
    PB_SET(&outcome, is_array, true);
    return outcome;
}

static Outcome of_target(const struct core *core, const Watch *watch)
{
    const struct array *array = array_find(core, watch->job);
    if (array)
        return watch->has_task ? of_task(array, watch->task) : of_array(array);
    if (watch->has_task)
        return never_was();
    const struct job *job = jobs_find(core, watch->job);
    return job ? of_job(job) : of_purged(core, watch->job);
}

Outcome outcomes_find(const struct core *core, const Watch *watch)
{
    Outcome outcome = of_target(core, watch);
    if (!(core->conf->private_data & PRIVATE_JOBS))
        return outcome;
    const struct job *job = jobs_find(core, watch->job);
    PB_SET(&outcome, is_private, true);
    outcome.user = job ? g_intern_string(job_owner(job)) : past_owners_find(core, watch->job);
    outcome.account = job ? g_intern_string(job_spec(job)->account) : NULL;
    return outcome;
}

void outcomes_keep(struct core *core, const struct job *job)
{
    struct outcomes *outcomes = core->jobs->outcomes;
    Outcome outcome = of_job(job);
    uint32_t word = (uint32_t)((outcome.started_at + 59) / 60) << ENDING_BITS;
    word |= outcome.succeeded ? ENDED_WELL : ENDED_BADLY;
    for (size_t i = 0; i < job->component_count; i++) {
        uint32_t id = job->components[i].id;
        void *key = GUINT_TO_POINTER(id / PAGE_IDS);
        struct page *page = g_hash_table_lookup(outcomes->pages, key);
        if (!page)
            g_hash_table_insert(outcomes->pages, key, page = g_new0(struct page, 1));
        page->words[id % PAGE_IDS] = GUINT32_TO_LE(word);
        g_hash_table_insert(outcomes->unsaved, key, page);
    }
}

static gboolean save_page(void *number, void *page, void *context)
{
    struct batch *batch = context;
    batch_put_bytes(batch, RECORD_OUTCOMES, batch_number_key(batch, GPOINTER_TO_UINT(number)),
                    (ProtobufCBinaryData){sizeof(struct page), page});
    return true;
}

void outcomes_save(struct core *core)
{
    g_hash_table_foreach_remove(core->jobs->outcomes->unsaved, save_page, core->batch);
}

bool outcomes_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    uint64_t number;
    if (key.len != sizeof number || value.len != sizeof(struct page))
        return error_set(err, ERR__STORAGE, "malformed page of outcomes");
    memcpy(&number, key.data, sizeof number);
    g_hash_table_insert(core->jobs->outcomes->pages, GUINT_TO_POINTER(GUINT64_FROM_BE(number)),
                        g_memdup2(value.data, value.len));
    return true;
}
