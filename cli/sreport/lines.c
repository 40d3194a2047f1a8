/* The reports of use by account, user and wckey. */
#include "cli/sreport/lines.h"

#include "common/text/list.h"

line_set *line_set_new(struct report_contents *contents, const UsagePage *page, size_t amounts)
{
    line_set *set = g_new(line_set, 1);

    *set = (line_set){contents, page, amounts, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      g_ptr_array_new()};
    return set;
}

void line_set_free(line_set *set)
{
    g_hash_table_unref(set->by_names);
    g_ptr_array_unref(set->lines);
    g_free(set);
}

struct line *line_set_find(line_set *set, const char *account, const char *user, const char *wckey)
{
    g_autofree char *key = g_strjoin("\n", account ? account : "", user ? user : "", wckey ? wckey : "", NULL);
    struct line *line = g_hash_table_lookup(set->by_names, key);

    if (!line) {
        line = ARENA_NEW(set->contents->pool, struct line, 1);
        *line = (struct line){set->page, account, user, wckey,
                              .amounts = ARENA_NEW(set->contents->pool, double, set->amounts)};
        g_hash_table_insert(set->by_names, g_steal_pointer(&key), line);
        g_ptr_array_add(set->lines, line);
    }
    return line;
}

static int compare_names(const void *left, const void *right)
{
    const struct line *one = *(struct line *const *)left;
    const struct line *other = *(struct line *const *)right;
    int order = g_strcmp0(one->account, other->account);

    order = order ? order : g_strcmp0(one->wckey, other->wckey);
    return order ? order : g_strcmp0(one->user, other->user);
}

static int compare_use(const void *left, const void *right)
{
    double one = (*(struct line *const *)left)->amounts[0];
    double other = (*(struct line *const *)right)->amounts[0];

    return one != other ? (one < other) - (one > other) : compare_names(left, right);
}

void line_set_list_by_name(line_set *set)
{
    g_ptr_array_sort(set->lines, compare_names);
    g_ptr_array_extend(set->contents->lines, set->lines, NULL, NULL);
}

static void list_by_use(line_set *set, size_t limit)
{
    g_ptr_array_sort(set->lines, compare_use);
    for (size_t i = 0; i < MIN(set->lines->len, limit); i++)
        g_ptr_array_add(set->contents->lines, set->lines->pdata[i]);
}

size_t row_depth(const UsageRow *row)
{
    return MAX(row->n_account_path, 1);
}

const char *row_account_at(const UsageRow *row, size_t depth)
{
    return row->n_account_path > 0 ? row->account_path[depth] : "root";
}

const char *row_account(const UsageRow *row)
{
    return row_account_at(row, row_depth(row) - 1);
}

static struct line *add_use(line_set *set, const UsageRow *row, const char *account, const char *user,
                            const char *wckey)
{
    struct line *line = line_set_find(set, account, user, wckey);

    for (size_t i = 0; i < MIN(row->n_seconds, set->amounts); i++)
        line->amounts[i] += row->seconds[i];
    return line;
}

void lines_by_user_and_account(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);

    for (size_t i = 0; i < page->n_rows; i++)
        if (page->rows[i]->user)
            add_use(set, page->rows[i], row_account(page->rows[i]), page->rows[i]->user, NULL);
    list_by_use(set, SIZE_MAX);
}

void lines_by_user_and_wckey(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);

    for (size_t i = 0; i < page->n_rows; i++)
        if (page->rows[i]->wckey)
            add_use(set, page->rows[i], NULL, page->rows[i]->user, page->rows[i]->wckey);
    list_by_use(set, SIZE_MAX);
}

void lines_by_wckey_and_user(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);

    for (size_t i = 0; i < page->n_rows; i++) {
        const UsageRow *row = page->rows[i];

        if (!row->wckey)
            continue;
        add_use(set, row, NULL, NULL, row->wckey);
        add_use(set, row, NULL, row->user, row->wckey);
    }
    line_set_list_by_name(set);
}

void lines_of_top_users(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);

    for (size_t i = 0; i < page->n_rows; i++) {
        if (!page->rows[i]->user)
            continue;
        const char *account = row_account(page->rows[i]);
        struct line *line =
            add_use(set, page->rows[i], contents->settings->group ? NULL : account, page->rows[i]->user, NULL);

        if (!list_contains(line->account, account))
            line->account = line->account ? arena_printf(contents->pool, "%s,%s", line->account, account) : account;
    }
    list_by_use(set, contents->settings->top_count);
}

void lines_of_whole_cluster(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);

    line_set_find(set, NULL, NULL, NULL);
    line_set_list_by_name(set);
}

void lines_by_reservation(struct report_contents *contents, const UsagePage *page)
{
    for (size_t i = 0; i < page->n_reservations; i++) {
        const struct line line = {page, .reservation = page->reservations[i]};

        g_ptr_array_add(contents->lines, arena_copy(contents->pool, &line, sizeof line));
    }
}

/* The lines that stand beneath each line, and beneath NULL those at the top. */
typedef GHashTable branches;

/* An account that has moved keeps one line, under the parent that it had most lately. */
static void place(branches *tree, struct line *parent, struct line *line)
{
    if (g_hash_table_contains(tree, line))
        return;
    g_hash_table_insert(tree, line, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(tree, parent), line);
    line->depth = parent ? parent->depth + 1 : 0;
}

static bool is_wanted(const UsageQuery *query, const char *account)
{
    for (size_t i = 0; i < query->n_accounts; i++)
        if (g_str_equal(query->accounts[i], account))
            return true;
    return query->n_accounts == 0;
}

static void grow(branches *tree, line_set *set, const UsageRow *row)
{
    struct line *parent = NULL;

    for (size_t depth = 0; depth < row_depth(row); depth++) {
        const char *account = row_account_at(row, depth);

        if (!parent && !is_wanted(set->contents->query, account))
            continue;
        struct line *line = add_use(set, row, account, NULL, NULL);
        place(tree, parent, line);
        parent = line;
    }
    if (row->user)
        place(tree, parent, add_use(set, row, row_account(row), row->user, NULL));
}

/* Last first, as they go on a stack: an account's users come before the accounts beneath it. */
static int compare_siblings_reversed(const void *left, const void *right)
{
    bool is_user = (*(struct line *const *)left)->user != NULL;
    bool other_is_user = (*(struct line *const *)right)->user != NULL;

    return is_user != other_is_user ? is_user - other_is_user : -compare_names(left, right);
}

void lines_by_account_tree(struct report_contents *contents, const UsagePage *page)
{
    g_autoptr(line_set) set = line_set_new(contents, page, page->n_resources);
    g_autoptr(GHashTable) tree = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();

    g_hash_table_insert(tree, NULL, g_ptr_array_new());
    for (size_t i = 0; i < page->n_rows; i++)
        grow(tree, set, page->rows[i]);
    for (g_ptr_array_add(stack, NULL); stack->len > 0;) {
        struct line *line = g_ptr_array_steal_index(stack, stack->len - 1);
        GPtrArray *children = g_hash_table_lookup(tree, line);

        /* With users named, an account's sum would not be its total. */
        if (line && (line->user || contents->query->n_users == 0))
            g_ptr_array_add(contents->lines, line);
        g_ptr_array_sort(children, compare_siblings_reversed);
        g_ptr_array_extend(stack, children, NULL, NULL);
    }
}
