/* sacctmgr show and dump. Accounts and users belong to all clusters, so what any one makes private is private. */
#include "dbd/admin/handlers.h"

#include <pwd.h>

#include "common/conf/conf.h"
#include "common/conf/dbd.h"
#include "common/conf/setting.h"
#include "dbd/admin/dump.h"
#include "dbd/admin/history.h"
#include "dbd/admin/selection.h"
#include "dbd/allocation/balances.h"
#include "dbd/allocation/listing.h"
#include "dbd/catalog/store.h"
#include "dbd/catalog/tree.h"
#include "dbd/policy/clusters.h"
#include "dbd/server/access.h"

struct show {
    struct listing out;
    const admin_command *command;
    const struct privileges *person;
    uint32_t private_data;
    policy_catalog *catalog;
    GHashTable *own_accounts;
    GHashTable *allocations; /* the AllocationViews that the person may see, by name */
    const struct record *last_owner;
    uint64_t position;
};

static bool sees_all(const struct show *show, uint32_t kind)
{
    return privacy_allows_all(show->private_data, kind, show->person);
}

/* Whether the person is a reviewer or better on the cluster of an association, which may be NULL. */
static bool oversees(const struct show *show, const struct record *association)
{
    return association && association->kind == KIND_ASSOCIATION &&
           access_level_on(show->out.request, association->values[ATTR_CLUSTER]) >= ADMIN_LEVEL__REVIEWER;
}

static bool sees_user(const struct show *show, const char *user, const char *account)
{
    if (privacy_allows(show->private_data, PRIVATE_USERS, show->person, user, account))
        return true;
    if (account)
        return false;
    EACH_RECORD (record, catalog_of_user(show->catalog, user))
        if (privileges_coordinates(show->person, record->values[ATTR_ACCOUNT]) || oversees(show, record))
            return true;
    return false;
}

static bool sees_account(const struct show *show, const char *account)
{
    if (privacy_allows(show->private_data, PRIVATE_ACCOUNTS, show->person, NULL, account) ||
        g_hash_table_contains(show->own_accounts, account))
        return true;
    EACH_RECORD (cluster, show->catalog->records[KIND_CLUSTER])
        if (oversees(show, catalog_account_on(show->catalog, cluster->values[ATTR_CLUSTER], account)))
            return true;
    return false;
}

/* Wherever they are, people see their own associations and accounts, and what they coordinate. */
static bool is_closed(const struct show *show, const char *cluster, const char *user, const char *account)
{
    const bool is_own =
        user ? g_str_equal(user, show->person->user) : g_hash_table_contains(show->own_accounts, account);

    return !is_own && !privileges_coordinates(show->person, account) && !access_is_open(show->out.request, cluster);
}

static bool sees(const struct show *show, const char *const *cells)
{
    const char *cluster = cells[ATTR_CLUSTER];
    const char *user = cells[ATTR_USER];
    const char *account = cells[ATTR_ACCOUNT];

    if (cells[ATTR_ALLOCATION])
        return g_hash_table_contains(show->allocations, cells[ATTR_ALLOCATION]);
    if (show->command->entity->kinds & OF(CLUSTER) ||
        (cluster && access_level_on(show->out.request, cluster) >= ADMIN_LEVEL__REVIEWER))
        return true;
    return (!user || sees_user(show, user, account)) && (!account || sees_account(show, account)) &&
           !(cluster && is_closed(show, cluster, user, account));
}

/* A row that may be seen can still name, in passing, what may not. */
static void hide_private(const struct show *show, struct row *row)
{
    const char *default_account = row->cells[ATTR_DEFAULT_ACCOUNT];
    const bool is_own =
        g_strcmp0(row->cells[ATTR_USER], show->person->user) == 0 ||
        (row->owner->kind == KIND_ACCOUNT && privileges_coordinates(show->person, row->cells[ATTR_ACCOUNT]));

    if (default_account && !sees_account(show, default_account))
        row->cells[ATTR_DEFAULT_ACCOUNT] = NULL;
    if (!is_own && !sees_all(show, PRIVATE_USERS | PRIVATE_ACCOUNTS))
        row->cells[ATTR_COORDINATORS] = NULL;
}

