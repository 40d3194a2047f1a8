#include "dbd/admin/cascade.h"

#include "dbd/admin/assign.h"

/* A user who has a role stays, since a role needs no association. */
static bool is_needed(const catalog *all, const struct record *user)
{
    EACH_RECORD (record, catalog_of_user(all, user->values[ATTR_USER]))
        if (record->kind == KIND_ASSOCIATION ||
            (record->kind == KIND_COORDINATOR && catalog_named(all, KIND_ACCOUNT, record->values[ATTR_ACCOUNT])))
            return true;
    return user->values[ATTR_ADMIN_LEVEL] != NULL;
}

static void delete_orphans(catalog *all, enum kind kind)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    EACH_ITEM (struct record, record, all->touched) {
        const char *name = record->values[kinds[kind].name];
        struct record *owner =
            record->kind == KIND_ASSOCIATION && record->is_deleted && name ? catalog_named(all, kind, name) : NULL;

        if (owner && g_hash_table_add(seen, owner) && !g_str_equal(name, ROOT) &&
            !(kind == KIND_USER ? is_needed(all, owner) : catalog_is_placed(all, name)))
            catalog_delete(all, owner);
    }
}

static void delete_dangling(catalog *all, enum kind kind, enum kind refers_to)
{
    EACH_RECORD (record, all->records[kind])
        if (!catalog_named(all, refers_to, record->values[kinds[refers_to].name]))
            catalog_delete(all, record);
}

static void strike_name(catalog *all, enum kind kind, enum attribute list, const char *name)
{
    EACH_RECORD (record, all->records[kind])
        if (record->values[list])
            catalog_set(all, record, list, value_without(all->pool, list, record->values[list], name));
}

static void forget_deleted(catalog *all)
{
    EACH_ITEM (struct record, qos, all->records[KIND_QOS]) {
        if (!qos->is_deleted)
            continue;
        strike_name(all, KIND_ASSOCIATION, ATTR_QOS, qos->values[ATTR_NAME]);
        strike_name(all, KIND_QOS, ATTR_PREEMPT, qos->values[ATTR_NAME]);
    }
    EACH_RECORD (cluster, all->records[KIND_CLUSTER])
        if (cluster->values[ATTR_FEDERATION] && !catalog_named(all, KIND_FEDERATION, cluster->values[ATTR_FEDERATION]))
            assign_federation(all, cluster, NULL, NULL);
    delete_dangling(all, KIND_COORDINATOR, KIND_ACCOUNT);
    delete_dangling(all, KIND_COORDINATOR, KIND_USER);
    delete_dangling(all, KIND_WCKEY, KIND_USER);
    delete_dangling(all, KIND_WCKEY, KIND_CLUSTER);
    delete_dangling(all, KIND_ALLOCATION, KIND_ACCOUNT);
    delete_dangling(all, KIND_CREDIT, KIND_ALLOCATION);
}

/* Failing one that was chosen, the default is the oldest. */
static void keep_default(catalog *all, enum kind kind, const char *user, const char *cluster)
{
    const struct record *chosen = catalog_default(all, kind, user, cluster);

    EACH_RECORD (record, catalog_of_user(all, user))
        if (!chosen && record->kind == kind && g_str_equal(record->values[ATTR_CLUSTER], cluster))
            chosen = record;
    if (chosen)
        assign_default(all, chosen);
}

static void keep_defaults(catalog *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    EACH_ITEM (struct record, record, all->touched) {
        const char *user = record->values[ATTR_USER];
        const char *cluster = record->values[ATTR_CLUSTER];

        if (user && cluster && g_hash_table_add(seen, g_strdup_printf("%d %s %s", record->kind, cluster, user)))
            keep_default(all, record->kind, user, cluster);
    }
}

void settle(catalog *all)
{
    all->settling = true;
    delete_orphans(all, KIND_ACCOUNT);
    delete_orphans(all, KIND_USER);
    forget_deleted(all);
    keep_defaults(all);
    all->settling = false;
}
