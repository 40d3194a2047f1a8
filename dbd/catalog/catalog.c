/* Records, their indexes, and the list of those that an edit has touched. */
#include "dbd/catalog/catalog.h"

#include "common/conf/conf.h"
#include "common/text/suggestion.h"

static unsigned hash_key(const void *item)
{
    const struct record *record = item;
    unsigned hash = record->kind;

    for (const enum attribute *key = kinds[record->kind].key; *key; key++)
        hash = hash * 1000003 + (record->values[*key] ? g_str_hash(record->values[*key]) : 0);
    return hash;
}

int record_compare(const void *left, const void *right)
{
    const struct record *first = *(const struct record *const *)left;
    const struct record *second = *(const struct record *const *)right;
    int order = 0;

    for (const enum attribute *key = kinds[first->kind].key; *key && order == 0; key++)
        order = g_strcmp0(first->values[*key], second->values[*key]);
    return order;
}

static gboolean same_key(const void *left, const void *right)
{
    return ((const struct record *)left)->kind == ((const struct record *)right)->kind &&
           record_compare(&left, &right) == 0;
}

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static const GPtrArray *index_find(GHashTable *index, const char *name)
{
    static const GPtrArray none;
    const GPtrArray *records = g_hash_table_lookup(index, name);

    return records ? records : &none;
}

static void index_add(GHashTable *index, const char *name, struct record *record)
{
    if (!g_hash_table_contains(index, name))
        g_hash_table_insert(index, (char *)name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(index, name), record);
}

policy_catalog *catalog_new(arena *pool)
{
    policy_catalog *catalog = g_new(policy_catalog, 1);

    *catalog = (policy_catalog){
        .pool = pool,
        .version = POSITION__INIT,
        .touched = g_ptr_array_new(),
        .by_key = g_hash_table_new(hash_key, same_key),
        .by_user = index_new(),
        .coordinators = index_new(),
    };
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        catalog->records[kind] = g_ptr_array_new();
    return catalog;
}

void catalog_free(policy_catalog *catalog)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        g_ptr_array_unref(catalog->records[kind]);
    g_ptr_array_unref(catalog->touched);
    g_hash_table_unref(catalog->by_key);
    g_hash_table_unref(catalog->by_user);
    g_hash_table_unref(catalog->coordinators);
    g_free(catalog);
}

struct record *catalog_find(const policy_catalog *catalog, const struct record *key)
{
    return g_hash_table_lookup(catalog->by_key, key);
}

struct record *catalog_named(const policy_catalog *catalog, enum kind kind, const char *name)
{
    struct record key = {kind};

    key.values[kinds[kind].name] = name;
    return catalog_find(catalog, &key);
}

struct record *catalog_account_on(const policy_catalog *catalog, const char *cluster, const char *account)
{
    return catalog_find(catalog, KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = account));
}

bool catalog_is_on_any_cluster(const policy_catalog *catalog, const char *account)
{
    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER])
        if (catalog_account_on(catalog, cluster->values[ATTR_CLUSTER], account))
            return true;
    return false;
}

/* Accounts, users and allocations are taken to be private, whatever PrivateData says. */
static void suggest_name(const policy_catalog *catalog, enum kind kind, const char *typed, GError **err)
{
    const uint32_t private = PRIVATE_ACCOUNTS | PRIVATE_USERS;
    g_autoptr(GString) names = g_string_new(NULL);

    if (!catalog->editor || !typed)
        return;
    EACH_RECORD (record, catalog->records[kind])
        if (kind <= KIND_CLUSTER ||
            privacy_allows(private, private, catalog->editor, NULL, record->values[ATTR_ACCOUNT]))
            g_string_append_printf(names, "%s,", record->values[kinds[kind].name]);
    suggest(err, typed, names->str);
}

struct record *catalog_require(const policy_catalog *catalog, enum kind kind, const char *name, GError **err)
{
    struct record *record = catalog_named(catalog, kind, name);

    if (!record) {
        error_set(err, ERR__NOT_FOUND, "%s \"%s\" doesn't exist", kinds[kind].noun, name);
        suggest_name(catalog, kind, name, err);
    }
    return record;
}

struct record *catalog_require_on(const policy_catalog *catalog, const char *cluster, const char *account, GError **err)
{
    struct record *record = catalog_account_on(catalog, cluster, account);

