#include "dbd/catalog/create.h"

#include <string.h>

static struct record *ensure(catalog *all, const struct record *model)
{
    struct record *record = catalog_find(all, model);

    if (!record)
        return catalog_add(all, model);
    record->line = all->line;
    return record;
}

struct record *create_named(catalog *all, enum kind kind, const char *name)
{
    struct record model = {kind};

    model.values[kinds[kind].name] = name;
    if (kind == KIND_QOS || kind == KIND_ACCOUNT)
        model.values[ATTR_DESCRIPTION] = name;
    return ensure(all, &model);
}

struct record *create_cluster(catalog *all, const char *name, GError **err)
{
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")]) {
        error_set(err, ERR__BAD_INPUT, "bad cluster name \"%s\": it may hold only letters, digits, _ and -", name);
        return NULL;
    }
    const char *qos = catalog_named(all, KIND_QOS, NORMAL) ? NORMAL : "";
    struct record *cluster = create_named(all, KIND_CLUSTER, name);

    ensure(all, KEY(ASSOCIATION, [ATTR_CLUSTER] = name, [ATTR_ACCOUNT] = ROOT, [ATTR_SHARES] = "1", [ATTR_QOS] = qos));
    if (!cluster->id)
        create_membership(all,
                          KEY(ASSOCIATION, [ATTR_CLUSTER] = name, [ATTR_ACCOUNT] = ROOT, [ATTR_USER] = ROOT,
                              [ATTR_IS_DEFAULT] = IS_DEFAULT),
                          NULL);
    return cluster;
}

struct record *create_account(catalog *all, const char *cluster, const char *name, const char *parent, GError **err)
{
    const char *organization = g_str_equal(parent, ROOT) ? name : parent;

    if (!catalog_require(all, KIND_CLUSTER, cluster, err))
        return NULL;
    if (!catalog_require_on(all, cluster, parent, err)) {
        error_prefix(err, "bad parent of account \"%s\"", name);
        return NULL;
    }
    ensure(all, KEY(ACCOUNT, [ATTR_ACCOUNT] = name, [ATTR_DESCRIPTION] = name, [ATTR_ORGANIZATION] = organization));
    return ensure(
        all,
        KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = name, [ATTR_PARENT] = parent, [ATTR_SHARES] = "1"));
}

struct record *create_membership(catalog *all, const struct record *key, GError **err)
{
    struct record model = *key;

    if (!catalog_require(all, KIND_CLUSTER, key->values[ATTR_CLUSTER], err) ||
        !catalog_require_on(all, key->values[ATTR_CLUSTER], key->values[ATTR_ACCOUNT], err))
        return NULL;
    create_named(all, KIND_USER, key->values[ATTR_USER]);
    model.values[ATTR_SHARES] = "1";
    return ensure(all, &model);
}

struct record *create_allocation(catalog *all, const char *name, const char *account, GError **err)
{
    if (!catalog_require(all, KIND_ACCOUNT, account, err))
        return NULL;

    struct record *allocation =
        ensure(all, KEY(ALLOCATION, [ATTR_ALLOCATION] = name, [ATTR_ACCOUNT] = account, [ATTR_CREATED] = all->now));
    if (g_str_equal(allocation->values[ATTR_ACCOUNT], account))
        return allocation;
    error_set(err, ERR__EXISTS, "allocation \"%s\" belongs to account \"%s\"", name, allocation->values[ATTR_ACCOUNT]);
    return NULL;
}

struct record *create_coordinator(catalog *all, const char *account, const char *user, GError **err)
{
    if (!catalog_require(all, KIND_ACCOUNT, account, err) || !catalog_require(all, KIND_USER, user, err))
        return NULL;
    return ensure(all, KEY(COORDINATOR, [ATTR_ACCOUNT] = account, [ATTR_USER] = user));
}

struct record *create_wckey(catalog *all, const char *cluster, const char *user, const char *name, GError **err)
{
    if (!catalog_require(all, KIND_CLUSTER, cluster, err) || !catalog_require(all, KIND_USER, user, err))
        return NULL;
    return ensure(all, KEY(WCKEY, [ATTR_CLUSTER] = cluster, [ATTR_USER] = user, [ATTR_WCKEY] = name));
}
