/* Time is divided at the query's period boundaries (its cuts) and at the allocations' dates. The use in each piece is
 * summed by charge, mostly from rollups. */
#include "dbd/allocation/balances.h"

#include "common/allocation/allocation.h"
#include "common/base/order.h"
#include "common/policy/usage.h"
#include "dbd/allocation/eligible.h"
#include "dbd/catalog/store.h"
#include "dbd/ledger/charge.h"
#include "dbd/ledger/sums.h"
#include "dbd/policy/policy.h"

#define END_OF_TIME ((int64_t)UINT32_MAX)

struct payer {
    struct charge charge;
    bool is_listed;             /* among the spending */
    AllocationView *drawn_on;   /* NULL if it names none that exists, and that its cluster was leased */
    GPtrArray *covering;        /* if it drew on no allocation: those with a Start that cover it */
    const char *covering_names; /* the same text for all payers that have the same */
};

struct piece {
    struct window window;
    int period;        /* of the query's; -1 is before the first */
    unsigned interval; /* in which no allocation opens or closes */
};

/* Use that drew on no allocation, and waits to be shared out. */
struct use {
    const struct payer *payer;
    const struct piece *piece;
    double hours;
};

struct balances {
    db *conn;
    arena *pool;
    const AllocationQuery *query;
    struct spending_filter filter;
    AllocationPage *page;
    allocation_index *index;
    GHashTable *views;  /* by id */
    GHashTable *payers; /* by charge */
    GHashTable *spending;
    GArray *pieces;
    GArray *unassigned;
};

static void balances_clear(struct balances *balances)
{
    EACH_VALUE (struct payer, payer, balances->payers)
        g_ptr_array_unref(payer->covering);
    allocation_index_free(balances->index);
    g_hash_table_unref(balances->views);
    g_hash_table_unref(balances->payers);
    g_hash_table_unref(balances->spending);
    g_array_unref(balances->pieces);
    g_array_unref(balances->unassigned);
}

typedef struct balances open_balances;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(open_balances, balances_clear)

static void index_allocations(struct balances *balances)
{
    const AllocationPage *page = balances->page;
    Allocation **allocations = ARENA_NEW(balances->pool, Allocation *, page->n_allocations);

    for (size_t i = 0; i < page->n_allocations; i++) {
        AllocationView *view = page->allocations[i];

        allocations[i] = view->allocation;
        view->n_used_in = MAX(balances->query->n_cuts, 1) - 1;
        view->used_in = ARENA_NEW(balances->pool, double, view->n_used_in);
        g_hash_table_insert(balances->views, &view->allocation->id, view);
    }
    balances->index = allocation_index_new(allocations, page->n_allocations);
}

/* The times so far at which an allocation that takes unassigned use has opened or closed, in order, and then the end of
 * time. */
static GArray *list_dates(const AllocationPage *page, int64_t now)
{
    GArray *dates = g_array_new(false, false, sizeof(int64_t));

    for (size_t i = 0; i < page->n_allocations; i++) {
        const Allocation *allocation = page->allocations[i]->allocation;

        if (allocation->has_start_time && allocation->start_time <= now)
            g_array_append_val(dates, allocation->start_time);
        if (allocation->has_start_time && allocation->has_end_time && allocation->end_time <= now)
            g_array_append_val(dates, allocation->end_time);
    }
    g_array_append_vals(dates, &(int64_t){END_OF_TIME}, 1);
    g_array_sort(dates, order_int64);
    return dates;
}

static void cut_time(struct balances *balances, int64_t now)
{
    const AllocationQuery *query = balances->query;
    g_autoptr(GArray) dates = list_dates(balances->page, now);
    size_t cut = 0;
    unsigned interval = 0;

    for (int64_t start = 0; start < END_OF_TIME;) {
        while (cut < query->n_cuts && query->cuts[cut] <= start)
            cut++;
        while (g_array_index(dates, int64_t, interval) <= start)
            interval++;
        const int64_t end =
            MIN(g_array_index(dates, int64_t, interval), cut < query->n_cuts ? query->cuts[cut] : INT64_MAX);
        const struct piece piece = {{start, end}, (int)cut - 1, interval};

        g_array_append_val(balances->pieces, piece);
        start = end;
    }
}

