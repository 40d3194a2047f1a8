#include "dbd/catalog/create.h"

#include <string.h>

static struct record *ensure(policy_catalog *catalog, const struct record *model)
{
    struct record *record = catalog_find(catalog, model);

    if (!record)
        return catalog_add(catalog, model);
    record->line = catalog->line;
    return record;
}

struct record *create_named(policy_catalog *catalog, enum kind kind, const char *name)
{
    struct record model = {kind};

    model.values[kinds[kind].name] = name;
    if (kind == KIND_QOS || kind == KIND_ACCOUNT)
        model.values[ATTR_DESCRIPTION] = name;
    return ensure(catalog, &model);
}

struct record *create_cluster(policy_catalog *catalog, const char *name, GError **err)
{
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")]) {
        error_set(err, ERR__BAD_INPUT, "bad cluster name \"%s\": it may hold only letters, digits, _ and -", name);
        return NULL;
    }
    const char *qos = catalog_named(catalog, KIND_QOS, NORMAL) ? NORMAL : "";
    struct record *cluster = create_named(catalog, KIND_CLUSTER, name);

    ensure(catalog,
           KEY(ASSOCIATION, [ATTR_CLUSTER] = name, [ATTR_ACCOUNT] = ROOT, [ATTR_SHARES] = "1", [ATTR_QOS] = qos));
    if (!cluster->id)
        create_membership(catalog,
                          KEY(ASSOCIATION, [ATTR_CLUSTER] = name, [ATTR_ACCOUNT] = ROOT, [ATTR_USER] = ROOT,
                              [ATTR_IS_DEFAULT] = IS_DEFAULT),
                          NULL);
    return cluster;
}

struct record *create_account(policy_catalog *catalog, const char *cluster, const char *name, const char *parent,
                              GError **err)
{
    const char *organization = g_str_equal(parent, ROOT) ? name : parent;

    if (!catalog_require(catalog, KIND_CLUSTER, cluster, err))
        return NULL;
    if (!catalog_require_on(catalog, cluster, parent, err)) {
        error_prefix(err, "bad parent of account \"%s\"", name);
        return NULL;
    }
    ensure(catalog, KEY(ACCOUNT, [ATTR_ACCOUNT] = name, [ATTR_DESCRIPTION] = name, [ATTR_ORGANIZATION] = organization));
    return ensure(
        catalog,
        KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = name, [ATTR_PARENT] = parent, [ATTR_SHARES] = "1"));
}

struct record *create_membership(policy_catalog *catalog, const struct record *key, GError **err)
{
    struct record model = *key;

    if (!catalog_require(catalog, KIND_CLUSTER, key->values[ATTR_CLUSTER], err) ||
        !catalog_require_on(catalog, key->values[ATTR_CLUSTER], key->values[ATTR_ACCOUNT], err))
        return NULL;
    create_named(catalog, KIND_USER, key->values[ATTR_USER]);
    model.values[ATTR_SHARES] = "1";
    return ensure(catalog, &model);
}

struct record *create_allocation(policy_catalog *catalog, const char *name, const char *account, GError **err)
{
    if (!catalog_require(catalog, KIND_ACCOUNT, account, err))
        return NULL;

    struct record *allocation = ensure(
        catalog, KEY(ALLOCATION, [ATTR_ALLOCATION] = name, [ATTR_ACCOUNT] = account, [ATTR_CREATED] = catalog->now));
    if (g_str_equal(allocation->values[ATTR_ACCOUNT], account))
        return allocation;
    error_set(err, ERR__EXISTS, "allocation \"%s\" belongs to account \"%s\"", name, allocation->values[ATTR_ACCOUNT]);
    return NULL;
}

struct record *create_coordinator(policy_catalog *catalog, const char *account, const char *user, GError **err)
{
    if (!catalog_require(catalog, KIND_ACCOUNT, account, err) || !catalog_require(catalog, KIND_USER, user, err))
        return NULL;
    return ensure(catalog, KEY(COORDINATOR, [ATTR_ACCOUNT] = account, [ATTR_USER] = user));
}

struct record *create_wckey(policy_catalog *catalog, const char *cluster, const char *user, const char *name,
                            GError **err)
{
    if (!catalog_require(catalog, KIND_CLUSTER, cluster, err) || !catalog_require(catalog, KIND_USER, user, err))
        return NULL;
    return ensure(catalog, KEY(WCKEY, [ATTR_CLUSTER] = cluster, [ATTR_USER] = user, [ATTR_WCKEY] = name));
}
