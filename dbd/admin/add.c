/* sacctmgr add: makes every combination of the names given, then applies the settings to what is new. */
#include "dbd/admin/actions.h"

#include "dbd/admin/assign.h"
#include "dbd/catalog/create.h"

enum {
    MAX_COMBINATIONS = 100000
};

/* The names to combine for one part of a key. */
struct part {
    enum attribute attribute;
    const char **names;
    size_t n_names;
};

struct addition {
    policy_catalog *catalog;
    const admin_command *command;
    enum kind kind;
    bool is_everywhere; /* no cluster was named */
    struct part parts[4];
    size_t count;
    GArray *added; /* struct target */
};

static const char *parent_of(const struct addition *work, GError **err)
{
    const struct clause *parent = command_setting(work->command, ATTR_PARENT);

    return parent ? assign_name(work->catalog, ATTR_PARENT, parent->text, err) : ROOT;
}

static const char *resource_name(const struct addition *work, const char *text, GError **err)
{
    const struct condition *type = &work->command->where[ATTR_TYPE];

    return tres_parse_name(work->catalog->pool,
                           type->set ? arena_printf(work->catalog->pool, "%s/%s", type->values[0], text) : text, err);
}

static bool add_name(struct addition *work, struct part *part, const char *text, GError **err)
{
    const char *name = work->kind == KIND_TRES ? resource_name(work, text, err)
                                               : assign_name(work->catalog, part->attribute, text, err);

    PB_ADD(work->catalog->pool, part, names, name);
    return name != NULL;
}

static bool add_part(struct addition *work, enum attribute attribute, GError **err)
{
    const struct condition *given = &work->command->where[attribute];
    const struct clause *default_account = command_setting(work->command, ATTR_DEFAULT_ACCOUNT);
    struct part *part = &work->parts[work->count++];

    part->attribute = attribute;
    for (size_t i = 0; i < given->n_values; i++)
        if (!add_name(work, part, given->values[i], err))
            return false;
    if (given->set)
        return true;
    if (attribute == ATTR_ACCOUNT && default_account)
        return add_name(work, part, default_account->text, err);
    if (attribute == ATTR_PARTITION)
        PB_ADD(work->catalog->pool, part, names, NULL);
    if (attribute == ATTR_CLUSTER && work->kind != KIND_CLUSTER) {
        work->is_everywhere = true;
        EACH_RECORD (cluster, work->catalog->records[KIND_CLUSTER])
            PB_ADD(work->catalog->pool, part, names, cluster->values[ATTR_CLUSTER]);
    }
    return part->n_names > 0 || error_set(err, ERR__BAD_INPUT, "cannot add the %s without %s=", kinds[work->kind].noun,
                                          attributes[attribute].name);
}

/* An account or a user is added by way of an association, but someone who is given a role needs none. */
static const enum attribute *key_of(const struct addition *work)
{
    static const enum attribute account_key[] = {ATTR_CLUSTER, ATTR_ACCOUNT, ATTR_NONE};
    static const enum attribute allocation_key[] = {ATTR_ALLOCATION, ATTR_ACCOUNT, ATTR_NONE};
    const admin_command *command = work->command;
    const bool has_role = command_setting(command, ATTR_ADMIN_LEVEL) || command_setting(command, ATTR_SITE_LEVELS);
    const bool has_role_only =
        has_role && !command->where[ATTR_ACCOUNT].set && !command_setting(command, ATTR_DEFAULT_ACCOUNT);

    if (work->kind == KIND_ACCOUNT)
        return account_key;
    if (work->kind == KIND_ALLOCATION)
        return allocation_key;
    return kinds[work->kind == KIND_USER && !has_role_only ? KIND_ASSOCIATION : work->kind].key;
}