static void find_covering(const struct balances *balances, struct payer *payer, const char *cluster,
                          const cluster_set *with_account)
{
    const struct charge *charge = &payer->charge;
    GString *covering_names = g_string_new(NULL);

    payer->covering = allocations_covering(balances->index,
                                           (struct allocation_use){cluster, charge->path, charge->depth, charge->qos});
    for (size_t i = payer->covering->len; i-- > 0;) {
        const Allocation *allocation = payer->covering->pdata[i];

        if (allocation->has_start_time && cluster_set_has(with_account, allocation->id, cluster))
            g_string_append_printf(covering_names, "%s,", allocation->name);
        else
            g_ptr_array_remove_index(payer->covering, i);
    }
    payer->covering_names = arena_adopt(balances->pool, g_string_free(covering_names, false));
}

static bool load_payers(struct balances *balances, GError **err)
{
    g_autoptr(cluster_set) leased = clusters_leased(balances->conn, err);
    g_autoptr(cluster_set) with_account = leased ? clusters_with_account(balances->conn, err) : NULL;
    g_autoptr(db_rows) rows =
        with_account ? db_query(balances->conn, SQL("SELECT cluster, " CHARGE_COLUMNS " FROM charges"), err) : NULL;

    while (rows && db_next(rows)) {
        struct payer *payer = ARENA_NEW(balances->pool, struct payer, 1);

        payer->charge = charge_read(balances->pool, rows, 1);
        payer->is_listed = balances->query->with_spending &&
                           balances->filter.lists(balances->filter.context, db_text(rows, 0), &payer->charge);
        if (cluster_set_has(leased, payer->charge.allocation, db_text(rows, 0)))
            payer->drawn_on = g_hash_table_lookup(balances->views, &payer->charge.allocation);
        find_covering(balances, payer, db_text(rows, 0), with_account);
        g_hash_table_insert(balances->payers, &payer->charge.id, payer);
    }
    return rows != NULL;
}

static void note_spending(struct balances *balances, struct use use, const AllocationView *view)
{
    const struct charge *charge = &use.payer->charge;
    g_autoptr(GString) key = g_string_new(NULL);

    g_string_printf(key, "%d,%s,%s", use.piece->period, view ? view->allocation->name : "", charge->user);
    for (size_t i = 0; i < charge->depth; i++)
        g_string_append_printf(key, ",%s", charge->path[i]);

    Spending *row = g_hash_table_lookup(balances->spending, key->str);
    if (!row) {
        row = PB_NEW(balances->pool, spending);
        row->period = (uint32_t)use.piece->period;
        row->account_path = charge->path;
        row->n_account_path = charge->depth;
        row->user = charge->user;
        if (view)
            PB_SET(row, allocation, view->allocation->id);
        g_hash_table_insert(balances->spending, arena_strdup(balances->pool, key->str), row);
        PB_ADD(balances->pool, balances->page, spending, row);
    }
    row->hours += use.hours;
}

/* view is NULL for use that no allocation pays for. */
static void count_use(struct balances *balances, struct use use, AllocationView *view)
{
    const int period = use.piece->period;
    const bool is_in_period = period >= 0 && (size_t)period + 1 < balances->query->n_cuts;

    if (is_in_period && use.payer->is_listed && use.hours > 0)
        note_spending(balances, use, view);
    if (!view)
        return;
    view->used += use.hours;
    if (is_in_period)
        view->used_in[period] += use.hours;
    else if (period < 0)
        view->used_before += use.hours;
}

