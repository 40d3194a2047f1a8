/* Which column a job falls in, and which line. */
#include "cli/sreport/sizes.h"

#include <inttypes.h>

#include "cli/option/keyword.h"
#include "common/base/each.h"
#include "common/text/list.h"

enum {
    MAX_COLUMNS = LAYOUT_MAX_COLUMNS / 2
};

static bool is_individual(const struct report_contents *contents)
{
    return contents->settings->grouping && keyword_matches(contents->settings->grouping, "individual");
}

/* How many columns begin at or below a size. */
static size_t columns_up_to(const GArray *sizes, uint64_t size)
{
    size_t count = 0;

    while (count < sizes->len && g_array_index(sizes, uint64_t, count) <= size)
        count++;
    return count;
}

static bool add_column(GArray *sizes, uint64_t size, GError **err)
{
    size_t index = columns_up_to(sizes, size);

    if (index == 0 || g_array_index(sizes, uint64_t, index - 1) != size)
        g_array_insert_val(sizes, index, size);
    return sizes->len <= MAX_COLUMNS ||
           error_set(err, ERR__TOO_LARGE, "cannot show more than %d job sizes", MAX_COLUMNS);
}

bool sizes_choose(struct report_contents *contents, const GPtrArray *pages, GError **err)
{
    if (is_individual(contents)) {
        EACH_ITEM (const UsagePage, page, pages)
            for (size_t i = 0; i < page->n_rows; i++)
                if (!add_column(contents->sizes, page->rows[i]->job_size, err))
                    return false;
        return true;
    }
    const char *list = arena_printf(contents->pool, "0,%s",
                                    contents->settings->grouping ? contents->settings->grouping : "50,250,500,1000");
    int64_t *sizes = NULL;
    size_t count = 0;
    if (!accounting_parse_numbers(list, &sizes, &count, contents->pool, err))
        return error_prefix(err, "Grouping");
    for (size_t i = 0; i < count; i++)
        if (!add_column(contents->sizes, (uint64_t)sizes[i], err))
            return false;
    return true;
}

const char *sizes_heading(const struct report_contents *contents, size_t column)
{
    const uint64_t *least = &g_array_index(contents->sizes, uint64_t, column);
    const char *unit = g_str_equal(contents->query->resources[0], "cpu") ? "CPUs" : "TRES";

    if (is_individual(contents))
        return arena_printf(contents->pool, "%" PRIu64 " %s", *least, unit);
    if (column + 1 == contents->sizes->len)
        return arena_printf(contents->pool, ">= %" PRIu64 " %s", *least, unit);
    return arena_printf(contents->pool, "%" PRIu64 "-%" PRIu64 " %s", least[0], least[1] - 1, unit);
}

/* The deepest of the named accounts that the row is beneath, or with AcctAsParent the account under that one. */
static const char *account_shown(const struct report_contents *contents, const UsageRow *row)
{
    const struct settings *settings = contents->settings;
    size_t depth = row_depth(row) - 1;

    if (settings->flat)
        return row_account(row);
    while (depth > 0 && !list_contains_any_case(settings->accounts, row_account_at(row, depth)))
        depth--;
    return row_account_at(row, MIN(depth + settings->accounts_as_parents, row_depth(row) - 1));
}

static void list_sizes(struct report_contents *contents, const UsagePage *page, bool by_account, bool by_wckey)
{
    g_autoptr(line_set) set = line_set_new(contents, page, contents->sizes->len);
    double total = 0;

    for (size_t i = 0; i < page->n_rows; i++) {
        const UsageRow *row = page->rows[i];
        const char *account = by_account ? account_shown(contents, row) : NULL;
        double amount = contents->settings->job_counts ? (double)row->jobs : row->seconds[0];

        if (by_wckey && !row->wckey)
            continue;
        if (by_account && by_wckey)
            account = arena_printf(contents->pool, "%s:%s", account, row->wckey);
        struct line *line = line_set_find(set, account, NULL, by_wckey ? row->wckey : NULL);
        line->amounts[columns_up_to(contents->sizes, row->job_size) - 1] += amount;
        line->share += amount;
        total += amount;
    }
    EACH_ITEM (struct line, line, set->lines)
        line->share = total > 0 ? line->share / total : 0;
    line_set_list_by_name(set);
}

void sizes_by_account(struct report_contents *contents, const UsagePage *page)
{
    list_sizes(contents, page, true, false);
}

void sizes_by_account_and_wckey(struct report_contents *contents, const UsagePage *page)
{
    list_sizes(contents, page, true, true);
}

void sizes_by_wckey(struct report_contents *contents, const UsagePage *page)
{
    list_sizes(contents, page, false, true);
}