static void draw_tree(const struct show *show, struct row *row)
{
    if (row->owner->kind == KIND_ASSOCIATION)
        row->cells[ATTR_ACCOUNT] =
            arena_printf(show->catalog->pool, "%*s%s", (int)row->indent, "", row->cells[ATTR_ACCOUNT]);
    else if (row->indent > 0)
        row->cells[ATTR_FEDERATION] = NULL;
}

static void add_balance(const struct show *show, struct row *row)
{
    arena *pool = show->catalog->pool;
    const AllocationView *view = g_hash_table_lookup(show->allocations, row->cells[ATTR_ALLOCATION]);
    GString *slices = g_string_new(NULL);

    row->cells[ATTR_CREDITED] = value_of_hours(pool, view->credited);
    row->cells[ATTR_USED] = value_of_hours(pool, view->used);
    row->cells[ATTR_RESERVED] = value_of_hours(pool, view->reserved);
    row->cells[ATTR_BALANCE] = value_of_hours(pool, allocation_balance(view));
    for (size_t i = 0; i < view->n_idle; i++)
        g_string_append_printf(slices, "%s%s=%s", i ? "," : "", view->idle[i]->cluster,
                               value_of_hours(pool, view->idle[i]->hours));
    row->cells[ATTR_SLICES] = arena_adopt(pool, g_string_free(slices, false));
}

/* Without WithAssoc, an account or a user is listed once, however many associations met the conditions. */
static void add_row(void *context, const struct row *found)
{
    struct show *show = context;
    const unsigned flags = show->command->flags;
    const bool repeats = found->owner == show->last_owner && found->association && !(flags & FLAG_WITH_ASSOCIATIONS);

    if (repeats || !sees(show, found->cells))
        return;
    show->last_owner = found->owner;

    struct row row = *found;
    hide_private(show, &row);
    if (row.owner->kind == KIND_ALLOCATION)
        add_balance(show, &row);
    if (flags & FLAG_TREE)
        draw_tree(show, &row);
    listing_add(&show->out, show->position++, row.cells);
}

static void add_problem(struct show *show, const struct record *record, const char *problem)
{
    const char *cells[ATTRIBUTES] = {[ATTR_CLUSTER] = record->values[ATTR_CLUSTER],
                                     [ATTR_ACCOUNT] = record->values[ATTR_ACCOUNT],
                                     [ATTR_USER] = record->values[ATTR_USER],
                                     [ATTR_PROBLEM] = problem};

    if (command_accepts(show->command, cells) && sees(show, cells))
        listing_add(&show->out, show->position++, cells);
}

/* Only a login at this site can be looked up. */
static bool lacks_uid(const struct request *request, const char *person)
{
    const char *login = people_login_at(request->names.people, person, request->conf->site_name, request->pool);
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[16384];

    return login && (getpwnam_r(login, &entry, strings, sizeof strings, &found) != 0 || !found);
}

static void list_problems(struct show *show)
{
    policy_catalog *catalog = show->catalog;

    EACH_RECORD (account, catalog->records[KIND_ACCOUNT])
        if (!catalog_is_on_any_cluster(catalog, account->values[ATTR_ACCOUNT]))
            add_problem(show, account, "Account has no Associations");
    EACH_NODE(node, tree_build(catalog))
    if (!node->effective[ATTR_USER] && !node->first_child)
        add_problem(show, node->record, "Account has no users");
    EACH_RECORD (user, catalog->records[KIND_USER]) {
        if (!selection_names_of_user(catalog, user->values[ATTR_USER], KIND_ASSOCIATION, NULL))
            add_problem(show, user, "User has no Associations");
        if (lacks_uid(show->out.request, user->values[ATTR_USER]))
            add_problem(show, user, "User does not have a uid");
    }
}

static unsigned kinds_needed(enum kind kind)
{
    return kind == KIND_TRES || kind == KIND_QOS ? 1U << kind
           : kind == KIND_FEDERATION             ? OF(FEDERATION) | OF(CLUSTER)
                                                 : ALL_KINDS;
}

