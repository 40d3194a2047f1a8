#include "dbd/policy/departures.h"

#include "common/base/pb.h"
#include "common/policy/departure.h"

static const ClusterEntry *find_entry(const Directory *known, const char *cluster)
{
    for (size_t i = 0; i < known->n_clusters; i++)
        if (g_str_equal(known->clusters[i]->name, cluster))
            return known->clusters[i];
    g_assert_not_reached();
}

static bool share_site(const ClusterEntry *one, const ClusterEntry *other)
{
    return g_strcmp0(one->site, other->site) == 0;
}

static void part_members(Policy *policy, const Directory *known, const ClusterEntry *own)
{
    size_t kept = 0;

    for (size_t i = 0; i < policy->n_members; i++) {
        Member *member = policy->members[i];
        const ClusterEntry *other = find_entry(known, member->cluster);
        const bool is_foreign = !share_site(own, other);

        if (is_foreign && (departure_is_done(own->departure) || departure_is_done(other->departure)))
            continue;
        if (is_foreign && member->state == MEMBER__STATE__ACTIVE &&
            (departure_is_under_way(own->departure) || departure_is_under_way(other->departure)))
            member->state = MEMBER__STATE__DRAIN;
        policy->members[kept++] = member;
    }
    policy->n_members = kept;
}

void departures_apply(Policy *policy, const Directory *known, arena *pool)
{
    const ClusterEntry *own = find_entry(known, policy->cluster);

    policy->departure = own->departure ? pb_copy(pool, own->departure) : NULL;
    for (size_t i = 0; i < known->n_clusters; i++) {
        const ClusterEntry *other = known->clusters[i];

        if (share_site(own, other) && policy->departure)
            PB_ADD(pool, policy->departure, clusters, other->name);
        else if (departure_is_done(other->departure))
            PB_ADD(pool, policy, departed, other->name);
    }
    part_members(policy, known, own);
    if (departure_is_done(own->departure))
        policy->n_allocations = 0;
}
