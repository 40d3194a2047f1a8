#include "cli/project/fairshare.h"

#include "common/base/each.h"
#include "proto/share.pb-c.h"

struct account {
    struct project_standing standing;
    const ShareView *view;
    const char *cluster;
    double factors; /* of its users, summed */
    unsigned users;
    bool has_accounts;
};

struct census {
    const struct inquiry *inquiry;
    const char *cluster;
    GHashTable *accounts;
    struct account *last;
};

/* Accounts come in the order of a walk, so one has others beneath it if the next is deeper. */
static void add_share(struct census *census, const ShareView *view)
{
    struct account *account = g_hash_table_lookup(census->accounts, view->account);
    if (!view->user && census->last && view->depth > census->last->view->depth)
        census->last->has_accounts = true;
    if (!view->user && !account) {
        account = ARENA_NEW(census->inquiry->pool, struct account, 1);
        *account = (struct account){{view->account}, view, census->cluster};
        g_hash_table_insert(census->accounts, (char *)view->account, account);
    }
    if (!view->user)
        census->last = account->cluster == census->cluster ? account : NULL;
    if (view->user && account && account->cluster == census->cluster) {
        account->factors += view->factor;
        account->users++;
    }
}

static bool add_page(void *census, const void *message, GError **err G_GNUC_UNUSED)
{
    const SharePage *page = message;
    for (size_t i = 0; i < page->n_shares; i++)
        add_share(census, page->shares[i]);
    return true;
}

static bool take_census(struct census *census, const char *cluster, GError **err)
{
    ShareQuery query = SHARE_QUERY__INIT;
    query.cluster = census->cluster = cluster;
    census->last = NULL;
    PB_SET(&query, all_users, true);
    return client_list(census->inquiry->link, census->inquiry->pool, (struct call){VERB__SHARE_LIST, .request = &query},
                       add_page, census, err);
}

static bool survey_clusters(struct census *census, const char *named, GError **err)
{
    client *link = census->inquiry->link;
    if (named)
        return take_census(census, arena_adopt(census->inquiry->pool, g_ascii_strdown(named, -1)), err);
    g_autoptr(GPtrArray) members = client_federation(link, err);
    if (!members || !take_census(census, client_local_cluster(link), err))
        return false;
    EACH_ITEM (const char, member, members)
        if (!g_str_equal(member, client_local_cluster(link)) && !take_census(census, member, err))
            return false;
    return true;
}

static bool is_project(const struct account *account)
{
    return !g_str_equal(account->view->account, "root") && (account->users > 0 || !account->has_accounts);
}

static int best_first(const void *left, const void *right)
{
    const double one = (*(const struct project_standing *const *)left)->factor;
    const double other = (*(const struct project_standing *const *)right)->factor;
    return (one < other) - (one > other);
}

static void rank(GPtrArray *standings)
{
    g_ptr_array_sort(standings, best_first);
    const struct project_standing *before = NULL;
    for (size_t i = 0; i < standings->len; i++) {
        struct project_standing *standing = standings->pdata[i];
        standing->rank = before && before->factor == standing->factor ? before->rank : (int64_t)i + 1;
        standing->ranked = standings->len;
        before = standing;
    }
    g_ptr_array_sort(standings, inquiry_compare_names);
}

GPtrArray *standings_fetch(const struct inquiry *inquiry, const char *cluster, bool with_windfall, GError **err)
{
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    if (!survey_clusters(&(struct census){inquiry, .accounts = accounts}, cluster, err))
        return NULL;

    uint32_t token = 0;
    EACH_VALUE (const struct account, account, accounts)
        token |= is_project(account) && account->view->raw_shares > 1;
    GPtrArray *standings = g_ptr_array_new();
    EACH_VALUE (struct account, account, accounts) {
        const ShareView *view = account->view;
        account->standing.factor = PB_GET(view, factor, account->factors / MAX(account->users, 1));
        account->standing.shares = view->shares;
        account->standing.usage = view->effective_usage;
        account->standing.is_windfall = !view->uses_parent && view->raw_shares <= token;
        if (is_project(account) && (with_windfall || !account->standing.is_windfall))
            g_ptr_array_add(standings, &account->standing);
    }
    rank(standings);
    return standings;
}

const struct project_standing *standings_find(const GPtrArray *standings, const char *account)
{
    const struct project_standing *key = &(struct project_standing){account};
    const struct project_standing *const *found =
        standings->len ? bsearch(&key, standings->pdata, standings->len, sizeof(void *), inquiry_compare_names) : NULL;
    return found ? *found : NULL;
}
