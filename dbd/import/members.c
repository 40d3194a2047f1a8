#include "dbd/import/members.h"

#include "dbd/admin/assign.h"
#include "dbd/catalog/create.h"

static bool respell(const catalog *all, enum attribute attribute, const char **name, GError **err)
{
    *name = assign_name(all, attribute, *name, err);
    return *name != NULL;
}

static void track_resources(catalog *all, const JobView *job)
{
    for (size_t i = 0; i < job->n_allocated; i++)
        if (!catalog_named(all, KIND_TRES, job->allocated[i]->name))
            create_named(all, KIND_TRES, job->allocated[i]->name);
}

bool members_admit(catalog *all, const char *cluster, JobView *job, GError **err)
{
    JobSpec *spec = job->spec;

    if (!respell(all, ATTR_USER, &job->user, err) ||
        (spec->account && !respell(all, ATTR_ACCOUNT, &spec->account, err)))
        return false;
    track_resources(all, job);
    if (!spec->account)
        return true;

    const struct record *key =
        KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = spec->account, [ATTR_USER] = job->user);
    if (!catalog_account_on(all, cluster, spec->account) && !create_account(all, cluster, spec->account, ROOT, err))
        return false;
    return catalog_find(all, key) || create_membership(all, key, err);
}

static const char *parent_of(const catalog *all, const char *cluster, const char *account)
{
    return catalog_account_on(all, cluster, account)->values[ATTR_PARENT];
}

const char **members_path(const catalog *all, const char *cluster, const char *account, size_t *depth)
{
    *depth = 0;
    for (const char *above = account; above; above = parent_of(all, cluster, above))
        ++*depth;

    const char **path = ARENA_NEW(all->pool, const char *, *depth);
    for (size_t i = *depth; i > 0; account = parent_of(all, cluster, account))
        path[--i] = account;
    return path;
}

uint32_t members_added(const catalog *all, enum kind kind)
{
    uint32_t count = 0;

    EACH_ITEM (const struct record, record, all->touched)
        count += record->kind == kind && record_change(record) == CHANGE_ADDED;
    return count;
}
