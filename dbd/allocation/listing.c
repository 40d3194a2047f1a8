#include "dbd/allocation/listing.h"

#include "common/conf/conf.h"
#include "dbd/allocation/balances.h"
#include "dbd/ledger/charge.h"
#include "dbd/policy/clusters.h"
#include "dbd/server/access.h"

enum {
    MAX_CUTS = 4000
};

struct viewer {
    struct request *request;
    uint32_t private_data;
    GHashTable *own;    /* the accounts that the person is in, and all above them */
    GHashTable *wanted; /* empty for all */
    GHashTable *closed; /* the clusters that have been said to be */
};

static bool find_own_accounts(struct request *request, GHashTable *own, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(request->conn,
                 SQL("WITH RECURSIVE own AS (SELECT cluster, account FROM associations WHERE user_name = $1"
                     " UNION SELECT cluster, parent FROM own JOIN associations USING (cluster, account)"
                     " WHERE parent IS NOT NULL) SELECT DISTINCT account FROM own",
                     DB_TEXT(request->person->user)),
                 err);

    while (rows && db_next(rows))
        g_hash_table_add(own, (char *)db_text_in(request->pool, rows, 0));
    return rows != NULL;
}

static bool wants(const struct viewer *viewer, const char *const *accounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (g_hash_table_contains(viewer->wanted, accounts[i]))
            return true;
    return g_hash_table_size(viewer->wanted) == 0;
}

static bool sees_allocation(const struct viewer *viewer, const AllocationView *view)
{
    const char *account = view->allocation->account;

    return wants(viewer, &account, 1) &&
           (view->is_own || privacy_allows(viewer->private_data, PRIVATE_USAGE | PRIVATE_ACCOUNTS,
                                           viewer->request->person, NULL, account));
}

static bool sees_spending(const void *context, const char *cluster, const struct charge *charge)
{
    const struct viewer *viewer = context;
    struct request *request = viewer->request;
    const struct privileges person = access_person_on(request, cluster);
    g_autoptr(GError) closed = NULL;

    if (!wants(viewer, charge->path, charge->depth) ||
        !privacy_allows(viewer->private_data, PRIVATE_USAGE, &person, charge->user,
                        charge->depth ? charge->path[charge->depth - 1] : NULL))
        return false;
    if (g_strcmp0(charge->user, person.user) == 0 || access_check_open(request, cluster, &closed))
        return true;
    if (g_hash_table_add(viewer->closed, (char *)g_intern_string(cluster)))
        request_notice(request, "%s", closed->message);
    return false;
}

static AllocationPage *filter_page(const struct viewer *viewer, const AllocationPage *all, arena *pool)
{
    AllocationPage *page = PB_NEW(pool, allocation_page);

    for (size_t i = 0; i < all->n_allocations; i++) {
        PB_SET(all->allocations[i], is_own,
               g_hash_table_contains(viewer->own, all->allocations[i]->allocation->account));
        if (sees_allocation(viewer, all->allocations[i]))
            PB_ADD(pool, page, allocations, all->allocations[i]);
    }
    page->spending = all->spending;
    page->n_spending = all->n_spending;
    return page;
}

AllocationPage *allocations_visible(struct request *request, const AllocationQuery *query, GError **err)
{
    const Directory *known = clusters_list(request->conn, request->pool, err);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) closed = g_hash_table_new(NULL, NULL);

    if (!known || !find_own_accounts(request, own, err))
        return NULL;
    for (size_t i = 0; i < known->n_clusters; i++)
        if (known->clusters[i]->beacon && !request_needs_history(request, known->clusters[i]->name, request->now, err))
            return NULL;
    for (size_t i = 0; i < query->n_accounts; i++)
        g_hash_table_add(wanted, g_ascii_strdown(query->accounts[i], -1));

    const struct viewer viewer = {request, clusters_private_data(request->conf, known), own, wanted, closed};
    const AllocationPage *all = allocation_survey(request->conn, request->pool, query,
                                                  (struct spending_filter){sees_spending, &viewer}, request->now, err);
    return all ? filter_page(&viewer, all, request->pool) : NULL;
}

bool allocations_handle_list(struct request *request, GError **err)
{
    const AllocationQuery *query = request->body;

    if (query->n_cuts > MAX_CUTS)
        return error_set(err, ERR__TOO_LARGE, "a report may have %d periods, not %zu", MAX_CUTS - 1, query->n_cuts - 1);
    for (size_t i = 1; i < query->n_cuts; i++)
        if (query->cuts[i] <= query->cuts[i - 1])
            return error_set(err, ERR__BAD_INPUT, "a period must end after it starts");
    request->reply = allocations_visible(request, query, err);
    return request->reply != NULL;
}
