#include "dbd/share/listing.h"

#include <math.h>
#include <string.h>

#include "common/conf/conf.h"
#include "common/policy/usage.h"
#include "dbd/policy/policy.h"
#include "dbd/server/access.h"
#include "dbd/share/table.h"

#define PAGE_ROWS 10000

/* Later pages show the same moment as the first. */
struct cursor {
    int64_t when;
    uint64_t rows_sent;
};

struct listing {
    struct request *request;
    const ShareQuery *query;
    const struct share_table *table;
    const struct share_table *visible; /* the same, from only the use that the caller may know of */
    bool is_open;                      /* the caller may read the records of the cluster that was asked about */
    GHashTable *accounts;              /* those asked for, in lower case; likewise users, as given */
    GHashTable *users;
    struct tres_list no_use; /* zero of each resource that the cluster tracks */
};

static bool is_wanted(const struct listing *listing, const Association *association)
{
    const ShareQuery *query = listing->query;
    if (query->n_accounts > 0 && !g_hash_table_contains(listing->accounts, association->account))
        return false;
    if (association->user ? !query->all_users && !g_hash_table_contains(listing->users, association->user)
                          : query->users_only)
        return false;
    if (!listing->is_open)
        return g_strcmp0(association->user, listing->request->person->user) == 0;
    return access_allows(listing->request, query->cluster, listing->table->private_data, PRIVATE_USAGE,
                         association->user, association->account);
}

/* Within an account, users come before accounts, and each by name. */
static int compare_siblings(const struct policy_names *first, const struct policy_names *second)
{
    if (!first->user || !second->user)
        return first->user || second->user ? (first->user ? -1 : 1) : strcmp(first->account, second->account);
    int by_user = strcmp(first->user, second->user);
    return by_user ? by_user : g_strcmp0(first->partition, second->partition);
}

/* Depth first: two nodes compare as their ancestors do just below the point where their paths part. */
static int compare_nodes(const void *left, const void *right)
{
    const struct tree_node *first = *(const struct tree_node *const *)left;
    const struct tree_node *second = *(const struct tree_node *const *)right;
    int by_depth = (int)first->depth - (int)second->depth;

    while (first->depth > second->depth)
        first = first->parent;
    while (second->depth > first->depth)
        second = second->parent;
    if (first == second)
        return by_depth;
    while (first->parent != second->parent) {
        first = first->parent;
        second = second->parent;
    }
    return compare_siblings(&first->names, &second->names);
}

static GPtrArray *choose_rows(const struct listing *listing)
{
    const struct tree *tree = listing->table->tree;
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < tree->count; i++)
        if (is_wanted(listing, tree->nodes[i].association))
            g_ptr_array_add(rows, &tree->nodes[i]);
    g_ptr_array_sort(rows, compare_nodes);
    return rows;
}

/* A row is indented under its parent only if that is shown too. */
static uint32_t indent_of(const struct listing *listing, const struct tree_node *node)
{
    uint32_t depth = 0;
    for (; node->parent && is_wanted(listing, node->parent->association); node = node->parent)
        depth++;
    return depth;
}

/* The factor is the one that jobs get, which their priorities show anyway. */
static void describe_fairshare(const struct listing *listing, const struct tree_node *node, ShareView *view)
{
    const struct share_table *table = listing->visible;
    const struct fairshare *share = &table->shares[node->index];
    const Association *association = node->association;
    bool fair_tree = table->settings->fair_tree;

    view->shares = share->shares;
    view->raw_usage = table->usage[node->index];
    view->effective_usage = share->effective_usage;
    if (association->user || !fair_tree)
        PB_SET(view, factor, listing->table->shares[node->index].factor);
    if (!node->parent)
        return;
    PB_SET(view, usage, share->usage);
    if (association->has_shares)
        PB_SET(view, raw_shares, association->shares);
    else
        PB_SET(view, uses_parent, true);
    if (fair_tree && association->has_shares)
        PB_SET(view, level, share->level);
}

static void describe_resources(const struct listing *listing, const struct tree_node *node, ShareView *view)
{
    arena *pool = listing->request->pool;
    const UsageEntry *entry = listing->table->own_use[node->index];
    struct tres_list used = {0};
    struct tres_list to_run = {0};

    for (size_t i = 0; i < listing->no_use.count; i++) {
        const char *name = listing->no_use.items[i]->name;
        tres_set(pool, &used, name, entry ? (uint64_t)llround(usage_value(entry, name)) / 60 : 0);
        tres_set(pool, &to_run, name, tres_count(listing->table->seconds_to_run[node->index], name) / 60);
    }
    TRES_STORE(view, minutes_used, used);
    TRES_STORE(view, minutes_to_run, to_run);
    if (node->association->limits)
        TRES_STORE(view, minute_limits, TRES_LIST(node->association->limits, group_tres_minutes));
}

static ShareView *describe(const struct listing *listing, const struct tree_node *node)
{
    const struct share_table *table = listing->table;
    arena *pool = listing->request->pool;
    ShareView *view = PB_NEW(pool, share_view);
    view->id = node->association->id;
    view->account = node->names.account;
    view->user = node->names.user;
    view->partition = node->names.partition;
    view->depth = indent_of(listing, node);

    describe_fairshare(listing, node, view);
    for (size_t i = 0; i < table->contribution_count; i++) {
        Figure *part = PB_NEW(pool, figure);
        part->name = table->contributions[i].cluster;
        part->value = table->contributions[i].usage[node->index];
        if (access_allows(listing->request, part->name, 0, 0, view->user, view->account))
            PB_ADD(pool, view, parts, part);
    }
    if (listing->query->with_resources)
        describe_resources(listing, node, view);
    return view;
}

