/* Most settings change one value. Those that do more have a row in the table at the end. */
#include "dbd/admin/assign.h"

#include <string.h>

#include "common/text/list.h"
#include "dbd/catalog/create.h"

enum {
    MAX_MEMBERS = 63
};

typedef bool assigner(policy_catalog *catalog, struct target target, struct clause clause, GError **err);

const char *assign_name(const policy_catalog *catalog, enum attribute attribute, const char *text, GError **err)
{
    const char *name = NULL;

    if (value_apply(catalog->pool, (struct clause){attribute, TERM__FORM__EQUAL, text}, &name, err) && !name)
        error_set(err, ERR__BAD_INPUT, "bad %s \"%s\": it needs a name", attributes[attribute].name, text);
    if (name && catalog->keeps_user_case && (attribute == ATTR_USER || attribute == ATTR_NEW_NAME))
        return arena_strdup(catalog->pool, text);
    return name;
}

static bool refer_to(policy_catalog *catalog, enum kind kind, const char *name, GError **err)
{
    return catalog->line ? create_named(catalog, kind, arena_strdup(catalog->pool, name))
                         : catalog_require(catalog, kind, name, err);
}

static bool check_references(policy_catalog *catalog, enum attribute attribute, const char *value, GError **err)
{
    const bool names_resources = attributes[attribute].type == VALUE_TRES;

    if (!names_resources && attribute != ATTR_QOS && attribute != ATTR_DEFAULT_QOS && attribute != ATTR_PREEMPT)
        return true;

    g_autoptr(GPtrArray) items = list_split(value);
    EACH_ITEM (char, item, items) {
        *strchrnul(item, '=') = '\0';
        if (!refer_to(catalog, names_resources ? KIND_TRES : KIND_QOS, item + strspn(item, "+-"), err))
            return error_prefix(err, "bad %s", attributes[attribute].name);
    }
    return true;
}

static bool refuse(struct target target, struct clause clause, GError **err)
{
    const struct record *record = target.owner ? target.owner : target.association;

    return error_set(err, ERR__BAD_INPUT, "%s is not a setting of this %s", attributes[clause.attribute].name,
                     kinds[record->kind].noun);
}

static bool is_per_association(struct clause clause)
{
    return clause.attribute != ATTR_CLUSTER && (attributes[clause.attribute].kinds & OF(ASSOCIATION));
}

static struct record *holder_of(struct target target, struct clause clause)
{
    if (target.owner && (attributes[clause.attribute].kinds & (1U << target.owner->kind)))
        return target.owner;
    return is_per_association(clause) ? target.association : NULL;
}

static bool assign_value(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    struct record *record = holder_of(target, clause);

    if (!record)
        return refuse(target, clause, err);

    const char *value = record->values[clause.attribute];
    if (!value_apply(catalog->pool, clause, &value, err) || !check_references(catalog, clause.attribute, value, err))
        return false;
    catalog_set(catalog, record, clause.attribute, value);
    return true;
}

static bool assign_parent(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    struct record *association = target.association;

    if (!association || !association->values[ATTR_PARENT])
        return error_set(err, ERR__BAD_INPUT, "only an account other than root has a Parent");

    const char *parent = assign_name(catalog, ATTR_PARENT, clause.text, err);
    if (!parent || !catalog_require_on(catalog, association->values[ATTR_CLUSTER], parent, err))
        return false;
    catalog_set(catalog, association, ATTR_PARENT, parent);
    return true;
}

static bool assign_raw_usage(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    struct record *record = holder_of(target, clause);

    if (!record)
        return refuse(target, clause, err);
    if (!g_str_equal(clause.text, "0"))
        return error_set(err, ERR__BAD_INPUT, "bad RawUsage \"%s\": it can only be reset to 0", clause.text);
    catalog_reset_usage(catalog, record);
    return true;
}

/* One past the highest, so that job ids do not at once point to another cluster; failing that, the lowest free. */
static unsigned next_number(const policy_catalog *catalog, const char *federation)
{
    uint64_t taken = 1;

    EACH_RECORD (member, catalog->records[KIND_CLUSTER])
        if (g_strcmp0(member->values[ATTR_FEDERATION], federation) == 0)
            taken |= UINT64_C(1) << value_number(member->values[ATTR_NUMBER]);

    const unsigned past_highest = g_bit_storage(taken);
    return past_highest <= MAX_MEMBERS ? past_highest : (unsigned)MAX(g_bit_nth_lsf(~taken, -1), 0);
}

