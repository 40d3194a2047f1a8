#include "cluster/job/place.h"

static Placement *place_in_own_partitions(struct search search, arena *pool)
{
    EACH_ITEM (const struct partition, partition, search.shape->partitions) {
        search.partition = partition;
        Placement *placement = place_shape(&search, pool);
        if (placement)
            return placement;
    }
    return NULL;
}

/* Of those not placed yet, the one with the fewest nodes to choose from, which the others must not take first. */
static size_t pickiest_component(const struct job *job, const Placement **placed)
{
    size_t best = 0, fewest = SIZE_MAX;
    for (size_t i = 0; i < job->component_count; i++) {
        const struct shape *shape = job->components[i].spec->shape;
        size_t count = shape->required ? 0 : bitmap_count(shape->suitable);
        if (!placed[i] && count < fewest) {
            best = i;
            fewest = count;
        }
    }
    return best;
}

const Placement **place_job(const struct job *job, struct search search, arena *pool)
{
    const Placement **placed = ARENA_NEW(pool, const Placement *, job->component_count);
    g_autoptr(bitmap) candidates = bitmap_copy(search.candidates);
    search.candidates = candidates;
    search.uid = job->status.uid;
    for (size_t done = 0; done < job->component_count; done++) {
        size_t i = job->component_count == 1 ? 0 : pickiest_component(job, placed);
        search.shape = job->components[i].spec->shape;
        placed[i] = i == 0 ? place_shape(&search, pool) : place_in_own_partitions(search, pool);
        if (!placed[i])
            return NULL;
        for (size_t j = 0; j < placed[i]->n_shares; j++)
            bitmap_clear(candidates, machine_node(search.machine, placed[i]->shares[j]->node)->index);
    }
    return placed;
}

uint64_t licenses_wanted(const struct job *job, const struct license *license)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < job->component_count; i++)
        wanted += tres_count(TRES_LIST(job->components[i].spec->shape, licenses), license->name);
    return wanted;
}

bool lookahead_has_licenses(const struct lookahead *lookahead, const struct job *job)
{
    const GPtrArray *licenses = lookahead->timeline->machine->licenses;
    for (size_t i = 0; i < licenses->len; i++) {
        const struct license *license = licenses->pdata[i];
        uint64_t wanted = licenses_wanted(job, license);
        if (wanted && wanted + lookahead_license(lookahead, i) > license->total)
            return false;
    }
    return true;
}
