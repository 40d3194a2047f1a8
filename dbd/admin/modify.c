/* sacctmgr modify and delete: the two edits that select what they change. */
#include "dbd/admin/actions.h"

#include <string.h>

#include "dbd/admin/assign.h"
#include "dbd/admin/selection.h"
#include "dbd/catalog/tree.h"

/* An account's users are changed through the users. */
static void collect(void *context, const struct row *row)
{
    const struct target target = {row->owner, row->association};

    if (!(row->owner->kind == KIND_ACCOUNT && row->association && row->association->values[ATTR_USER]))
        g_array_append_val(context, target);
}

static GArray *select_targets(policy_catalog *catalog, const admin_command *command)
{
    GArray *targets = g_array_new(false, false, sizeof(struct target));

    selection_visit(catalog, command, NULL, true, collect, targets);
    return targets;
}

bool action_modify(policy_catalog *catalog, const admin_command *command, bool *matched, GError **err)
{
    g_autoptr(GArray) targets = select_targets(catalog, command);

    *matched = targets->len > 0;
    if (command->n_settings == 0)
        return error_set(err, ERR__BAD_INPUT, "nothing to set: the new values follow the keyword \"set\"");
    return assign_all(catalog, targets, command, err);
}

static bool is_built_in(const struct record *record)
{
    const char *account = record->values[ATTR_ACCOUNT];
    const char *user = record->values[ATTR_USER];

    if (record->kind == KIND_TRES)
        return !strchr(record->values[ATTR_NAME], '/');
    if (record->kind != KIND_ACCOUNT && record->kind != KIND_USER && record->kind != KIND_ASSOCIATION)
        return false;
    return (!account || g_str_equal(account, ROOT)) && (!user || g_str_equal(user, ROOT));
}

static bool delete_record(policy_catalog *catalog, struct record *record, GError **err)
{
    if (is_built_in(record))
        return error_set(err, ERR__BAD_INPUT, "cannot delete %s \"%s\": it is built in", kinds[record->kind].noun,
                         record_subject(catalog->pool, record));
    if (!record->is_deleted)
        catalog_delete(catalog, record);
    return true;
}

/* "delete user ann account=phys" takes her out of one account; "delete user ann" deletes her. */
static bool delete_target(policy_catalog *catalog, const admin_command *command, struct target target, GError **err)
{
    const enum kind kind = target.owner->kind;
    const bool is_narrowed =
        (kind == KIND_USER || kind == KIND_ACCOUNT) && command_has_condition(command, 1U << kind, false);

    if (!is_narrowed && !delete_record(catalog, target.owner, err))
        return false;
    if (kind == KIND_CLUSTER)
        catalog_delete(catalog, target.association);
    return kind == KIND_CLUSTER || !target.association || delete_record(catalog, target.association, err);
}

/* Whether its user, or an account above it, is deleted. */
static bool has_lost_owner(const policy_catalog *catalog, const struct record *association)
{
    const char *user = association->values[ATTR_USER];

    for (const struct assoc_node *above = association->node->parent; above; above = above->parent)
        if (above->record->is_deleted)
            return true;
    return user && !catalog_named(catalog, KIND_USER, user);
}

bool action_delete(policy_catalog *catalog, const admin_command *command, GError **err)
{
    if (command->n_settings > 0)
        return error_set(err, ERR__BAD_INPUT, "a deletion takes conditions, and nothing after \"set\"");
    if (!command_has_condition(command, ALL_KINDS, true))
        return error_set(err, ERR__BAD_INPUT, "cannot delete without a condition: name what is to go");

    g_autoptr(GArray) targets = select_targets(catalog, command);
    for (size_t i = 0; i < targets->len; i++)
        if (!delete_target(catalog, command, g_array_index(targets, struct target, i), err))
            return false;
    EACH_RECORD (association, catalog->records[KIND_ASSOCIATION])
        if (has_lost_owner(catalog, association))
            catalog_delete(catalog, association);
    return true;
}
