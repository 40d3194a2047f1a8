/* cost: each project's quota by pool, and what is used, running, pending and available, over all clusters. */
#include "cli/command/command.h"
#include "cli/project/project_report.h"
#include "common/allocation/allocation.h"
#include "common/base/each.h"

struct cost {
    struct project_report report;
    bool all;
};

/* The open allocations of one account in one pool. */
struct pool {
    const char *account;
    const char *name; /* or NULL */
    double quota, used, running, pending, available;
};

static const struct field fields[] = {
    {"Account", MEMBER(text, struct pool, account)},      {"Pool", MEMBER(text, struct pool, name)},
    {"Quota", MEMBER(hours, struct pool, quota)},         {"Used", MEMBER(hours, struct pool, used)},
    {"Running", MEMBER(hours, struct pool, running)},     {"Pending", MEMBER(hours, struct pool, pending)},
    {"Available", MEMBER(hours, struct pool, available)}, {0},
};

static const struct option_row options[] = {
    {"all", 'a', NULL, option_flag, offsetof(struct cost, all), "every project, and not only yours"},
    {0},
};

const struct option_syntax cost_syntax = {
    .summary = "Show the hours that projects have, have used, and have left, on all clusters.",
    .tables = {{options}, {project_report_option_rows}},
};

struct tally {
    GPtrArray *pools;
    GHashTable *by_name;       /* "account,pool" */
    GHashTable *by_allocation; /* of those that are open */
};

static struct pool *pool_of(const struct project_report *report, struct tally *tally, const Allocation *allocation)
{
    char *key = arena_printf(report->pool, "%s,%s", allocation->account, allocation->pool ? allocation->pool : "");
    struct pool *pool = g_hash_table_lookup(tally->by_name, key);
    if (!pool) {
        pool = ARENA_NEW(report->pool, struct pool, 1);
        *pool = (struct pool){allocation->account, allocation->pool};
        g_hash_table_insert(tally->by_name, key, pool);
        g_ptr_array_add(tally->pools, pool);
    }
    return pool;
}

static void add_allocation(const struct project_report *report, struct tally *tally, AllocationView *view)
{
    struct pool *pool = pool_of(report, tally, view->allocation);
    if (!allocation_is_open(view->allocation, report->now))
        return;
    pool->quota += view->granted + view->credited;
    pool->used += view->used;
    pool->running += view->reserved;
    pool->available += allocation_free_hours(view);
    g_hash_table_insert(tally->by_allocation, &view->allocation->id, pool);
}

static void expect(struct pool *pool, double hours)
{
    pool->pending += hours;
    pool->available -= hours;
}

/* As it will be paid for: by each allocation in turn, and the last is overdrawn. */
static void add_pending(const struct tally *tally, const Quote *quote)
{
    struct pool *last = NULL;
    double hours = quote->hours;
    for (size_t i = 0; i < quote->n_allocations; i++) {
        struct pool *pool = g_hash_table_lookup(tally->by_allocation, &quote->allocations[i]);
        if (!pool)
            continue;
        const double part = CLAMP(pool->available, 0, hours);
        expect(last = pool, part);
        hours -= part;
    }
    if (last)
        expect(last, hours);
}

static void print_line(int width, const char *account, const char *label, double hours)
{
    printf("%-*s %-20s %14.2f\n", width, account, label, ABS(hours) < 0.005 ? 0 : hours);
}

static void print_pools(const struct project_report *report, const GPtrArray *pools)
{
    int width = 8;
    EACH_ITEM (const struct pool, pool, pools)
        width = MAX(width, (int)strlen(pool->account));
    printf("%-*s %35s\n", width, "Account", "Cpu hours");

    struct pool sum = {0};
    for (size_t i = 0; i < pools->len; i++) {
        const struct pool *pool = pools->pdata[i];
        const char *account = project_report_text(report, pool->account);
        print_line(width, account,
                   pool->name ? arena_printf(report->pool, "Quota (%s)", project_report_text(report, pool->name))
                              : "Quota",
                   pool->quota);
        sum.used += pool->used;
        sum.running += pool->running;
        sum.pending += pool->pending;
        sum.available += pool->available;
        if (i + 1 < pools->len && project_report_compare_names(&pools->pdata[i], &pools->pdata[i + 1]) == 0)
            continue;
        print_line(width, account, "Used", sum.used);
        print_line(width, account, "Running", sum.running);
        print_line(width, account, "Pending", sum.pending);
        print_line(width, account, "Available", sum.available);
        sum = (struct pool){0};
    }
}

/* Someone who can spend none, such as a reviewer, gets all that they may see. */
static GPtrArray *choose_pools(const struct cost *cost, const AllocationPage *page, const struct tally *tally)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t i = 0; i < page->n_allocations && !cost->all && !cost->report.projects; i++)
        if (page->allocations[i]->is_own)
            g_hash_table_add(own, (char *)page->allocations[i]->allocation->account);
    EACH_ITEM (struct pool, pool, tally->pools)
        if (g_hash_table_size(own) ? g_hash_table_contains(own, pool->account)
                                   : project_report_includes(&cost->report, pool->account))
            g_ptr_array_add(chosen, pool);
    g_ptr_array_sort(chosen, project_report_compare_names);
    return chosen;
}

static bool run(struct project_report *report, GError **err)
{
    report->passes_over_refusals = true;
    const AllocationPage *page = project_report_allocations(report, NULL, 0, err);
    g_autoptr(GPtrArray) jobs =
        page ? project_report_jobs(report, &(JobState){JOB_STATE__PENDING}, 1, "spec,quote", err) : NULL;
    if (!jobs)
        return false;

    g_autoptr(GPtrArray) pools = g_ptr_array_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_allocation = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct tally tally = {pools, by_name, by_allocation};
    for (size_t i = 0; i < page->n_allocations; i++)
        add_allocation(report, &tally, page->allocations[i]);
    EACH_ITEM (const JobView, job, jobs)
        if (job->quote)
            add_pending(&tally, job->quote);

    g_autoptr(GPtrArray) chosen = choose_pools((const struct cost *)report, page, &tally);
    if (report->json || report->csv)
        return project_report_print(report, fields, "pools", chosen, err);
    print_pools(report, chosen);
    return true;
}

int cost_main(char **arguments, GError **err)
{
    return project_report_main(&cost_syntax, arguments, &(struct cost){0}.report, run, err);
}
