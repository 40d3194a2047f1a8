#include "cli/sacct/merge.h"

#include "common/base/each.h"

/* One cluster's pages. */
struct series {
    arena *pool; /* holds the page and the cursor */
    const HistoryPage *page;
    size_t next;
    ProtobufCBinaryData cursor;
};

static void series_free(void *series)
{
    arena_free(((struct series *)series)->pool);
    g_free(series);
}

static const JobHistory *head_of(const struct series *series)
{
    return series->page && series->next < series->page->n_jobs ? series->page->jobs[series->next] : NULL;
}

static bool turn_page(client *link, const HistoryQuery *query, struct series *series, GError **err)
{
    g_autoptr(arena) previous G_GNUC_UNUSED = series->pool;
    HistoryQuery apart = *query;

    PB_SET(&apart, by_cluster, true);
    series->pool = arena_new();
    series->next = 0;
    series->page =
        client_page(link, series->pool, (struct call){VERB__HISTORY_LIST, .request = &apart}, &series->cursor, err);
    return series->page != NULL;
}

static struct series *add_series(GPtrArray *all, ProtobufCBinaryData cursor)
{
    struct series *series = g_new0(struct series, 1);

    series->pool = arena_new();
    if (cursor.len)
        series->cursor = (ProtobufCBinaryData){cursor.len, arena_copy(series->pool, cursor.data, cursor.len)};
    g_ptr_array_add(all, series);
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
static bool find_first(client *link, const HistoryQuery *query, const GPtrArray *all, struct series **first,
                       GError **err)
{
    *first = NULL;
    EACH_ITEM (struct series, series, all) {
        while (!head_of(series) && series->cursor.len > 0)
            if (!turn_page(link, query, series, err))
                return false;
        if (head_of(series) && (!*first || comes_before(head_of(series), head_of(*first))))
            *first = series;
    }
    return true;
}

bool merge_history(client *link, const HistoryQuery *query, history_visitor visit, void *context, GError **err)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(series_free);
    struct series *first = add_series(all, (ProtobufCBinaryData){0});

    if (!turn_page(link, query, first, err))
        return false;
    for (size_t i = 0; i < first->page->n_other_clusters; i++)
        add_series(all, first->page->other_clusters[i]);
    while (find_first(link, query, all, &first, err)) {
        if (!first)
            return true;
        if (!visit(context, first->page, first->page->jobs[first->next++], err))
            return false;
    }
    return false;
}
