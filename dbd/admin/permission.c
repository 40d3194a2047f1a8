/* An administrator may do anything. An operator manages accounts and users, short of administrators. A coordinator
 * manages what is beneath their accounts, within what those hold. Anyone may choose their own defaults. A level
 * for one site reaches that site's clusters, and nothing that the sites share. */
#include "dbd/admin/permission.h"

#include "common/text/list.h"
#include "dbd/catalog/tree.h"
#include "dbd/policy/policy.h"
#include "dbd/server/access.h"

static bool is_for_administrators(enum kind kind)
{
    return kind == KIND_TRES || kind == KIND_QOS || kind == KIND_FEDERATION || kind == KIND_CLUSTER ||
           kind == KIND_ALLOCATION || kind == KIND_CREDIT;
}

static bool chooses_own_defaults(const struct privileges *person, const admin_command *command)
{
    const struct condition *users = &command->where[ATTR_USER];

    for (size_t i = 0; i < command->n_settings; i++)
        if (command->settings[i].attribute != ATTR_DEFAULT_ACCOUNT &&
            command->settings[i].attribute != ATTR_DEFAULT_WCKEY)
            return false;
    return users->n_values == 1 && condition_accepts(users, person->user);
}

bool permission_check_action(const struct request *request, AdminEdit__Action action, const admin_command *command,
                             GError **err)
{
    const struct privileges *person = request->person;
    const AdminLevel highest = access_highest_level(request);
    const bool is_for_cluster = command ? command->entity->kind == KIND_CLUSTER : action == ADMIN_EDIT__ACTION__LOAD;

    if ((is_for_cluster ? highest : person->level) == ADMIN_LEVEL__ADMINISTRATOR)
        return true;
    if (!command || is_for_administrators(command->entity->kind))
        return error_set(err, ERR__DENIED, "user \"%s\" is not an administrator", person->user);
    if (highest >= ADMIN_LEVEL__OPERATOR || privileges_is_coordinator(person) ||
        (action == ADMIN_EDIT__ACTION__MODIFY && chooses_own_defaults(person, command)))
        return true;
    return error_set(err, ERR__DENIED, "user \"%s\" is not a coordinator or an operator", person->user);
}

static bool changes_only(const struct record *record, enum attribute allowed)
{
    EACH_STORED (attribute, record->kind)
        if (attribute != allowed && record_differs(record, attribute))
            return false;
    return record_change(record) == CHANGE_MODIFIED && !record->resets_usage;
}

static bool is_own_default(const struct privileges *person, const struct record *record)
{
    return g_strcmp0(record->values[ATTR_USER], person->user) == 0 && changes_only(record, ATTR_IS_DEFAULT);
}

/* An amount that was there before is not the coordinator's grant. */
static bool exceeds(arena *pool, const struct record *record, enum attribute limit, const char *ceiling)
{
    const char *value = record->values[limit];

    if (!value || !ceiling)
        return false;
    if (attributes[limit].type != VALUE_TRES)
        return value_number(value) > value_number(ceiling);

    const struct tres_list granted = value_resources(pool, value);
    const struct tres_list earlier = value_resources(pool, record_stored(record, limit));
    const struct tres_list held = value_resources(pool, ceiling);
    for (size_t i = 0; i < granted.count; i++) {
        const Tres *most = tres_find(held, granted.items[i]->name);

        if (most && granted.items[i]->count > MAX(most->count, tres_count(earlier, most->name)))
            return true;
    }
    return false;
}

static bool grants_other_qos(const struct record *record, const char *held)
{
    g_autoptr(GPtrArray) items = list_split(record->values[ATTR_QOS]);

    EACH_ITEM (const char, item, items)
        if (*item != '-' && !list_contains(held, item + (*item == '+')) &&
            !list_contains(record_stored(record, ATTR_QOS), item))
            return true;
    return false;
}

