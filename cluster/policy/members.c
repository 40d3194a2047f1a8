#include "cluster/policy/members.h"

#include "cluster/policy/index.h"
#include "cluster/policy/policy.h"
#include "common/base/limits.h"
#include "common/policy/departure.h"
#include "common/text/list.h"

Member *const *members_all(const struct core *core, size_t *count)
{
    const Policy *policy = policy_current(core);
    *count = policy ? policy->n_members : 0;
    return policy ? policy->members : NULL;
}

const Member *members_find(const struct core *core, const char *cluster)
{
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(members[i]->cluster, cluster))
            return members[i];
    return NULL;
}

const char *members_origin(const struct core *core, uint32_t job_id)
{
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i]->number == job_id >> JOB_ID_LOCAL_BITS && !g_str_equal(members[i]->cluster, core->name))
            return g_intern_string(members[i]->cluster);
    return NULL;
}

const Departure *members_departure(const struct core *core)
{
    const Policy *policy = policy_current(core);
    return policy ? policy->departure : NULL;
}

bool members_is_foreign(const struct core *core, const char *cluster)
{
    const Departure *departure = members_departure(core);
    return !names_include(departure->clusters, departure->n_clusters, cluster);
}

bool members_is_parted(const struct core *core, const char *cluster)
{
    const Policy *policy = policy_current(core);
    return policy && (names_include(policy->departed, policy->n_departed, cluster) ||
                      (departure_is_done(policy->departure) && members_is_foreign(core, cluster)));
}

static bool has_feature(const Member *member, const char *feature)
{
    for (size_t i = 0; member && i < member->n_features; i++)
        if (g_ascii_strcasecmp(member->features[i], feature) == 0)
            return true;
    return false;
}

/* "a,b" asks for any of them, and "!a,b" for none. */
static GPtrArray *named_features(const char *constraint)
{
    return list_split(constraint && *constraint == '!' ? constraint + 1 : constraint);
}

static bool meets_constraint(const Member *member, const char *constraint)
{
    g_autoptr(GPtrArray) features = named_features(constraint);
    bool has_any = false;
    EACH_ITEM (const char, feature, features)
        has_any |= has_feature(member, feature);
    return has_any != (*constraint == '!');
}

bool members_permitted(const struct core *core, const JobSpec *spec, const char *cluster, bool at_this_site)
{
    if (!spec->clusters && !spec->cluster_features)
        return at_this_site;
    bool listed = !spec->clusters || list_contains_any_case(spec->clusters, "all") ||
                  list_contains_any_case(spec->clusters, cluster);
    return listed && (!spec->cluster_features || meets_constraint(members_find(core, cluster), spec->cluster_features));
}

bool members_check_features(const struct core *core, const JobSpec *spec, GError **err)
{
    if (!spec->cluster_features)
        return true;
    size_t count;
    Member *const *members = members_all(core, &count);
    g_autoptr(GPtrArray) features = named_features(spec->cluster_features);
    EACH_ITEM (const char, feature, features) {
        bool known = false;
        for (size_t i = 0; i < count; i++)
            known |= has_feature(members[i], feature);
        if (!known)
            return error_set(err, ERR__INVALID_CLUSTER_FEATURE, "no cluster of the federation has \"%s\"", feature);
    }
    return true;
}

bool members_check_accepts(const struct core *core, const JobSpec *spec, GError **err)
{
    const Member *self = members_find(core, core->name);
    if (!members_permitted(core, spec, core->name, true))
        return error_set(err, ERR__DISABLED, "cluster \"%s\" is not among those that the job asks for", core->name);
    if (self && self->state != MEMBER__STATE__ACTIVE)
        return error_set(err, ERR__DISABLED, "cluster \"%s\" is %s and takes no new jobs", core->name,
                         self->state == MEMBER__STATE__INACTIVE ? "inactive" : "draining");
    return true;
}
