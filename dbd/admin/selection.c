/* Each candidate row gets a cell for every attribute, stored or derived, and the conditions are tried on those. */
#include "dbd/admin/selection.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/order.h"
#include "common/text/list.h"
#include "dbd/catalog/tree.h"

struct search {
    catalog *all;
    const command *order;
    const Directory *known;
    bool with_associations;
    row_visitor *visit;
    void *context;
};

static const char *numeral(const struct search *search, int64_t number)
{
    return arena_printf(search->all->pool, "%" PRId64, number);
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

const char *selection_names_of_user(const catalog *all, const char *user, enum kind kind, const char *cluster)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (record, catalog_of_user(all, user))
        if (record->kind == kind &&
            (kind != KIND_WCKEY || !cluster || g_str_equal(record->values[ATTR_CLUSTER], cluster)))
            g_ptr_array_add(names, (char *)record->values[kind == KIND_WCKEY ? ATTR_WCKEY : ATTR_ACCOUNT]);
    return join_distinct(all->pool, names);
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
    const unsigned flags = search->order->flags;
    const struct place *place = association->place;
    const bool inherits = place && !(flags & FLAG_WITHOUT_PARENT_LIMITS);

    row->association = association;
    fill_stored(search, row, association, inherits ? place->effective : association->values);
    if (flags & FLAG_WITH_RAW_QOS && association->values[ATTR_QOS])
        row->cells[ATTR_QOS] = association->values[ATTR_QOS];
    if (flags & FLAG_WITHOUT_PARENT)
        row->cells[ATTR_PARENT] = NULL;
    if (!place)
        return;
    row->cells[ATTR_PARENT_ID] =
        numeral(search, place->parent && !(flags & FLAG_WITHOUT_PARENT) ? place->parent->record->id : 0);
    row->cells[ATTR_LEFT] = numeral(search, place->left);
    row->cells[ATTR_RIGHT] = numeral(search, place->right);
}

/* With WithSubAccounts, a condition on the account is met by any account above. */
static bool accepts(const struct search *search, const struct row *row)
{
    const command *order = search->order;

    if (order->flags & FLAG_ONLY_DEFAULTS && !row->cells[ATTR_IS_DEFAULT])
        return false;
    if (!(order->flags & FLAG_WITH_SUBACCOUNTS) || !row->association)
        return command_accepts(order, row->cells);

    struct row lifted = *row;
    for (const struct place *place = row->association->place; place; place = place->parent)
        if (condition_accepts(&order->where[ATTR_ACCOUNT], place->effective[ATTR_ACCOUNT]))
            lifted.cells[ATTR_ACCOUNT] = place->effective[ATTR_ACCOUNT];
    return command_accepts(order, lifted.cells);
}

static bool offer(const struct search *search, const struct row *row)
{
    const bool accepted = accepts(search, row);

    if (accepted)
        search->visit(search->context, row);
    return accepted;
}

static void offer_with(const struct search *search, struct row row, struct record *association)
{
    fill_association(search, &row, association);
    offer(search, &row);
}

static const char *default_of(const catalog *all, enum kind kind, const char *user, const char *cluster)
{
    const struct record *chosen = cluster ? catalog_default(all, kind, user, cluster) : NULL;

    EACH_RECORD (other, all->records[KIND_CLUSTER])
        if (!chosen)
            chosen = catalog_default(all, kind, user, other->values[ATTR_CLUSTER]);
    return chosen ? chosen->values[kind == KIND_WCKEY ? ATTR_WCKEY : ATTR_ACCOUNT] : NULL;
}

static void fill_defaults(const catalog *all, struct row *row, const char *cluster)
{
    const char *user = row->cells[ATTR_USER];

    row->cells[ATTR_DEFAULT_ACCOUNT] = default_of(all, KIND_ASSOCIATION, user, cluster);
    row->cells[ATTR_DEFAULT_WCKEY] = default_of(all, KIND_WCKEY, user, cluster);
    row->cells[ATTR_WCKEY] = selection_names_of_user(all, user, KIND_WCKEY, cluster);
}

