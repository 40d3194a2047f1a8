/* Each candidate row gets a cell for every attribute, stored or derived, and the conditions are tried on those. */
#include "dbd/admin/selection.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/order.h"
#include "common/policy/departure.h"
#include "common/text/list.h"
#include "dbd/catalog/tree.h"

struct search {
    policy_catalog *catalog;
    const admin_command *command;
    const Directory *known;
    bool with_associations;
    row_visitor *visit;
    void *context;
};

static const char *numeral(const struct search *search, int64_t number)
{
    return arena_printf(search->catalog->pool, "%" PRId64, number);
}

/* Takes the array. */
static const char *join_distinct(arena *pool, GPtrArray *taken)
{
    g_autoptr(GPtrArray) names = taken;
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();

    g_ptr_array_sort(names, order_strings);
    EACH_ITEM (char, name, names)
        if (distinct->len == 0 || !g_str_equal(distinct->pdata[distinct->len - 1], name))
            g_ptr_array_add(distinct, name);
    return distinct->len ? arena_adopt(pool, list_join(distinct)) : NULL;
}

const char *selection_names_of_user(const policy_catalog *catalog, const char *user, enum kind kind,
                                    const char *cluster)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (record, catalog_of_user(catalog, user))
        if (record->kind == kind &&
            (kind != KIND_WCKEY || !cluster || g_str_equal(record->values[ATTR_CLUSTER], cluster)))
            g_ptr_array_add(names, (char *)record->values[kind == KIND_WCKEY ? ATTR_WCKEY : ATTR_ACCOUNT]);
    return join_distinct(catalog->pool, names);
}

static void fill_stored(const struct search *search, struct row *row, const struct record *record,
                        const char *const *values)
{
    EACH_STORED (attribute, record->kind)
        row->cells[attribute] = values[attribute] ? values[attribute] : attributes[attribute].unset;
    row->cells[ATTR_ID] = numeral(search, record->id);
}

static void fill_association(const struct search *search, struct row *row, struct record *association)
{
    const unsigned flags = search->command->flags;
    const struct assoc_node *node = association->node;
    const bool inherits = node && !(flags & FLAG_WITHOUT_PARENT_LIMITS);

    row->association = association;
    fill_stored(search, row, association, inherits ? node->effective : association->values);
    if (flags & FLAG_WITH_RAW_QOS && association->values[ATTR_QOS])
        row->cells[ATTR_QOS] = association->values[ATTR_QOS];
    if (flags & FLAG_WITHOUT_PARENT)
        row->cells[ATTR_PARENT] = NULL;
    if (!node)
        return;
    row->cells[ATTR_PARENT_ID] =
        numeral(search, node->parent && !(flags & FLAG_WITHOUT_PARENT) ? node->parent->record->id : 0);
    row->cells[ATTR_LEFT] = numeral(search, node->left);
    row->cells[ATTR_RIGHT] = numeral(search, node->right);
}

/* With WithSubAccounts, a condition on the account is met by any account above. */
static bool accepts(const struct search *search, const struct row *row)
{
    const admin_command *command = search->command;

    if (command->flags & FLAG_ONLY_DEFAULTS && !row->cells[ATTR_IS_DEFAULT])
        return false;
    if (!(command->flags & FLAG_WITH_SUBACCOUNTS) || !row->association)
        return command_accepts(command, row->cells);

    struct row lifted = *row;
    for (const struct assoc_node *node = row->association->node; node; node = node->parent)
        if (condition_accepts(&command->where[ATTR_ACCOUNT], node->effective[ATTR_ACCOUNT]))
            lifted.cells[ATTR_ACCOUNT] = node->effective[ATTR_ACCOUNT];
    return command_accepts(command, lifted.cells);
}

static bool visit_if_selected(const struct search *search, const struct row *row)
{
    const bool accepted = accepts(search, row);

    if (accepted)
        search->visit(search->context, row);
    return accepted;
}

static void visit_with_association(const struct search *search, struct row row, struct record *association)
{
    fill_association(search, &row, association);
    visit_if_selected(search, &row);
}

static const char *default_of(const policy_catalog *catalog, enum kind kind, const char *user, const char *cluster)
{
    const struct record *chosen = cluster ? catalog_default(catalog, kind, user, cluster) : NULL;

    EACH_RECORD (other, catalog->records[KIND_CLUSTER])
        if (!chosen)
            chosen = catalog_default(catalog, kind, user, other->values[ATTR_CLUSTER]);
    return chosen ? chosen->values[kind == KIND_WCKEY ? ATTR_WCKEY : ATTR_ACCOUNT] : NULL;
}

static void fill_defaults(const policy_catalog *catalog, struct row *row, const char *cluster)
{
    const char *user = row->cells[ATTR_USER];

    row->cells[ATTR_DEFAULT_ACCOUNT] = default_of(catalog, KIND_ASSOCIATION, user, cluster);
    row->cells[ATTR_DEFAULT_WCKEY] = default_of(catalog, KIND_WCKEY, user, cluster);
    row->cells[ATTR_WCKEY] = selection_names_of_user(catalog, user, KIND_WCKEY, cluster);
}

