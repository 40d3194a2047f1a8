#include "cluster/policy/reservation/choose.h"

#include "cluster/job/table.h"
#include "cluster/node/timeline.h"
#include "cluster/select/shape.h"

/* Of two periods, one divides the other: so if they ever meet, they do so within the longer one. */
static bool ever_meet(const struct reservation *one, const struct reservation *other)
{
    const struct reservation *rarer = !one->period || (other->period && one->period > other->period) ? one : other;
    const struct reservation *oftener = rarer == one ? other : one;
    struct span span = reservation_occurrence(rarer, oftener->record->start_time);
    if (rarer->period && span.start < oftener->record->start_time)
        span = reservation_occurrence(rarer, span.end);
    return reservation_meets(oftener, span.start, span.end);
}

static bool excludes(const struct reservation *other, const struct reservation *draft, bool may_overlap)
{
    const unsigned lenient = RESERVATION_MAINT | RESERVATION_OVERLAP;
    return other->record->id != draft->record->id && !(may_overlap && (other->flags | draft->flags) & lenient) &&
           ever_meet(other, draft);
}

/* The nodes of jobs that could still be running when it starts. Those that were there before a change may stay. */
static bitmap *find_busy_nodes(const struct core *core, const struct reservation *draft)
{
    bitmap *busy = bitmap_new(core->machine->node_count);
    EACH_VALUE (const struct job, job, core->jobs->active) {
        const struct occupancy *occupancy = job->run->occupancy;
        if (occupancy->end <= draft->record->start_time ||
            g_strcmp0(job_spec(job)->reservation, draft->record->name) == 0)
            continue;
        for (size_t i = 0; i < occupancy->slot_count; i++)
            if (occupancy->slots[i].share)
                bitmap_set(busy, occupancy->slots[i].row);
    }
    const struct reservation *old = calendar_find(core, draft->record->name);
    if (old && old->record->start_time <= draft->record->start_time)
        bitmap_andnot(busy, old->nodes);
    return busy;
}

static bool check_free(const struct core *core, const struct reservation *draft, bitmap *busy, GError **err)
{
    EACH_ITEM (const struct reservation, other, core->calendar->reservations)
        if (bitmap_intersects(other->nodes, draft->nodes) && excludes(other, draft, true))
            return error_set(err, ERR__NODES_BUSY, "it would overlap reservation \"%s\", which takes the flag OVERLAP",
                             other->record->name);
    bitmap_and(busy, draft->nodes);
    return bitmap_is_empty(busy) || draft->flags & (RESERVATION_IGNORE_JOBS | RESERVATION_MAINT) ||
           error_set(err, ERR__NODES_BUSY, "jobs may still be running on %s then, which takes the flag IGNORE_JOBS",
                     machine_fold_nodes(core->machine, busy, draft->pool));
}

/* The nodes in service, of its partition and with its features, that no other reservation has then. */
static bitmap *find_eligible_nodes(struct core *core, const struct reservation *draft, GError **err)
{
    JobSpec spec = JOB_SPEC__INIT;
    spec.partition = draft->record->partition;
    spec.features = draft->record->features;
    const struct shape *shape = shape_acquire(core, &spec, err);
    if (!shape)
        return NULL;
    bitmap *nodes = bitmap_copy(shape->suitable);
    bitmap_and(nodes, ((const struct partition *)shape->partitions->pdata[0])->nodes);
    bitmap_and(nodes, core->machine->usable);
    shape_release(core, shape);
    EACH_ITEM (const struct reservation, other, core->calendar->reservations)
        if (excludes(other, draft, draft->flags & RESERVATION_OVERLAP))
            bitmap_andnot(nodes, other->nodes);
    return nodes;
}

static void fill_up(bitmap *chosen, size_t count, const bitmap *from, const bitmap *but_not)
{
    size_t have = bitmap_count(chosen);
    EACH_BIT (index, from) {
        if (have < count && !bitmap_test(chosen, index) && !(but_not && bitmap_test(but_not, index))) {
            bitmap_set(chosen, index);
            have++;
        }
    }
}

bool reservation_choose_nodes(struct core *core, struct reservation *draft, uint32_t count, GError **err)
{
    g_autoptr(bitmap) busy = find_busy_nodes(core, draft);
    if (count == 0)
        return check_free(core, draft, busy, err);
    g_autoptr(bitmap) eligible = find_eligible_nodes(core, draft, err);
    if (!eligible)
        return false;
    g_autoptr(bitmap) had = bitmap_copy(draft->nodes);
    bitmap_and(had, eligible);
    bitmap_clear_all(draft->nodes);
    fill_up(draft->nodes, count, had, busy);
    fill_up(draft->nodes, count, eligible, busy);
    if (draft->flags & (RESERVATION_IGNORE_JOBS | RESERVATION_MAINT))
        fill_up(draft->nodes, count, eligible, NULL);
    return bitmap_count(draft->nodes) == count ||
           error_set(err, ERR__NODES_BUSY, "only %zu suitable nodes of partition \"%s\" are free then, not %u",
                     bitmap_count(draft->nodes), draft->record->partition, count);
}
