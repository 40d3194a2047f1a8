/* sacctmgr load of a committee's spreadsheet. A row sets what it gives and leaves the rest, so loading it again changes
 * nothing. An unknown account is more likely misspelt than new, so one is added only if its row names a parent. */
#include "dbd/admin/actions.h"

#include "common/text/list.h"
#include "dbd/admin/assign.h"
#include "dbd/catalog/create.h"

static bool set(policy_catalog *catalog, struct target target, enum attribute attribute, const char *text, GError **err)
{
    return !text || assign(catalog, target, (struct clause){attribute, TERM__FORM__EQUAL, text}, err);
}

static bool grant_on_cluster(policy_catalog *catalog, const GrantRow *grant, const char *account, const char *cluster,
                             GError **err)
{
    struct target target = {.association = catalog_account_on(catalog, cluster, account)};
    const char *parent = grant->parent ? assign_name(catalog, ATTR_PARENT, grant->parent, err) : NULL;

    if (grant->parent && !parent)
        return false;
    if (parent && !(target.association = create_account(catalog, cluster, account, parent, err)))
        return false;
    return set(catalog, target, ATTR_PARENT, parent, err) && set(catalog, target, ATTR_SHARES, grant->shares, err);
}

/* Without clusters named, a row is for those that have its account; a new account goes wherever its parent is. */
static bool concerns(const policy_catalog *catalog, const GrantRow *grant, const char *account, const char *cluster)
{
    g_autofree char *parent = g_ascii_strdown(grant->parent ? grant->parent : "", -1);
    const struct record *known = catalog_named(catalog, KIND_ACCOUNT, account);

    if (grant->clusters)
        return list_contains_any_case(grant->clusters, cluster);
    return catalog_account_on(catalog, cluster, known && known->id ? account : parent) != NULL;
}

static bool check_clusters(const policy_catalog *catalog, const GrantRow *grant, const char *account, GError **err)
{
    g_autofree char *names = g_ascii_strdown(grant->clusters ? grant->clusters : "", -1);
    g_autoptr(GPtrArray) clusters = list_split(names);

    EACH_ITEM (const char, cluster, clusters)
        if (!catalog_require(catalog, KIND_CLUSTER, cluster, err) ||
            (!grant->parent && !catalog_require_on(catalog, cluster, account, err)))
            return false;
    return true;
}

static bool grant_shares(policy_catalog *catalog, const GrantRow *grant, const char *account, GError **err)
{
    if (!check_clusters(catalog, grant, account, err))
        return false;
    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER])
        if (concerns(catalog, grant, account, cluster->values[ATTR_CLUSTER]) &&
            !grant_on_cluster(catalog, grant, account, cluster->values[ATTR_CLUSTER], err))
            return false;
    if (catalog_named(catalog, KIND_ACCOUNT, account))
        return true;
    if (grant->parent)
        return error_set(err, ERR__NOT_FOUND, "parent \"%s\" doesn't exist: its row must come first", grant->parent);
    return error_set(err, ERR__NOT_FOUND, "account \"%s\" doesn't exist: to add it, give it a Parent", account);
}

static const char *time_value(arena *pool, bool is_set, int64_t when)
{
    return is_set ? arena_printf(pool, "%" G_GINT64_FORMAT, when) : NULL;
}

static bool grant_hours(policy_catalog *catalog, const GrantRow *grant, const char *account, GError **err)
{
    const char *name = assign_name(catalog, ATTR_ALLOCATION, grant->allocation, err);
    struct target target = {name ? create_allocation(catalog, name, account, err) : NULL};

    return target.owner && set(catalog, target, ATTR_HOURS, value_of_hours(catalog->pool, grant->hours), err) &&
           set(catalog, target, ATTR_OPENS, time_value(catalog->pool, grant->has_start_time, grant->start_time), err) &&
           set(catalog, target, ATTR_CLOSES, time_value(catalog->pool, grant->has_end_time, grant->end_time), err) &&
           set(catalog, target, ATTR_POOL, grant->pool, err) &&
           set(catalog, target, ATTR_ALLOCATION_CLUSTERS, grant->clusters, err);
}

bool action_load_grants(policy_catalog *catalog, const AdminEdit *edit, GError **err)
{
    if (edit->n_conditions > 0)
        return error_set(err, ERR__BAD_INPUT, "a spreadsheet takes no option \"%s\": give it a column of Clusters",
                         edit->conditions[0]->name);
    for (size_t i = 0; i < edit->n_grants; i++) {
        const GrantRow *grant = edit->grants[i];

        catalog->line = grant->line;
        const char *account = assign_name(catalog, ATTR_ACCOUNT, grant->account, err);
        if (!account || !grant_shares(catalog, grant, account, err) ||
            (grant->allocation && !grant_hours(catalog, grant, account, err)))
            return false;
    }
    catalog->line = 0;
    return true;
}
