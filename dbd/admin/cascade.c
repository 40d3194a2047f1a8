#include "dbd/admin/cascade.h"

#include "dbd/admin/assign.h"

/* A user who has a role stays, since a role needs no association. */
static bool is_needed(const policy_catalog *catalog, const struct record *user)
{
    EACH_RECORD (record, catalog_of_user(catalog, user->values[ATTR_USER]))
        if (record->kind == KIND_ASSOCIATION ||
            (record->kind == KIND_COORDINATOR && catalog_named(catalog, KIND_ACCOUNT, record->values[ATTR_ACCOUNT])))
            return true;
    return user->values[ATTR_ADMIN_LEVEL] || user->values[ATTR_SITE_LEVELS];
}

static void delete_orphans(policy_catalog *catalog, enum kind kind)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    EACH_ITEM (struct record, record, catalog->touched) {
        const char *name = record->values[kinds[kind].name];
        struct record *owner =
            record->kind == KIND_ASSOCIATION && record->is_deleted && name ? catalog_named(catalog, kind, name) : NULL;

        if (owner && g_hash_table_add(seen, owner) && !g_str_equal(name, ROOT) &&
            !(kind == KIND_USER ? is_needed(catalog, owner) : catalog_is_on_any_cluster(catalog, name)))
            catalog_delete(catalog, owner);
    }
}

static void delete_dangling(policy_catalog *catalog, enum kind kind, enum kind refers_to)
{
    EACH_RECORD (record, catalog->records[kind])
        if (!catalog_named(catalog, refers_to, record->values[kinds[refers_to].name]))
            catalog_delete(catalog, record);
}

static void remove_from_lists(policy_catalog *catalog, enum kind kind, enum attribute list, const char *name)
{
    EACH_RECORD (record, catalog->records[kind])
        if (record->values[list])
            catalog_set(catalog, record, list, value_without(catalog->pool, list, record->values[list], name));
}

static void forget_deleted(policy_catalog *catalog)
{
    EACH_ITEM (struct record, qos, catalog->records[KIND_QOS]) {
        if (!qos->is_deleted)
            continue;
        remove_from_lists(catalog, KIND_ASSOCIATION, ATTR_QOS, qos->values[ATTR_NAME]);
        remove_from_lists(catalog, KIND_QOS, ATTR_PREEMPT, qos->values[ATTR_NAME]);
    }
    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER])
        if (cluster->values[ATTR_FEDERATION] &&
            !catalog_named(catalog, KIND_FEDERATION, cluster->values[ATTR_FEDERATION]))
            assign_federation(catalog, cluster, NULL, NULL);
    delete_dangling(catalog, KIND_COORDINATOR, KIND_ACCOUNT);
    delete_dangling(catalog, KIND_COORDINATOR, KIND_USER);
    delete_dangling(catalog, KIND_WCKEY, KIND_USER);
    delete_dangling(catalog, KIND_WCKEY, KIND_CLUSTER);
    delete_dangling(catalog, KIND_ALLOCATION, KIND_ACCOUNT);
    delete_dangling(catalog, KIND_CREDIT, KIND_ALLOCATION);
}

/* Failing one that was chosen, the default is the oldest. */
static void keep_default(policy_catalog *catalog, enum kind kind, const char *user, const char *cluster)
{
    const struct record *chosen = catalog_default(catalog, kind, user, cluster);

    EACH_RECORD (record, catalog_of_user(catalog, user))
        if (!chosen && record->kind == kind && g_str_equal(record->values[ATTR_CLUSTER], cluster))
            chosen = record;
    if (chosen)
        assign_default(catalog, chosen);
}

static void keep_defaults(policy_catalog *catalog)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    EACH_ITEM (struct record, record, catalog->touched) {
        const char *user = record->values[ATTR_USER];
        const char *cluster = record->values[ATTR_CLUSTER];

        if (user && cluster && g_hash_table_add(seen, g_strdup_printf("%d %s %s", record->kind, cluster, user)))
            keep_default(catalog, record->kind, user, cluster);
    }
}

void cascade_changes(policy_catalog *catalog)
{
    catalog->cascading = true;
    delete_orphans(catalog, KIND_ACCOUNT);
    delete_orphans(catalog, KIND_USER);
    forget_deleted(catalog);
    keep_defaults(catalog);
    catalog->cascading = false;
}
