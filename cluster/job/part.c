/* The table of jobs as a part of the controller. */
#include "cluster/base/part.h"
#include "cluster/job/array.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/past_owners.h"
#include "cluster/job/record.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"

static int compare_serials(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

static void init(struct core *core)
{
    struct jobs *jobs = core->jobs = g_new0(struct jobs, 1);
    jobs->by_serial = g_tree_new(compare_serials);
    jobs->by_id = g_hash_table_new(NULL, NULL);
    jobs->active = g_hash_table_new(job_hash, NULL);
    jobs->arrays = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)array_free);
    jobs->specs = specs_new();
    jobs->owners = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    jobs->pool = arena_new();
    jobs->unsaved = g_ptr_array_new();
    jobs->unsaved_arrays = g_ptr_array_new();
    jobs->outcomes = outcomes_new();
    jobs->past_owners = past_owners_new();
    jobs->timers = g_sequence_new(NULL);
}

static void free_state(struct core *core)
{
    struct jobs *jobs = core->jobs;
    g_tree_unref(jobs->by_serial);
    g_hash_table_unref(jobs->by_id);
    g_hash_table_unref(jobs->active);
    g_hash_table_unref(jobs->arrays);
    specs_free(jobs->specs);
    g_hash_table_unref(jobs->owners);
    arena_free(jobs->pool);
    g_ptr_array_unref(jobs->unsaved);
    g_ptr_array_unref(jobs->unsaved_arrays);
    outcomes_free(jobs->outcomes);
    past_owners_free(jobs->past_owners);
    g_sequence_free(jobs->timers);
    g_free(jobs);
}

static const struct record_row records[] = {
    {RECORD_OUTCOMES, outcomes_restore},
    {RECORD_PAST_OWNERS, past_owners_restore},
    {RECORD_ARRAY, array_restore},
    {RECORD_JOB, job_restore},
    {0},
};

const struct part job_part = {
    .init = init,
    .free = free_state,
    .records = records,
};