static bool list_records(struct show *show, struct request *request, const Directory *known, GError **err)
{
    const admin_command *command = show->command;
    const unsigned wanted = kinds_needed(command->entity->kind);
    g_autoptr(policy_catalog) catalog = store_load(request->conn, request->pool, wanted, err);
    g_autoptr(GHashTable) own_accounts = g_hash_table_new(g_str_hash, g_str_equal);

    if (!catalog)
        return false;
    EACH_RECORD (record, catalog_of_user(catalog, request->policy_user->name))
        if (record->kind == KIND_ASSOCIATION)
            g_hash_table_add(own_accounts, (char *)record->values[ATTR_ACCOUNT]);
    if (command->flags & FLAG_WITH_DELETED &&
        !store_load_deleted(request->conn, catalog, wanted & ~OF(COORDINATOR), err))
        return false;
    catalog->names = request->names;
    show->catalog = catalog;
    show->own_accounts = own_accounts;
    if (command->entity->kind == KIND_PROBLEM)
        list_problems(show);
    else
        selection_visit(catalog, command, known, command->flags & FLAG_WITH_ASSOCIATIONS, add_row, show);
    return true;
}

static bool list_allocations(struct show *show, struct request *request, const Directory *known, GError **err)
{
    const AllocationPage *page = allocations_visible(request, &(AllocationQuery)ALLOCATION_QUERY__INIT, err);
    g_autoptr(GHashTable) allocations = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; page && i < page->n_allocations; i++)
        g_hash_table_insert(allocations, (char *)page->allocations[i]->allocation->name, page->allocations[i]);
    show->allocations = allocations;
    return page && list_records(show, request, known, err);
}

bool admin_handle_show(struct request *request, GError **err)
{
    g_autoptr(admin_command) command = command_of_query(request, request->body, err);
    const Directory *known = command ? clusters_list(request->conn, request->pool, err) : NULL;
    struct show show = {.command = command, .person = request->person};

    if (!known || !listing_open(&show.out, request, command, err))
        return false;
    show.private_data = clusters_private_data(request->conf, known);
    if (command->entity->kind == KIND_TRANSACTION)
        return history_list_transactions(&show.out, known, show.private_data, err);
    if (command->entity->kinds & (OF(ALLOCATION) | OF(CREDIT)))
        return list_allocations(&show, request, known, err);
    if (command->entity->kind != KIND_EVENT)
        return list_records(&show, request, known, err);
    return sees_all(&show, PRIVATE_EVENTS) || access_highest_level(request) >= ADMIN_LEVEL__REVIEWER
               ? history_list_events(&show.out, show.private_data, err)
               : error_set(err, ERR__DENIED, "PrivateData keeps events from user \"%s\"", request->person->user);
}

bool admin_handle_dump(struct request *request, GError **err)
{
    const DumpRequest *wanted = request->body;
    g_autofree char *name = g_ascii_strdown(wanted->cluster, -1);
    g_autoptr(policy_catalog) catalog = store_load(request->conn, request->pool, ALL_KINDS, err);
    const struct record *cluster = catalog ? catalog_require(catalog, KIND_CLUSTER, name, err) : NULL;
    Dump *reply = PB_NEW(request->pool, dump);

    if (!cluster || !access_require_reviewer(request, name, err))
        return false;
    catalog->names = request->names;
    reply->text = dump_write(catalog, cluster);
    request->reply = reply;
    return true;
}

bool admin_handle_config(struct request *request, GError **err G_GNUC_UNUSED)
{
    Settings *reply = PB_NEW(request->pool, settings);

    for (const struct conf_pair *pair = dbd_conf_list(request->conf, request->pool); pair->key; pair++) {
        Setting *setting = PB_NEW(request->pool, setting);

        setting->name = pair->key;
        setting->value = pair->value;
        PB_ADD(request->pool, reply, settings, setting);
    }
    request->reply = reply;
    return true;
}