static void fill_page(const struct listing *listing, struct cursor cursor)
{
    struct request *request = listing->request;
    g_autoptr(GPtrArray) rows = choose_rows(listing);
    SharePage *page = PB_NEW(request->pool, share_page);
    page->fair_tree = listing->table->settings->fair_tree;

    while (cursor.rows_sent < rows->len && page->n_shares < PAGE_ROWS)
        PB_ADD(request->pool, page, shares, describe(listing, rows->pdata[cursor.rows_sent++]));
    if (cursor.rows_sent < rows->len)
        request->next_cursor = (ProtobufCBinaryData){sizeof cursor, arena_copy(request->pool, &cursor, sizeof cursor)};
    request->reply = page;
}

static struct tres_list tracked_resources(const ClusterSettings *settings, arena *pool)
{
    struct tres_list tracked = tres_built_in(pool);
    for (size_t i = 0; i < settings->n_tracked_resources; i++) {
        const char *name = tres_parse_name(pool, settings->tracked_resources[i], NULL);
        if (name)
            tres_set(pool, &tracked, name, 0);
    }
    return tracked;
}

static bool read_cursor(const struct request *request, struct cursor *cursor, GError **err)
{
    const ShareQuery *query = request->body;
    *cursor = (struct cursor){PB_GET(query, at, request->now)};
    if (request->cursor.len == sizeof *cursor)
        memcpy(cursor, request->cursor.data, sizeof *cursor);
    else if (request->cursor.len != 0)
        return error_set(err, ERR__BAD_INPUT, "the cursor is not that of a listing of shares");
    cursor->when = CLAMP(cursor->when, 0, request->now);
    return true;
}

static bool is_open(struct request *request)
{
    const ShareQuery *query = request->body;
    g_autoptr(GError) closed = NULL;

    access_check_open(request, query->cluster, &closed);
    if (closed && !query->is_incidental && request->cursor.len == 0 && (query->all_users || query->n_users > 0))
        request_notice(request, "%s", closed->message);
    return !closed;
}

/* Those who oversee this cluster see the sums over all members, as its controller does. */
static bool may_count(const struct request *request, const char *member)
{
    const ShareQuery *query = request->body;

    return access_is_open(request, member) || access_level_on(request, query->cluster) >= ADMIN_LEVEL__REVIEWER;
}

static bool may_count_all(const struct request *request, const struct share_table *table)
{
    bool all = true;

    for (size_t i = 0; i < table->contribution_count; i++)
        all &= may_count(request, table->contributions[i].cluster); /* each is to be asked */
    return all;
}

static void add_own_use(const struct request *request, const struct tree *tree, const double *part, double *usage)
{
    for (size_t i = 0; i < tree->count; i++)
        if (g_strcmp0(tree->nodes[i].names.user, request->person->user) == 0)
            for (const struct tree_node *node = &tree->nodes[i]; node; node = node->parent)
                usage[node->index] += part[i];
}

/* A row's usage is a sum over clusters, from which a closed one's could be worked out. The result borrows from table.
 */
static const struct share_table *without_closed_use(const struct request *request, const struct share_table *table)
{
    struct share_table *visible = arena_copy(request->pool, table, sizeof *table);

    visible->usage = ARENA_NEW(request->pool, double, table->tree->count);
    for (size_t i = 0; i < table->contribution_count; i++) {
        const struct contribution *part = &table->contributions[i];

        if (may_count(request, part->cluster))
            for (size_t node = 0; node < table->tree->count; node++)
                visible->usage[node] += part->usage[node];
        else
            add_own_use(request, table->tree, part->usage, visible->usage);
    }
    visible->shares = arena_adopt(request->pool, fairshare_compute(table->tree, visible->usage, table->settings));
    return visible;
}

bool shares_handle_list(struct request *request, GError **err)
{
    const ShareQuery *query = request->body;
    g_auto(share_table) table = {0};
    struct cursor cursor;
    const Policy *policy =
        read_cursor(request, &cursor, err) ? policy_load(request->conn, request->pool, query->cluster, err) : NULL;
    if (!policy || !share_table_open(request, policy, query->with_resources, &table, err))
        return false;
    const bool may_read = is_open(request), counts_all = may_count_all(request, &table);
    if (!access_check_asked(request, err) || !share_table_compute_at(request, cursor.when, &table, err))
        return false;

    g_autoptr(GHashTable) accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < query->n_accounts; i++)
        g_hash_table_add(accounts, g_ascii_strdown(query->accounts[i], -1));
    for (size_t i = 0; i < query->n_users; i++)
        g_hash_table_add(users, (char *)query->users[i]);
    if (query->n_users == 0 && request->names.login)
        g_hash_table_add(users, (char *)naming_read(&request->names, request->names.login));

    const struct share_table *visible = may_read && !counts_all ? without_closed_use(request, &table) : &table;
    fill_page(&(struct listing){request, query, &table, visible, may_read, accounts, users,
                                tracked_resources(table.settings, request->pool)},
              cursor);
    return true;
}