static bool gather_parts(struct addition *work, GError **err)
{
    bool is_used[ATTRIBUTES] = {[ATTR_TYPE] = true};
    double combinations = 1;

    for (const enum attribute *key = key_of(work); *key; key++) {
        if (!add_part(work, *key, err))
            return false;
        is_used[*key] = true;
        combinations *= (double)work->parts[work->count - 1].n_names;
    }
    for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
        if (work->command->where[attribute].set && !is_used[attribute])
            return error_set(err, ERR__BAD_INPUT, "a new %s takes no %s", kinds[work->kind].noun,
                             attributes[attribute].name);
    return combinations <= MAX_COMBINATIONS ||
           error_set(err, ERR__TOO_LARGE, "one command may add %d records, not %.0f", MAX_COMBINATIONS, combinations);
}

/* Without Cluster=, a record goes to those clusters that have the account above it, if any has. */
static bool is_elsewhere_only(const struct addition *work, const char *cluster, const char *above)
{
    return work->is_everywhere && catalog_is_on_any_cluster(work->catalog, above) &&
           !catalog_account_on(work->catalog, cluster, above);
}

static bool create_in_tree(struct addition *work, const struct record *key, struct target *made, GError **err)
{
    const char *const *names = key->values;
    const char *above = work->kind == KIND_ACCOUNT ? parent_of(work, err) : names[ATTR_ACCOUNT];

    if (!above || is_elsewhere_only(work, names[ATTR_CLUSTER], above))
        return above != NULL;
    if (work->kind == KIND_ACCOUNT)
        made->association = create_account(work->catalog, names[ATTR_CLUSTER], names[ATTR_ACCOUNT], above, err);
    else
        made->association = create_membership(work->catalog, key, err);
    made->owner = catalog_named(work->catalog, work->kind, names[kinds[work->kind].name]);
    return made->association != NULL;
}

static bool create(struct addition *work, const struct record *key, struct target *made, GError **err)
{
    policy_catalog *catalog = work->catalog;
    const char *const *names = key->values;

    if (names[ATTR_CLUSTER] && names[ATTR_ACCOUNT])
        return create_in_tree(work, key, made, err);
    if (work->kind == KIND_CLUSTER) {
        made->owner = create_cluster(catalog, names[ATTR_CLUSTER], err);
        made->association = catalog_account_on(catalog, names[ATTR_CLUSTER], ROOT);
    } else if (work->kind == KIND_COORDINATOR) {
        made->owner = create_coordinator(catalog, names[ATTR_ACCOUNT], names[ATTR_USER], err);
    } else if (work->kind == KIND_ALLOCATION) {
        made->owner = create_allocation(catalog, names[ATTR_ALLOCATION], names[ATTR_ACCOUNT], err);
    } else if (work->kind == KIND_WCKEY) {
        made->owner = create_wckey(catalog, names[ATTR_CLUSTER], names[ATTR_USER], names[ATTR_WCKEY], err);
    } else {
        made->owner = create_named(catalog, work->kind, names[kinds[work->kind].name]);
    }
    return made->owner != NULL;
}

static bool create_combinations(struct addition *work, struct record *key, size_t depth, GError **err)
{
    if (depth < work->count) {
        const struct part *part = &work->parts[depth];

        for (size_t i = 0; i < part->n_names; i++) {
            key->values[part->attribute] = part->names[i];
            if (!create_combinations(work, key, depth + 1, err))
                return false;
        }
        return true;
    }
    struct target made = {0};
    if (!create(work, key, &made, err))
        return false;
    if (made.owner && !(made.association ? made.association : made.owner)->id)
        g_array_append_val(work->added, made);
    return true;
}

bool action_add(policy_catalog *catalog, const admin_command *command, GError **err)
{
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(struct target));
    struct addition work = {catalog, command, command->entity->kind, .added = added};

    if (work.kind == KIND_ASSOCIATION)
        work.kind = command->where[ATTR_USER].set ? KIND_USER : KIND_ACCOUNT;
    return gather_parts(&work, err) && create_combinations(&work, KEY(ASSOCIATION, NULL), 0, err) &&
           assign_all(catalog, added, command, err);
}
