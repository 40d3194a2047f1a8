/* How long the jobs that started in the period had waited, by project and by size. The percentiles are exact: each is
 * found by halving a range of seconds over sorted lists, so that no group needs a list of its own. */
#include "dbd/review/builder.h"

#include <string.h>

#include "common/base/each.h"
#include "dbd/ledger/days.h"

static const struct {
    uint32_t most_cpus;
    const char *name;
} sizes[] = {{1, "1"}, {8, "2-8"}, {64, "9-64"}, {512, "65-512"}, {UINT32_MAX, "513+"}};

#define SIZES G_N_ELEMENTS(sizes)
#define ANY_SIZE SIZES

struct account_waits {
    const char *account;
    GArray *seconds[SIZES]; /* uint32_t */
};

static struct account_waits *account_waits_new(const char *account)
{
    struct account_waits *waits = g_new(struct account_waits, 1);

    waits->account = account;
    for (size_t size = 0; size < SIZES; size++)
        waits->seconds[size] = g_array_new(false, false, sizeof(uint32_t));
    return waits;
}

static void account_waits_free(void *item)
{
    struct account_waits *waits = item;

    for (size_t size = 0; size < SIZES; size++)
        g_array_unref(waits->seconds[size]);
    g_free(waits);
}

static void take_waits(struct account_waits *waits, ProtobufCBinaryData packed)
{
    for (size_t at = 0; at + sizeof(struct day_wait) <= packed.len; at += sizeof(struct day_wait)) {
        struct day_wait wait;
        size_t size = 0;

        memcpy(&wait, packed.data + at, sizeof wait);
        while (g_ntohl(wait.cpus) > sizes[size].most_cpus)
            size++;
        g_array_append_vals(waits->seconds[size], &(uint32_t){g_ntohl(wait.seconds)}, 1);
    }
}

static bool read_waits(db *conn, const struct ledger_state *ledger, struct window window, GHashTable *by_account,
                       GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();
    struct window parts[DAYS_PARTS];

    if (!days_cut(conn, ledger, window, parts, err))
        return false;
    db_builder_add(sql,
                   SQL("SELECT unnest(accounts), unnest(waits) FROM days"
                       " WHERE cluster = ? AND start_time >= ? AND start_time < ? UNION ALL ",
                       DB_TEXT(ledger->cluster), DB_INT(parts[DAYS_STORED].start), DB_INT(parts[DAYS_STORED].end)));
    days_add_waits(sql, ledger, parts[DAYS_BEFORE]);
    db_builder_add(sql, SQL(" UNION ALL "));
    days_add_waits(sql, ledger, parts[DAYS_AFTER]);

    g_autoptr(db_rows) rows = db_query(conn, db_binary_results(db_builder_statement(sql)), err);
    while (rows && db_next(rows)) {
        struct account_waits *waits = g_hash_table_lookup(by_account, db_text(rows, 0));

        if (waits)
            take_waits(waits, db_binary(rows, 1));
    }
    return rows != NULL;
}

/* A radix sort, since there may be millions: a byte at a time, from the lowest. */
static void sort_seconds(GArray *list)
{
    g_autofree uint32_t *spare = g_new(uint32_t, list->len);
    uint32_t *buffers[] = {(void *)list->data, spare};

    for (unsigned byte = 0; byte < sizeof(uint32_t); byte++) {
        const uint32_t *from = buffers[byte % 2];
        uint32_t *to = buffers[1 - byte % 2];
        unsigned starts[UINT8_MAX + 2] = {0};

        for (unsigned i = 0; i < list->len; i++)
            starts[(uint8_t)(from[i] >> 8 * byte) + 1]++;
        for (unsigned digit = 0; digit < UINT8_MAX; digit++)
            starts[digit + 1] += starts[digit];
        for (unsigned i = 0; i < list->len; i++)
            to[starts[(uint8_t)(from[i] >> 8 * byte)]++] = from[i];
    }
}

static uint64_t count_up_to(const GPtrArray *lists, uint32_t seconds)
{
    uint64_t count = 0;

    EACH_ITEM (const GArray, list, lists) {
        unsigned low = 0;

        for (unsigned high = list->len; low < high;) {
            unsigned middle = low + (high - low) / 2;

            if (g_array_index(list, uint32_t, middle) <= seconds)
                low = middle + 1;
            else
                high = middle;
        }
        count += low;
    }
    return count;
}

/* The least wait that so many percent of the jobs stayed within. */
static uint32_t percentile(const GPtrArray *lists, uint64_t jobs, unsigned percent)
{
    uint32_t low = 0;

    for (uint32_t high = UINT32_MAX; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (100 * count_up_to(lists, middle) < percent * jobs)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For one account, or with NULL for all. */
static void add_figures(const struct review_builder *builder, const GPtrArray *all, const struct account_waits *one,
                        size_t size)
{
    WaitFigures *figures = PB_NEW(builder->request->pool, wait_figures);
    g_autoptr(GPtrArray) lists = g_ptr_array_new();

    for (unsigned i = 0; i < (one ? 1 : all->len); i++)
        for (size_t each = 0; each < SIZES; each++)
            if (size == each || size == ANY_SIZE)
                g_ptr_array_add(lists, (one ? one : (const struct account_waits *)all->pdata[i])->seconds[each]);
    figures->account = one ? one->account : NULL;
    figures->cpus = size == ANY_SIZE ? NULL : sizes[size].name;
    figures->jobs = count_up_to(lists, UINT32_MAX);
    if (figures->jobs == 0)
        return;
    figures->median_seconds = percentile(lists, figures->jobs, 50);
    figures->p90_seconds = percentile(lists, figures->jobs, 90);
    PB_ADD(builder->request->pool, builder->review, waits, figures);
    if (one && size == ANY_SIZE)
        for (struct project *above = g_hash_table_lookup(builder->projects, one->account); above; above = above->parent)
            above->figures->jobs += figures->jobs;
}

static void add_each_size(const struct review_builder *builder, const GPtrArray *all, const struct account_waits *one)
{
    add_figures(builder, all, one, ANY_SIZE);
    for (size_t size = 0; size < SIZES; size++)
        add_figures(builder, all, one, size);
}

static int by_account_name(const void *left, const void *right)
{
    return strcmp((*(struct account_waits *const *)left)->account, (*(struct account_waits *const *)right)->account);
}

bool review_add_waits(const struct review_builder *builder, GError **err)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(account_waits_free);
    g_autoptr(GHashTable) by_account = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < builder->review->n_accounts; i++) {
        g_ptr_array_add(all, account_waits_new(builder->review->accounts[i]->account));
        g_hash_table_insert(by_account, (void *)builder->review->accounts[i]->account, all->pdata[i]);
    }
    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters)
        if (!read_waits(builder->request->conn, &cluster->ledger, builder->window, by_account, err))
            return false;
    EACH_ITEM (const struct account_waits, waits, all)
        for (size_t size = 0; size < SIZES; size++)
            sort_seconds(waits->seconds[size]);

    g_ptr_array_sort(all, by_account_name);
    add_each_size(builder, all, NULL);
    EACH_ITEM (const struct account_waits, waits, all)
        add_each_size(builder, all, waits);
    return true;
}