    if (!record) {
        error_set(err, ERR__NOT_FOUND, "account \"%s\" doesn't exist on cluster \"%s\"", account, cluster);
        suggest_name(catalog, KIND_ACCOUNT, account, err);
    }
    return record;
}

const GPtrArray *catalog_of_user(const policy_catalog *catalog, const char *user)
{
    return index_find(catalog->by_user, user);
}

const GPtrArray *catalog_coordinators(const policy_catalog *catalog, const char *account)
{
    return index_find(catalog->coordinators, account);
}

struct record *catalog_default(const policy_catalog *catalog, enum kind kind, const char *user, const char *cluster)
{
    EACH_RECORD (record, catalog_of_user(catalog, user))
        if (record->kind == kind && record->values[ATTR_IS_DEFAULT] &&
            g_str_equal(record->values[ATTR_CLUSTER], cluster))
            return record;
    return NULL;
}

static void index_by_user(policy_catalog *catalog, struct record *record)
{
    if (record->values[ATTR_USER] && record->kind != KIND_USER)
        index_add(catalog->by_user, record->values[ATTR_USER], record);
}

struct record *catalog_insert(policy_catalog *catalog, const struct record *model)
{
    struct record *record = arena_copy(catalog->pool, model, sizeof *model);

    g_ptr_array_add(catalog->records[record->kind], record);
    g_hash_table_add(catalog->by_key, record);
    index_by_user(catalog, record);
    if (record->kind == KIND_COORDINATOR)
        index_add(catalog->coordinators, record->values[ATTR_ACCOUNT], record);
    return record;
}

static void touch(policy_catalog *catalog, struct record *record)
{
    if (record->is_touched)
        return;
    record->is_touched = true;
    record->is_consequence = catalog->cascading;
    if (record->id)
        record->before = arena_copy(catalog->pool, record->values, sizeof record->values);
    g_ptr_array_add(catalog->touched, record);
}

struct record *catalog_add(policy_catalog *catalog, const struct record *model)
{
    struct record *record = catalog_insert(catalog, model);

    record->line = catalog->line;
    touch(catalog, record);
    return record;
}

void catalog_set(policy_catalog *catalog, struct record *record, enum attribute attribute, const char *value)
{
    if (g_strcmp0(record->values[attribute], value) == 0)
        return;
    touch(catalog, record);
    if (!attribute_is_key_of(attribute, record->kind)) {
        record->values[attribute] = value;
        return;
    }
    g_hash_table_remove(catalog->by_key, record);
    if (attribute == ATTR_USER && record->kind != KIND_USER)
        g_ptr_array_remove(g_hash_table_lookup(catalog->by_user, record->values[ATTR_USER]), record);
    record->values[attribute] = value;
    g_hash_table_add(catalog->by_key, record);
    if (attribute == ATTR_USER)
        index_by_user(catalog, record);
}

void catalog_delete(policy_catalog *catalog, struct record *record)
{
    touch(catalog, record);
    record->is_deleted = true;
    g_hash_table_remove(catalog->by_key, record);
}

void catalog_reset_usage(policy_catalog *catalog, struct record *record)
{
    touch(catalog, record);
    record->resets_usage = true;
}

const char *record_stored(const struct record *record, enum attribute attribute)
{
    if (!record->is_touched)
        return record->values[attribute];
    return record->before ? record->before[attribute] : NULL;
}

bool record_differs(const struct record *record, enum attribute attribute)
{
    return g_strcmp0(record_stored(record, attribute), record->values[attribute]) != 0;
}

enum change record_change(const struct record *record)
{
    if (!record->is_touched)
        return CHANGE_NONE;
    if (!record->before)
        return record->is_deleted ? CHANGE_NONE : CHANGE_ADDED;
    if (record->is_deleted)
        return CHANGE_DELETED;
    EACH_STORED (attribute, record->kind)
        if (record_differs(record, attribute))
            return CHANGE_MODIFIED;
    return record->resets_usage ? CHANGE_MODIFIED : CHANGE_NONE;
}

const char *record_subject(arena *pool, const struct record *record)
{
    const enum attribute *key = kinds[record->kind].key;

    if (!key[1])
        return record->values[*key];

    GString *text = g_string_new(NULL);
    for (; *key; key++)
        if (record->values[*key])
            g_string_append_printf(text, "%s%c = %s", text->len ? " " : "", *attributes[*key].name,
                                   record->values[*key]);
    return arena_adopt(pool, g_string_free(text, false));
}