/* The node, at or above the holder, whose value the record's new one goes beyond; NULL if there is none. */
static const struct assoc_node *limit_exceeded_at(arena *pool, const struct record *record, enum attribute attribute,
                                                  const struct assoc_node *holder)
{
    const unsigned traits = attributes[attribute].traits;
    const char *held = holder->effective[attribute];

    if (attribute == ATTR_QOS)
        return grants_other_qos(record, held) ? holder : NULL;
    if (attribute == ATTR_PRIORITY)
        return exceeds(pool, record, attribute, held ? held : "0") ? holder : NULL;
    if (attribute == ATTR_MIN_PRIORITY_THRESHOLD)
        return record->values[attribute] && value_number(record->values[attribute]) < value_number(held) ? holder
                                                                                                         : NULL;
    for (const struct assoc_node *node = holder; node && (traits & LIMIT);
         node = traits & INHERITED ? NULL : node->parent)
        if (exceeds(pool, record, attribute, node->effective[attribute]))
            return node;
    return NULL;
}

static bool stays_within_holding(const struct privileges *person, arena *pool, const struct record *record,
                                 GError **err)
{
    const struct assoc_node *holder = record->node->parent;

    while (holder->parent && privileges_coordinates(person, holder->parent->effective[ATTR_ACCOUNT]))
        holder = holder->parent;
    EACH_STORED (attribute, KIND_ASSOCIATION) {
        const struct assoc_node *node =
            record_differs(record, attribute) ? limit_exceeded_at(pool, record, attribute, holder) : NULL;

        if (node)
            return error_set(err, ERR__DENIED, "a coordinator cannot grant %s=%s: account \"%s\" holds %s",
                             attributes[attribute].name, value_format(pool, attribute, record->values[attribute]),
                             node->effective[ATTR_ACCOUNT],
                             node->effective[attribute] ? value_format(pool, attribute, node->effective[attribute])
                                                        : "none");
    }
    return true;
}

/* Adopting somebody else's account on another cluster would bring it under the coordinator everywhere. */
static bool coordinates_association(const struct privileges *person, const policy_catalog *catalog,
                                    const struct record *record)
{
    const struct record *account = catalog_named(catalog, KIND_ACCOUNT, record->values[ATTR_ACCOUNT]);

    if (record->before ? !privileges_coordinates(person, tree_account_above(record->before))
                       : account->id && !privileges_coordinates(person, account->values[ATTR_ACCOUNT]))
        return false;
    return !record->resets_usage && privileges_coordinates(person, tree_account_above(record->values));
}

static bool is_coordinated(const struct privileges *person, const policy_catalog *catalog, const struct record *record)
{
    const bool is_new = record_change(record) == CHANGE_ADDED;

    switch (record->kind) {
    case KIND_ASSOCIATION:
        return coordinates_association(person, catalog, record);
    case KIND_USER:
        return is_new && !record->values[ATTR_ADMIN_LEVEL];
    case KIND_ACCOUNT:
        return is_new || privileges_coordinates(person, record->values[ATTR_ACCOUNT]);
    case KIND_COORDINATOR:
        return privileges_coordinates(person, record->values[ATTR_ACCOUNT]);
    default:
        return false;
    }
}

static bool needs_administrator(const struct record *record)
{
    return is_for_administrators(record->kind) ||
           policy_admin_level(record->values[ATTR_ADMIN_LEVEL]) == ADMIN_LEVEL__ADMINISTRATOR ||
           policy_admin_level(record_stored(record, ATTR_ADMIN_LEVEL)) == ADMIN_LEVEL__ADMINISTRATOR;
}

/* An account that exists may go under root, or under the parent that it has on some cluster. Any other would bring it
 * under new coordinators, on every cluster. */
static bool keeps_accounts(const policy_catalog *catalog, const struct record *association)
{
    const char *parent = association->values[ATTR_PARENT];

    if (association->is_deleted || !record_differs(association, ATTR_PARENT))
        return true;
    if (g_str_equal(parent, ROOT))
        return catalog_named(catalog, KIND_ACCOUNT, association->values[ATTR_ACCOUNT])->id != 0;
    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER]) {
        const struct record *other =
            catalog_account_on(catalog, cluster->values[ATTR_CLUSTER], association->values[ATTR_ACCOUNT]);

        if (other && g_strcmp0(record_stored(other, ATTR_PARENT), parent) == 0)
            return true;
    }
    return false;
}

