/* While a page is being visited, a thread fetches the one that follows it. After the first page, that thread alone
 * uses the link. */
#include "common/client/history/merge.h"

#include "common/base/each.h"

struct fetch {
    arena *pool;
    const HistoryPage *page;    /* or NULL, with a failure */
    ProtobufCBinaryData cursor; /* where it begins and then, once it has come, where the next does */
    GError *failure;
};

/* One cluster's pages. */
struct series {
    struct fetch current;
    size_t next;
    struct fetch ahead;    /* if the current one has a cursor */
    GAsyncQueue *arrivals; /* has an item when that has come */
};

struct merging {
    client *link;
    HistoryQuery query;
    GPtrArray *series;
    GThreadPool *fetcher;
};

static void fetch_clear(struct fetch *fetch)
{
    arena_free(fetch->pool);
    g_clear_error(&fetch->failure);
}

static void series_free(void *item)
{
    struct series *series = item;

    fetch_clear(&series->current);
    fetch_clear(&series->ahead);
    g_async_queue_unref(series->arrivals);
    g_free(series);
}

static const JobHistory *head_of(const struct series *series)
{
    const HistoryPage *page = series->current.page;

    return page && series->next < page->n_jobs ? page->jobs[series->next] : NULL;
}

static void fetch_ahead(void *item, void *context)
{
    const struct merging *merging = context;
    struct series *series = item;
    struct fetch *ahead = &series->ahead;

    *ahead = (struct fetch){arena_new(), .cursor = series->current.cursor};
    ahead->page = client_page(merging->link, ahead->pool, (struct call){VERB__HISTORY_LIST, .request = &merging->query},
                              &ahead->cursor, &ahead->failure);
    g_async_queue_push(series->arrivals, ahead);
}

static void ask_ahead(struct merging *merging, struct series *series)
{
    if (series->current.cursor.len == 0)
        return;
    if (!merging->fetcher)
        merging->fetcher = g_thread_pool_new(fetch_ahead, merging, 1, true, NULL);
    g_thread_pool_push(merging->fetcher, series, NULL);
}

static bool turn_page(struct merging *merging, struct series *series, GError **err)
{
    g_async_queue_pop(series->arrivals);
    fetch_clear(&series->current);
    series->current = series->ahead;
    series->ahead = (struct fetch){0};
    series->next = 0;
    if (!series->current.page) {
        g_propagate_error(err, g_steal_pointer(&series->current.failure));
        return false;
    }
    ask_ahead(merging, series);
    return true;
}

static struct series *add_series(const struct merging *merging, ProtobufCBinaryData cursor)
{
    struct series *series = g_new0(struct series, 1);

    series->arrivals = g_async_queue_new();
    series->current.pool = arena_new();
    if (cursor.len)
        series->current.cursor =
            (ProtobufCBinaryData){cursor.len, arena_copy(series->current.pool, cursor.data, cursor.len)};
    g_ptr_array_add(merging->series, series);
    return series;
}

static bool comes_before(const JobHistory *one, const JobHistory *other)
{
    for (size_t i = 0; i < MIN(one->n_order, other->n_order); i++)
        if (one->order[i] != other->order[i])
            return one->order[i] < other->order[i];
    return false;
}

/* Sets *first to the series whose job is next, or to NULL after the last job. */
static bool find_first(struct merging *merging, struct series **first, GError **err)
{
    *first = NULL;
    EACH_ITEM (struct series, series, merging->series) {
        while (!head_of(series) && series->current.cursor.len > 0)
            if (!turn_page(merging, series, err))
                return false;
        if (head_of(series) && (!*first || comes_before(head_of(series), head_of(*first))))
            *first = series;
    }
    return true;
}

static bool visit_all(struct merging *merging, history_visitor visit, void *context, GError **err)
{
    struct series *first = add_series(merging, (ProtobufCBinaryData){0});

    fetch_ahead(first, merging);
    if (!turn_page(merging, first, err))
        return false;
    for (size_t i = 0; i < first->current.page->n_other_clusters; i++)
        ask_ahead(merging, add_series(merging, first->current.page->other_clusters[i]));
    while (find_first(merging, &first, err)) {
        if (!first)
            return true;
        if (!visit(context, first->current.page, first->current.page->jobs[first->next++], err))
            return false;
    }
    return false;
}

bool history_merge(client *link, const HistoryQuery *query, history_visitor visit, void *context, GError **err)
{
    g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func(series_free);
    struct merging merging = {link, *query, series};

    PB_SET(&merging.query, by_cluster, true);
    const bool succeeded = visit_all(&merging, visit, context, err);
    if (merging.fetcher)
        g_thread_pool_free(merging.fetcher, true, true);
    return succeeded;
}