/* Those beneath them count too. */
static const char *accounts_coordinated_by(const policy_catalog *catalog, const char *user)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (record, catalog_of_user(catalog, user)) {
        if (record->kind != KIND_COORDINATOR)
            continue;
        EACH_RECORD (cluster, catalog->records[KIND_CLUSTER]) {
            const struct record *top =
                catalog_account_on(catalog, cluster->values[ATTR_CLUSTER], record->values[ATTR_ACCOUNT]);
            const struct assoc_node *first = top ? top->node : NULL;

            for (const struct assoc_node *node = first; node && (node == first || node->depth > first->depth);
                 node = node->next)
                g_ptr_array_add(names, (char *)node->effective[ATTR_ACCOUNT]);
        }
    }
    return join_distinct(catalog->pool, names);
}

static const char *logins_of(const policy_catalog *catalog, const char *person)
{
    const struct naming *names = &catalog->names;

    return names->people ? people_logins(names->people, person, catalog->pool)
                         : arena_printf(catalog->pool, "%s@%s", person, names->site);
}

static void search_user(const struct search *search, struct row *row)
{
    g_autoptr(GPtrArray) associations = g_ptr_array_new();
    const char *cluster = NULL;

    row->cells[ATTR_LOGINS] = logins_of(search->catalog, row->cells[ATTR_USER]);
    row->cells[ATTR_COORDINATORS] = accounts_coordinated_by(search->catalog, row->cells[ATTR_USER]);
    EACH_RECORD (record, catalog_of_user(search->catalog, row->cells[ATTR_USER]))
        if (search->with_associations && record->kind == KIND_ASSOCIATION)
            g_ptr_array_add(associations, record);
    g_ptr_array_sort(associations, record_compare);
    EACH_ITEM (struct record, association, associations) {
        if (g_strcmp0(cluster, association->values[ATTR_CLUSTER]) != 0) {
            cluster = association->values[ATTR_CLUSTER];
            fill_defaults(search->catalog, row, cluster);
        }
        visit_with_association(search, *row, association);
    }
    if (associations->len == 0) {
        fill_defaults(search->catalog, row, search->command->local_cluster);
        visit_if_selected(search, row);
    }
}

/* Those of the accounts above it count too. */
static const char *coordinators_of(const policy_catalog *catalog, const char *account)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER]) {
        const struct record *own = catalog_account_on(catalog, cluster->values[ATTR_CLUSTER], account);

        for (const struct assoc_node *node = own ? own->node : NULL; node; node = node->parent)
            EACH_RECORD (coordinator, catalog_coordinators(catalog, node->effective[ATTR_ACCOUNT]))
                g_ptr_array_add(names, (char *)coordinator->values[ATTR_USER]);
    }
    return join_distinct(catalog->pool, names);
}

static void search_account(const struct search *search, struct row *row)
{
    bool is_placed = false;

    if (search->command->flags & FLAG_WITH_COORDINATORS || search->command->where[ATTR_COORDINATORS].set)
        row->cells[ATTR_COORDINATORS] = coordinators_of(search->catalog, row->cells[ATTR_ACCOUNT]);
    EACH_RECORD (cluster, search->catalog->records[KIND_CLUSTER]) {
        struct record *own =
            catalog_account_on(search->catalog, cluster->values[ATTR_CLUSTER], row->cells[ATTR_ACCOUNT]);

        if (!search->with_associations || !own)
            continue;
        is_placed = true;
        visit_with_association(search, *row, own);
        for (const struct assoc_node *child = own->node ? own->node->first_child : NULL;
             child && child->effective[ATTR_USER]; child = child->sibling)
            visit_with_association(search, *row, child->record);
    }
    if (!is_placed)
        visit_if_selected(search, row);
}

/* The stored state stands while its site is away, and holds again if that comes back. */
static void fill_departure(const struct search *search, struct row *row)
{
    for (size_t i = 0; search->known && row->cells[ATTR_FEDERATION_STATE] && i < search->known->n_clusters; i++) {
        const ClusterEntry *entry = search->known->clusters[i];

        if (g_str_equal(entry->name, row->cells[ATTR_CLUSTER]) && departure_is_under_way(entry->departure))
            row->cells[ATTR_FEDERATION_STATE] = "LEAVING";
        else if (g_str_equal(entry->name, row->cells[ATTR_CLUSTER]) && departure_is_done(entry->departure))
            row->cells[ATTR_FEDERATION_STATE] = "LEFT";
    }
}