static bool sum_piece(struct balances *balances, const struct ledger_state *ledger, const struct piece *piece,
                      GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT * FROM (SELECT charge, sum(seconds) / 3600 FROM "));
    sums_add_usage(sql, ledger, piece->window);
    db_builder_add(sql, SQL(" AS parts WHERE resource = '" COUNTER_USAGE "' GROUP BY charge) AS sums ORDER BY charge"));
    g_autoptr(db_rows) rows = sums_query(balances->conn, db_builder_statement(sql), err);

    while (rows && db_next(rows)) {
        const struct payer *payer = g_hash_table_lookup(balances->payers, &(int64_t){db_int(rows, 0)});
        const struct use use = {payer, piece, db_real(rows, 1) * payer->charge.usage_factor};

        if (payer->charge.allocation || payer->covering->len == 0)
            count_use(balances, use, payer->drawn_on);
        else
            g_array_append_val(balances->unassigned, use);
    }
    return rows != NULL;
}

static bool sum_clusters(struct balances *balances, GError **err)
{
    g_autoptr(db_rows) clusters = db_query(balances->conn, SQL("SELECT DISTINCT cluster FROM charges ORDER BY 1"), err);

    while (clusters && db_next(clusters)) {
        struct ledger_state ledger;

        if (!ledger_state_read(balances->conn, db_text(clusters, 0), &ledger, err))
            return false;
        for (size_t i = 0; i < balances->pieces->len; i++)
            if (!sum_piece(balances, &ledger, &g_array_index(balances->pieces, struct piece, i), err))
                return false;
    }
    return clusters != NULL;
}

/* In order of time, except that within an interval between dates those with the same allocations go together. Each
 * allocation's total is then the same however finely a query cuts time. */
static int compare_unassigned(const void *left, const void *right)
{
    const struct use *one = left;
    const struct use *other = right;

    if (one->piece->interval != other->piece->interval)
        return one->piece->interval < other->piece->interval ? -1 : 1;
    const int order = strcmp(one->payer->covering_names, other->payer->covering_names);
    return order ? order : order_int64(&one->piece->window.start, &other->piece->window.start);
}

static void count_part(struct balances *balances, struct use *use, AllocationView *view, double hours)
{
    count_use(balances, (struct use){use->payer, use->piece, hours}, view);
    use->hours -= hours;
    if (view)
        view->shared_out += hours;
}

static void share_out(struct balances *balances, struct use use)
{
    AllocationView *last = NULL;

    EACH_ITEM (const Allocation, allocation, use.payer->covering) {
        if (!allocation_is_open(allocation, use.piece->window.start))
            continue;
        last = g_hash_table_lookup(balances->views, &allocation->id);
        count_part(balances, &use, last, CLAMP(allocation_balance(last), 0, use.hours));
    }
    count_part(balances, &use, last, use.hours);
}

/* A controller counts a running job as reserved in full, and the ledger has part of it as used already. */
static bool add_slices(struct balances *balances, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(balances->conn,
                 SQL("SELECT budget, cluster, granted - returned - spent - reserved, sum(reserved) OVER whole,"
                     " sum(spent + reserved) OVER whole, cluster IN (" CLOSED_CLUSTERS ")"
                     " FROM budget_slices WINDOW whole AS (PARTITION BY budget)"
                     " ORDER BY cluster"),
                 err);

    while (rows && db_next(rows)) {
        AllocationView *view = g_hash_table_lookup(balances->views, &(int64_t){db_int(rows, 0)});
        IdleSlice *idle = PB_NEW(balances->pool, idle_slice);
        const double unused = allocation_hours(db_int(rows, 4)) - (view->used - view->shared_out);

        idle->cluster = db_text_in(balances->pool, rows, 1);
        idle->hours = allocation_hours(db_int(rows, 2));
        if (!db_bool(rows, 5))
            PB_ADD(balances->pool, view, idle, idle);
        view->reserved = CLAMP(unused, 0, allocation_hours(db_int(rows, 3)));
    }
    return rows != NULL;
}

AllocationPage *allocation_survey(db *conn, arena *pool, const AllocationQuery *query, struct spending_filter filter,
                                  int64_t now, GError **err)
{
    g_autoptr(policy_catalog) catalog = store_load(conn, pool, OF(ALLOCATION) | OF(CREDIT), err);
    AllocationPage *page = catalog ? policy_allocations(catalog) : NULL;

    if (!page || (page->n_allocations == 0 && !query->with_spending))
        return page;

    g_auto(open_balances) balances = {
        conn,
        pool,
        query,
        filter,
        page,
        .views = g_hash_table_new(g_int64_hash, g_int64_equal),
        .payers = g_hash_table_new(g_int64_hash, g_int64_equal),
        .spending = g_hash_table_new(g_str_hash, g_str_equal),
        .pieces = g_array_new(false, false, sizeof(struct piece)),
        .unassigned = g_array_new(false, false, sizeof(struct use)),
    };
    index_allocations(&balances);
    cut_time(&balances, now);
    if (!load_payers(&balances, err) || !sum_clusters(&balances, err))
        return NULL;
    g_array_sort(balances.unassigned, compare_unassigned);
    for (size_t i = 0; i < balances.unassigned->len; i++)
        share_out(&balances, g_array_index(balances.unassigned, struct use, i));
    return add_slices(&balances, err) ? page : NULL;
}

AllocationPage *allocation_balances(db *conn, arena *pool, int64_t now, GError **err)
{
    return allocation_survey(conn, pool, &(AllocationQuery)ALLOCATION_QUERY__INIT, (struct spending_filter){0}, now,
                             err);
}

const AllocationView *allocation_view_named(const AllocationPage *page, const char *name)
{
    for (size_t i = 0; i < page->n_allocations; i++)
        if (g_str_equal(page->allocations[i]->allocation->name, name))
            return page->allocations[i];
    return NULL;
}