bool assign_federation(policy_catalog *catalog, struct record *cluster, const char *federation, GError **err)
{
    if (g_strcmp0(cluster->values[ATTR_FEDERATION], federation) == 0)
        return true;
    if (federation && !catalog_require(catalog, KIND_FEDERATION, federation, err))
        return false;

    const unsigned number = federation ? next_number(catalog, federation) : 0;
    if (federation && number == 0)
        return error_set(err, ERR__TOO_LARGE, "federation \"%s\" already has %d clusters", federation, MAX_MEMBERS);
    catalog_set(catalog, cluster, ATTR_FEDERATION, federation);
    catalog_set(catalog, cluster, ATTR_NUMBER, federation ? arena_printf(catalog->pool, "%u", number) : NULL);
    catalog_set(catalog, cluster, ATTR_FEDERATION_STATE, federation ? "ACTIVE" : NULL);
    return true;
}

static bool assign_own_federation(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    const char *federation = NULL;

    return value_apply(catalog->pool, clause, &federation, err) &&
           assign_federation(catalog, target.owner, federation, err);
}

static bool assign_members(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    const char *federation = target.owner->values[ATTR_FEDERATION];
    const bool removes = clause.form == TERM__FORM__REMOVE;
    g_autoptr(GPtrArray) names = list_split(clause.text);

    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER])
        if (clause.form != TERM__FORM__ADD && g_strcmp0(cluster->values[ATTR_FEDERATION], federation) == 0 &&
            list_contains_any_case(clause.text, cluster->values[ATTR_CLUSTER]) == removes)
            assign_federation(catalog, cluster, NULL, NULL);
    EACH_ITEM (const char, text, names) {
        const char *name = assign_name(catalog, ATTR_CLUSTER, text, err);
        struct record *cluster = name ? catalog_require(catalog, KIND_CLUSTER, name, err) : NULL;

        if (!cluster || (!removes && !assign_federation(catalog, cluster, federation, err)))
            return false;
    }
    return true;
}

void assign_default(policy_catalog *catalog, const struct record *chosen)
{
    const enum attribute name = chosen->kind == KIND_WCKEY ? ATTR_WCKEY : ATTR_ACCOUNT;

    EACH_RECORD (record, catalog_of_user(catalog, chosen->values[ATTR_USER]))
        if (record->kind == chosen->kind && g_str_equal(record->values[ATTR_CLUSTER], chosen->values[ATTR_CLUSTER]))
            catalog_set(catalog, record, ATTR_IS_DEFAULT,
                        g_str_equal(record->values[name], chosen->values[name]) ? IS_DEFAULT : NULL);
}

/* Defaults and wckeys are kept for each cluster on which a user has an association. */
static const char *cluster_of(struct target target, struct clause clause, GError **err)
{
    if (!target.association)
        error_set(err, ERR__NOT_FOUND, "cannot set %s: user \"%s\" has no associations",
                  attributes[clause.attribute].name, target.owner->values[ATTR_USER]);
    return target.association ? target.association->values[ATTR_CLUSTER] : NULL;
}

static bool assign_default_account(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    const char *user = target.owner->values[ATTR_USER];
    const char *cluster = cluster_of(target, clause, err);
    const char *account = cluster ? assign_name(catalog, clause.attribute, clause.text, err) : NULL;

    if (!account)
        return false;
    EACH_RECORD (record, catalog_of_user(catalog, user))
        if (record->kind == KIND_ASSOCIATION && g_str_equal(record->values[ATTR_CLUSTER], cluster) &&
            g_str_equal(record->values[ATTR_ACCOUNT], account)) {
            assign_default(catalog, record);
            return true;
        }
    return error_set(err, ERR__NOT_FOUND,
                     "bad DefaultAccount: user \"%s\" is not associated with account \"%s\" on cluster \"%s\"", user,
                     account, cluster);
}

