#include "cluster/federation/lot.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "common/job/traits.h"

static unsigned hash_lot(const void *lot)
{
    return ((const struct lot *)lot)->hash;
}

static gboolean are_alike(const void *left, const void *right)
{
    const struct lot *one = left, *other = right;
    return one->caller == other->caller && one->sole == other->sole && one->array == other->array &&
           g_bytes_equal(one->specs, other->specs);
}

GHashTable *lots_new(void)
{
    return g_hash_table_new(hash_lot, are_alike);
}

struct lot *lot_find(const struct core *core, uint64_t number)
{
    return g_hash_table_lookup(core->fed->lots_by_number, &number);
}

const GSList *lots_of_array(const struct core *core, uint32_t array)
{
    return g_hash_table_lookup(core->fed->lots_by_array, GUINT_TO_POINTER(array));
}

static void set_listed_under_array(struct core *core, struct lot *lot, bool is_listed)
{
    void *array = GUINT_TO_POINTER(lot->array);
    GSList *lots = g_hash_table_lookup(core->fed->lots_by_array, array);
    lots = is_listed ? g_slist_prepend(lots, lot) : g_slist_remove(lots, lot);
    if (lots)
        g_hash_table_insert(core->fed->lots_by_array, array, lots);
    else
        g_hash_table_remove(core->fed->lots_by_array, array);
}

static GBytes *pack_lot_key(const struct core *core, const struct job *job)
{
    g_autoptr(arena) pool = arena_new();
    Submission bare = SUBMISSION__INIT;
    for (size_t i = 0; i < job->component_count; i++) {
        JobSpec *spec = ARENA_NEW(pool, JobSpec, 1);
        *spec = spec_whole(job->siblings->asked[i]);
        if (!core->fed->keeps_apart)
            spec_clear_fields(spec, SPEC_VARIES_IN_LOT);
        PB_ADD(pool, &bare, components, spec);
    }
    return pb_pack(&bare);
}

static struct lot *find_or_add(struct core *core, const struct job *job)
{
    g_autoptr(GBytes) specs = pack_lot_key(core, job);
    struct lot like = {job->owner, specs, core->fed->keeps_apart ? job : NULL, job->array ? job->array->id : 0};
    like.hash = g_bytes_hash(specs) + g_str_hash(job->status.user) + (like.sole ? job_id(job) : like.array);
    struct lot *lot = g_hash_table_lookup(core->fed->lots, &like);
    if (lot)
        return lot;
    lot = g_memdup2(&like, sizeof like);
    lot->specs = g_steal_pointer(&specs);
    lot->number = fed_stamp(core);
    lot->jobs = g_sequence_new(NULL);
    lot->sent_offers = g_ptr_array_new();
    g_hash_table_add(core->fed->lots, lot);
    g_hash_table_insert(core->fed->lots_by_number, &lot->number, lot);
    if (lot->array)
        set_listed_under_array(core, lot, true);
    return lot;
}

static int first_ready_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const JobStatus *one = &((const struct job *)left)->status, *other = &((const struct job *)right)->status;
    if (one->eligible_time != other->eligible_time)
        return one->eligible_time < other->eligible_time ? -1 : 1;
    return (one->serial > other->serial) - (one->serial < other->serial);
}

void lot_join(struct core *core, struct job *job)
{
    struct lot *lot = job->siblings->lot = find_or_add(core, job);
    job->siblings->place = g_sequence_insert_sorted(lot->jobs, job, first_ready_first, NULL);
    lot->joined_at = core->now;
}

void lot_leave(struct job *job)
{
    g_clear_pointer(&job->siblings->place, g_sequence_remove);
    job->siblings->lot = NULL;
}

void lot_free(struct core *core, struct lot *lot)
{
    g_hash_table_remove(core->fed->lots, lot);
    g_hash_table_remove(core->fed->lots_by_number, &lot->number);
    if (lot->array)
        set_listed_under_array(core, lot, false);
    g_ptr_array_unref(lot->sent_offers);
    g_sequence_free(lot->jobs);
    g_bytes_unref(lot->specs);
    g_free(lot);
}

struct job *lot_first(const struct lot *lot)
{
    return g_sequence_is_empty(lot->jobs) ? NULL : g_sequence_get(g_sequence_get_begin_iter(lot->jobs));
}

static void add_to(void *job, void *jobs)
{
    g_ptr_array_add(jobs, job);
}

GPtrArray *lot_jobs(const struct lot *lot)
{
    GPtrArray *jobs = g_ptr_array_new();
    g_sequence_foreach(lot->jobs, add_to, jobs);
    return jobs;
}

uint32_t lot_available(const struct lot *lot)
{
    const struct job *first = lot_first(lot);
    if (!first)
        return 0;
    const struct array *array = first->array;
    uint32_t count = g_sequence_get_length(lot->jobs);
    if (array && array->remainder && array->remainder->siblings->lot == lot)
        count += job_multiplicity(array->remainder) - 1;
    return array && array->throttle ? MIN(count, array->throttle - MIN(array->throttle, array->active)) : count;
}