static void fill_beacon(const struct search *search, struct row *row, const ClusterEntry *entry)
{
    const ClusterBeacon *beacon = entry->beacon;

    row->cells[ATTR_SITE] = entry->site;
    row->cells[ATTR_CONTROL_HOST] = beacon->host;
    row->cells[ATTR_NODE_COUNT] = numeral(search, beacon->nodes);
    if (beacon->settings)
        row->cells[ATTR_TRES] = value_of_resources(search->catalog->pool, TRES_LIST(beacon->settings, resources));
}

static void search_cluster(const struct search *search, struct row *row)
{
    for (size_t i = 0; search->known && i < search->known->n_clusters; i++)
        if (search->known->clusters[i]->beacon &&
            g_str_equal(search->known->clusters[i]->name, row->cells[ATTR_CLUSTER]))
            fill_beacon(search, row, search->known->clusters[i]);
    fill_departure(search, row);
    visit_with_association(search, *row, catalog_account_on(search->catalog, row->cells[ATTR_CLUSTER], ROOT));
}

static void search_federation(const struct search *search, struct row *row)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_copy(search->catalog->records[KIND_CLUSTER], NULL, NULL);
    bool has_members = false;

    if (search->command->flags & FLAG_TREE)
        visit_if_selected(search, row);
    g_ptr_array_sort(clusters, record_compare);
    EACH_RECORD (cluster, clusters) {
        struct row member = *row;

        if (g_strcmp0(cluster->values[ATTR_FEDERATION], row->cells[ATTR_FEDERATION]) != 0)
            continue;
        has_members = true;
        member.indent = 1;
        fill_stored(search, &member, cluster, cluster->values);
        fill_departure(search, &member);
        visit_if_selected(search, &member);
    }
    if (!has_members && !(search->command->flags & FLAG_TREE))
        visit_if_selected(search, row);
}

static void search_qos(const struct search *search, struct row *row)
{
    if (!row->cells[ATTR_PRIORITY])
        row->cells[ATTR_PRIORITY] = "0";
    visit_if_selected(search, row);
}

/* "gres/gpu" is shown as a type and a name, and may be asked for either way. */
static void search_resource(const struct search *search, struct row *row)
{
    const char *whole = row->cells[ATTR_NAME];
    const char *slash = strchrnul(whole, '/');

    row->cells[ATTR_TYPE] = arena_printf(search->catalog->pool, "%.*s", (int)(slash - whole), whole);
    if (!search->command->where[ATTR_NAME].set || !condition_accepts(&search->command->where[ATTR_NAME], whole))
        row->cells[ATTR_NAME] = *slash ? slash + 1 : NULL;
    visit_if_selected(search, row);
}

static void search_plain(const struct search *search, struct row *row)
{
    visit_if_selected(search, row);
}

/* Spares the work of filling rows for all the other users. */
static bool is_named_otherwise(const admin_command *command, const struct record *owner)
{
    return owner->kind == KIND_USER && !condition_accepts(&command->where[ATTR_USER], owner->values[ATTR_USER]);
}

static void search_owners(const struct search *search, enum kind kind)
{
    static void (*const searchers[KIND_COUNT])(const struct search *, struct row *) = {
        [KIND_TRES] = search_resource,     [KIND_QOS] = search_qos,         [KIND_FEDERATION] = search_federation,
        [KIND_CLUSTER] = search_cluster,   [KIND_ACCOUNT] = search_account, [KIND_USER] = search_user,
        [KIND_COORDINATOR] = search_plain, [KIND_WCKEY] = search_plain,     [KIND_ALLOCATION] = search_plain,
        [KIND_CREDIT] = search_plain,
    };
    g_autoptr(GPtrArray) owners = g_ptr_array_copy(search->catalog->records[kind], NULL, NULL);

    if (kind != KIND_TRES && kind != KIND_QOS && kind != KIND_CREDIT)
        g_ptr_array_sort(owners, record_compare);
    EACH_RECORD (owner, owners) {
        if (is_named_otherwise(search->command, owner))
            continue;

        struct row row = {owner};
        fill_stored(search, &row, owner, owner->values);
        searchers[kind](search, &row);
    }
}

static void search_associations(const struct search *search, const struct assoc_node *first)
{
    unsigned indents[MAX_TREE_DEPTH + 2] = {0};

    EACH_NODE(node, first)
    {
        struct row row = {node->record, .indent = indents[node->depth]};

        fill_association(search, &row, node->record);
        indents[node->depth + 1] = row.indent + visit_if_selected(search, &row);
    }
}

void selection_visit(policy_catalog *catalog, const admin_command *command, const Directory *known,
                     bool with_associations, row_visitor *visit, void *context)
{
    const enum kind kind = command->entity->kind;
    const bool is_narrowed = command_has_condition(command, 1U << kind, false);
    const struct search search = {catalog, command, known, with_associations || is_narrowed, visit, context};
    const struct assoc_node *first = tree_build(catalog);

    if (kind == KIND_ASSOCIATION)
        search_associations(&search, first);
    else
        search_owners(&search, kind);
}