/* Those beneath them count too. */
static const char *accounts_coordinated_by(const catalog *all, const char *user)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (record, catalog_of_user(all, user)) {
        if (record->kind != KIND_COORDINATOR)
            continue;
        EACH_RECORD (cluster, all->records[KIND_CLUSTER]) {
            const struct record *top =
                catalog_account_on(all, cluster->values[ATTR_CLUSTER], record->values[ATTR_ACCOUNT]);
            const struct place *first = top ? top->place : NULL;

            for (const struct place *place = first; place && (place == first || place->depth > first->depth);
                 place = place->next)
                g_ptr_array_add(names, (char *)place->effective[ATTR_ACCOUNT]);
        }
    }
    return join_distinct(all->pool, names);
}

static void search_user(const struct search *search, struct row *row)
{
    g_autoptr(GPtrArray) associations = g_ptr_array_new();
    const char *cluster = NULL;

    row->cells[ATTR_COORDINATORS] = accounts_coordinated_by(search->all, row->cells[ATTR_USER]);
    EACH_RECORD (record, catalog_of_user(search->all, row->cells[ATTR_USER]))
        if (search->with_associations && record->kind == KIND_ASSOCIATION)
            g_ptr_array_add(associations, record);
    g_ptr_array_sort(associations, record_compare);
    EACH_ITEM (struct record, association, associations) {
        if (g_strcmp0(cluster, association->values[ATTR_CLUSTER]) != 0) {
            cluster = association->values[ATTR_CLUSTER];
            fill_defaults(search->all, row, cluster);
        }
        offer_with(search, *row, association);
    }
    if (associations->len == 0) {
        fill_defaults(search->all, row, search->order->local_cluster);
        offer(search, row);
    }
}

/* Those of the accounts above it count too. */
static const char *coordinators_of(const catalog *all, const char *account)
{
    GPtrArray *names = g_ptr_array_new();

    EACH_RECORD (cluster, all->records[KIND_CLUSTER]) {
        const struct record *own = catalog_account_on(all, cluster->values[ATTR_CLUSTER], account);

        for (const struct place *place = own ? own->place : NULL; place; place = place->parent)
            EACH_RECORD (coordinator, catalog_coordinators(all, place->effective[ATTR_ACCOUNT]))
                g_ptr_array_add(names, (char *)coordinator->values[ATTR_USER]);
    }
    return join_distinct(all->pool, names);
}

static void search_account(const struct search *search, struct row *row)
{
    bool is_placed = false;

    if (search->order->flags & FLAG_WITH_COORDINATORS || search->order->where[ATTR_COORDINATORS].set)
        row->cells[ATTR_COORDINATORS] = coordinators_of(search->all, row->cells[ATTR_ACCOUNT]);
    EACH_RECORD (cluster, search->all->records[KIND_CLUSTER]) {
        struct record *own = catalog_account_on(search->all, cluster->values[ATTR_CLUSTER], row->cells[ATTR_ACCOUNT]);

        if (!search->with_associations || !own)
            continue;
        is_placed = true;
        offer_with(search, *row, own);
        for (const struct place *child = own->place ? own->place->first_child : NULL;
             child && child->effective[ATTR_USER]; child = child->sibling)
            offer_with(search, *row, child->record);
    }
    if (!is_placed)
        offer(search, row);
}

static void fill_beacon(const struct search *search, struct row *row, const ClusterEntry *entry)
{
    const ClusterBeacon *beacon = entry->beacon;

    row->cells[ATTR_SITE] = entry->site;
    row->cells[ATTR_CONTROL_HOST] = beacon->host;
    row->cells[ATTR_NODE_COUNT] = numeral(search, beacon->nodes);
    if (beacon->settings)
        row->cells[ATTR_TRES] = value_of_resources(search->all->pool, TRES_LIST(beacon->settings, resources));
}

static void search_cluster(const struct search *search, struct row *row)
{
    for (size_t i = 0; search->known && i < search->known->n_clusters; i++)
        if (search->known->clusters[i]->beacon &&
            g_str_equal(search->known->clusters[i]->name, row->cells[ATTR_CLUSTER]))
            fill_beacon(search, row, search->known->clusters[i]);
    offer_with(search, *row, catalog_account_on(search->all, row->cells[ATTR_CLUSTER], ROOT));
}

