#include "cli/project/fairshare.h"

#include "common/base/each.h"
#include "proto/share.pb-c.h"

struct account {
    struct project_fairshare fairshare;
    const ShareView *view;
    const char *cluster;
    double factors; /* of its users, summed */
    unsigned users;
    bool has_accounts;
};

struct share_reader {
    const struct project_report *report;
    const char *cluster;
    GHashTable *accounts;
    struct account *last;
};

/* Accounts come in the order of a walk, so one has others beneath it if the next is deeper. */
static void add_share(struct share_reader *reader, const ShareView *view)
{
    struct account *account = g_hash_table_lookup(reader->accounts, view->account);
    if (!view->user && reader->last && view->depth > reader->last->view->depth)
        reader->last->has_accounts = true;
    if (!view->user && !account) {
        account = ARENA_NEW(reader->report->pool, struct account, 1);
        *account = (struct account){{view->account}, view, reader->cluster};
        g_hash_table_insert(reader->accounts, (char *)view->account, account);
    }
    if (!view->user)
        reader->last = account->cluster == reader->cluster ? account : NULL;
    if (view->user && account && account->cluster == reader->cluster) {
        account->factors += view->factor;
        account->users++;
    }
}

static bool add_page(void *reader, const void *message, GError **err G_GNUC_UNUSED)
{
    const SharePage *page = message;
    for (size_t i = 0; i < page->n_shares; i++)
        add_share(reader, page->shares[i]);
    return true;
}

static bool read_cluster(struct share_reader *reader, const char *cluster, bool is_incidental, GError **err)
{
    ShareQuery query = SHARE_QUERY__INIT;
    query.cluster = reader->cluster = cluster;
    reader->last = NULL;
    PB_SET(&query, all_users, true);
    if (is_incidental)
        PB_SET(&query, is_incidental, true);
    return client_list(reader->report->link, reader->report->pool, (struct call){VERB__SHARE_LIST, .request = &query},
                       add_page, reader, err);
}

static bool read_clusters(struct share_reader *reader, const char *named, GError **err)
{
    client *link = reader->report->link;
    if (named)
        return read_cluster(reader, arena_adopt(reader->report->pool, g_ascii_strdown(named, -1)), false, err);
    g_autoptr(GPtrArray) members = client_federation(link, err);
    if (!members || !read_cluster(reader, client_local_cluster(link), false, err))
        return false;
    EACH_ITEM (const char, member, members)
        if (!g_str_equal(member, client_local_cluster(link)) && !read_cluster(reader, member, true, err))
            return false;
    return true;
}

static bool is_project(const struct account *account)
{
    return !g_str_equal(account->view->account, "root") && (account->users > 0 || !account->has_accounts);
}

static int best_first(const void *left, const void *right)
{
    const double one = (*(const struct project_fairshare *const *)left)->factor;
    const double other = (*(const struct project_fairshare *const *)right)->factor;
    return (one < other) - (one > other);
}

static void rank(GPtrArray *fairshares)
{
    g_ptr_array_sort(fairshares, best_first);
    const struct project_fairshare *before = NULL;
    for (size_t i = 0; i < fairshares->len; i++) {
        struct project_fairshare *fairshare = fairshares->pdata[i];
        fairshare->rank = before && before->factor == fairshare->factor ? before->rank : (int64_t)i + 1;
        fairshare->ranked = fairshares->len;
        before = fairshare;
    }
    g_ptr_array_sort(fairshares, project_report_compare_names);
}

GPtrArray *fairshares_fetch(const struct project_report *report, const char *cluster, bool with_windfall, GError **err)
{
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    if (!read_clusters(&(struct share_reader){report, .accounts = accounts}, cluster, err))
        return NULL;

    uint32_t token = 0;
    EACH_VALUE (const struct account, account, accounts)
        token |= is_project(account) && account->view->raw_shares > 1;
    GPtrArray *fairshares = g_ptr_array_new();
    EACH_VALUE (struct account, account, accounts) {
        const ShareView *view = account->view;
        account->fairshare.factor = PB_GET(view, factor, account->factors / MAX(account->users, 1));
        account->fairshare.shares = view->shares;
        account->fairshare.usage = view->effective_usage;
        account->fairshare.is_windfall = !view->uses_parent && view->raw_shares <= token;
        if (is_project(account) && (with_windfall || !account->fairshare.is_windfall))
            g_ptr_array_add(fairshares, &account->fairshare);
    }
    rank(fairshares);
    return fairshares;
}

const struct project_fairshare *fairshares_find(const GPtrArray *fairshares, const char *account)
{
    const struct project_fairshare *key = &(struct project_fairshare){account};
    const struct project_fairshare *const *found =
        fairshares->len
            ? bsearch(&key, fairshares->pdata, fairshares->len, sizeof(void *), project_report_compare_names)
            : NULL;
    return found ? *found : NULL;
}