/* What a level for one site allows. check_site_levels has passed any change to those. */
static bool is_within_site(const struct request *request, const policy_catalog *catalog, const struct record *record)
{
    const char *cluster = record->values[ATTR_CLUSTER];
    const AdminLevel level = cluster ? access_level_on(request, cluster) : access_highest_level(request);

    if (level < ADMIN_LEVEL__OPERATOR)
        return false;
    switch (record->kind) {
    case KIND_ASSOCIATION:
        return keeps_accounts(catalog, record);
    case KIND_WCKEY:
        return true;
    case KIND_USER:
        return record_change(record) == CHANGE_ADDED ? !record->values[ATTR_ADMIN_LEVEL]
                                                     : changes_only(record, ATTR_SITE_LEVELS);
    case KIND_CLUSTER:
        return level == ADMIN_LEVEL__ADMINISTRATOR && changes_only(record, ATTR_CLASSIFICATION);
    default:
        return false;
    }
}

/* Each of the levels that the others lack takes an operator of its site, or for an administrator's, another. */
static bool check_levels_beyond(const struct request *request, const char *value, const char *others, GError **err)
{
    const PolicyUser held = policy_site_levels(request->pool, value);
    const PolicyUser kept = policy_site_levels(request->pool, others);

    for (size_t i = 0; i < held.n_site_levels; i++) {
        const SiteLevel *item = held.site_levels[i];

        if (item->level != privileges_site_level(&kept, item->site) &&
            access_level_at(request, item->site) < MAX(item->level, ADMIN_LEVEL__OPERATOR))
            return error_set(err, ERR__DENIED, "user \"%s\" is not an %s of site \"%s\"", request->person->user,
                             item->level == ADMIN_LEVEL__ADMINISTRATOR ? "administrator" : "operator", item->site);
    }
    return true;
}

/* Renaming a user gives all of their levels to another. */
static bool check_site_levels(const struct request *request, const struct record *user, GError **err)
{
    const char *before = record_stored(user, ATTR_SITE_LEVELS);
    const char *after = user->is_deleted ? NULL : user->values[ATTR_SITE_LEVELS];

    return check_levels_beyond(request, before, record_differs(user, ATTR_USER) ? NULL : after, err) &&
           check_levels_beyond(request, after, before, err);
}

static bool refuse(const struct request *request, const struct record *record, GError **err)
{
    const char *cluster = record->values[ATTR_CLUSTER];
    const bool has_site = access_highest_level(request) >= MAX(ADMIN_LEVEL__OPERATOR, request->person->level + 1);

    if (has_site && cluster && access_level_on(request, cluster) < ADMIN_LEVEL__OPERATOR)
        return error_set(err, ERR__DENIED, "user \"%s\" is not an operator of cluster \"%s\": choose with Cluster=",
                         request->person->user, cluster);
    return error_set(err, ERR__DENIED, "user \"%s\" cannot make this change to %s \"%s\": it takes %s%s",
                     request->person->user, kinds[record->kind].noun, record_subject(request->pool, record),
                     needs_administrator(record) ? "an administrator" : "an operator", has_site ? " of all sites" : "");
}

static bool allows(const struct request *request, const policy_catalog *catalog, const struct record *record,
                   GError **err)
{
    const struct privileges *person = request->person;
    const bool is_reserved = needs_administrator(record);

    if (record->kind == KIND_USER && !check_site_levels(request, record, err))
        return false;
    if (is_within_site(request, catalog, record) ||
        (!is_reserved && (person->level == ADMIN_LEVEL__OPERATOR || is_own_default(person, record))))
        return true;
    if (is_reserved || !is_coordinated(person, catalog, record))
        return refuse(request, record, err);
    return record->kind != KIND_ASSOCIATION || record->is_deleted ||
           stays_within_holding(person, catalog->pool, record, err);
}

/* An account goes with its last association. Deleting it and adding it again would rid it of its allocations. */
static bool needs_authority(const struct record *record)
{
    return record_change(record) != CHANGE_NONE &&
           (!record->is_consequence || record->kind == KIND_ACCOUNT || record->kind == KIND_ALLOCATION);
}

bool permission_check_changes(const struct request *request, const policy_catalog *catalog, GError **err)
{
    if (request->person->level == ADMIN_LEVEL__ADMINISTRATOR)
        return true;
    EACH_ITEM (const struct record, record, catalog->touched)
        if (needs_authority(record) && !allows(request, catalog, record, err))
            return false;
    return true;
}