static void search_federation(const struct search *search, struct row *row)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_copy(search->all->records[KIND_CLUSTER], NULL, NULL);
    bool has_members = false;

    if (search->order->flags & FLAG_TREE)
        offer(search, row);
    g_ptr_array_sort(clusters, record_compare);
    EACH_RECORD (cluster, clusters) {
        struct row member = *row;

        if (g_strcmp0(cluster->values[ATTR_FEDERATION], row->cells[ATTR_FEDERATION]) != 0)
            continue;
        has_members = true;
        member.indent = 1;
        fill_stored(search, &member, cluster, cluster->values);
        offer(search, &member);
    }
    if (!has_members && !(search->order->flags & FLAG_TREE))
        offer(search, row);
}

static void search_qos(const struct search *search, struct row *row)
{
    if (!row->cells[ATTR_PRIORITY])
        row->cells[ATTR_PRIORITY] = "0";
    offer(search, row);
}

/* "gres/gpu" is shown as a type and a name, and may be asked for either way. */
static void search_resource(const struct search *search, struct row *row)
{
    const char *whole = row->cells[ATTR_NAME];
    const char *slash = strchrnul(whole, '/');

    row->cells[ATTR_TYPE] = arena_printf(search->all->pool, "%.*s", (int)(slash - whole), whole);
    if (!search->order->where[ATTR_NAME].set || !condition_accepts(&search->order->where[ATTR_NAME], whole))
        row->cells[ATTR_NAME] = *slash ? slash + 1 : NULL;
    offer(search, row);
}

static void search_plain(const struct search *search, struct row *row)
{
    offer(search, row);
}

/* Spares the work of filling rows for all the other users. */
static bool is_named_otherwise(const command *order, const struct record *owner)
{
    return owner->kind == KIND_USER && !condition_accepts(&order->where[ATTR_USER], owner->values[ATTR_USER]);
}

static void search_owners(const struct search *search, enum kind kind)
{
    static void (*const searchers[KIND_COUNT])(const struct search *, struct row *) = {
        [KIND_TRES] = search_resource,     [KIND_QOS] = search_qos,         [KIND_FEDERATION] = search_federation,
        [KIND_CLUSTER] = search_cluster,   [KIND_ACCOUNT] = search_account, [KIND_USER] = search_user,
        [KIND_COORDINATOR] = search_plain, [KIND_WCKEY] = search_plain,     [KIND_ALLOCATION] = search_plain,
        [KIND_CREDIT] = search_plain,
    };
    g_autoptr(GPtrArray) owners = g_ptr_array_copy(search->all->records[kind], NULL, NULL);

    if (kind != KIND_TRES && kind != KIND_QOS && kind != KIND_CREDIT)
        g_ptr_array_sort(owners, record_compare);
    EACH_RECORD (owner, owners) {
        if (is_named_otherwise(search->order, owner))
            continue;

        struct row row = {owner};
        fill_stored(search, &row, owner, owner->values);
        searchers[kind](search, &row);
    }
}

static void search_associations(const struct search *search, const struct place *first)
{
    unsigned indents[MAX_TREE_DEPTH + 2] = {0};

    EACH_PLACE (place, first) {
        struct row row = {place->record, .indent = indents[place->depth]};

        fill_association(search, &row, place->record);
        indents[place->depth + 1] = row.indent + offer(search, &row);
    }
}

void selection_visit(catalog *all, const command *order, const Directory *known, bool with_associations,
                     row_visitor *visit, void *context)
{
    const enum kind kind = order->entity->kind;
    const bool is_narrowed = command_has_condition(order, 1U << kind, false);
    const struct search search = {all, order, known, with_associations || is_narrowed, visit, context};
    const struct place *first = tree_build(all);

    if (kind == KIND_ASSOCIATION)
        search_associations(&search, first);
    else
        search_owners(&search, kind);
}