/* The wckey or coordinator that one name in such a setting stands for, added if need be. */
static struct record *create_link(policy_catalog *catalog, struct target target, struct clause clause, const char *text,
                                  GError **err)
{
    const char *const *owner = target.owner->values;
    const char *name =
        assign_name(catalog, target.owner->kind == KIND_ACCOUNT ? ATTR_USER : clause.attribute, text, err);

    if (!name)
        return NULL;
    /* A dump names all the accounts that a user coordinates, some of which may be on other clusters. */
    if (clause.attribute == ATTR_COORDINATORS && catalog->line && owner[ATTR_USER])
        create_named(catalog, KIND_ACCOUNT, name);
    if (clause.attribute == ATTR_COORDINATORS)
        return create_coordinator(catalog, owner[ATTR_ACCOUNT] ? owner[ATTR_ACCOUNT] : name,
                                  owner[ATTR_USER] ? owner[ATTR_USER] : name, err);

    const char *cluster = cluster_of(target, clause, err);
    return cluster ? create_wckey(catalog, cluster, owner[ATTR_USER], name, err) : NULL;
}

static bool assign_default_wckey(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    const struct record *wckey = create_link(catalog, target, clause, clause.text, err);

    if (wckey)
        assign_default(catalog, wckey);
    return wckey != NULL;
}

/* As in Slurm, "=" adds to a user's wckeys and coordinated accounts. */
static bool assign_links(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(clause.text);

    EACH_ITEM (const char, name, names) {
        struct record *conn = create_link(catalog, target, clause, name, err);

        if (!conn)
            return false;
        if (clause.form == TERM__FORM__REMOVE)
            catalog_delete(catalog, conn);
    }
    return true;
}

static bool assign_new_name(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    const char *old_name = target.owner->values[ATTR_USER];
    const char *name = assign_name(catalog, clause.attribute, clause.text, err);

    if (!name || g_str_equal(name, old_name))
        return name != NULL;
    if (g_str_equal(old_name, ROOT) || catalog_named(catalog, KIND_USER, name))
        return error_set(err, ERR__EXISTS, "cannot rename user \"%s\" to \"%s\": %s", old_name, name,
                         g_str_equal(old_name, ROOT) ? "root is built in" : "that name is taken");

    g_autoptr(GPtrArray) records = g_ptr_array_new();
    EACH_RECORD (record, catalog_of_user(catalog, old_name))
        g_ptr_array_add(records, record);
    g_ptr_array_add(records, target.owner);
    EACH_ITEM (struct record, record, records)
        catalog_set(catalog, record, ATTR_USER, name);
    return true;
}

bool assign(policy_catalog *catalog, struct target target, struct clause clause, GError **err)
{
    static assigner *const assigners[SETTABLE_ATTRIBUTES] = {
        [ATTR_PARENT] = assign_parent,
        [ATTR_RAW_USAGE] = assign_raw_usage,
        [ATTR_FEDERATION] = assign_own_federation,
        [ATTR_CLUSTER] = assign_members,
        [ATTR_DEFAULT_ACCOUNT] = assign_default_account,
        [ATTR_DEFAULT_WCKEY] = assign_default_wckey,
        [ATTR_WCKEY] = assign_links,
        [ATTR_COORDINATORS] = assign_links,
        [ATTR_NEW_NAME] = assign_new_name,
    };

    return (assigners[clause.attribute] ? assigners[clause.attribute] : assign_value)(catalog, target, clause, err);
}

/* A setting of a user on a cluster is applied once, however many associations the user has there. */
static bool is_repeat(arena *pool, GHashTable *seen, struct target target, struct clause clause)
{
    return target.association && !is_per_association(clause) &&
           !g_hash_table_add(
               seen, arena_printf(pool, "%p %s", (void *)target.owner, target.association->values[ATTR_CLUSTER]));
}

bool assign_all(policy_catalog *catalog, const GArray *targets, const admin_command *command, GError **err)
{
    for (size_t i = 0; i < command->n_settings; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

        for (size_t j = 0; j < targets->len; j++) {
            const struct target target = g_array_index(targets, struct target, j);

            if (!is_repeat(catalog->pool, seen, target, command->settings[i]) &&
                !assign(catalog, target, command->settings[i], err))
                return false;
        }
    }
    return true;
}
