/* shpcrpt: allocation against use, by month, project and user, over all clusters. */
#include <math.h>

#include "cli/command/command.h"
#include "cli/project/project_report.h"
#include "common/allocation/allocation.h"
#include "common/base/each.h"
#include "common/text/timestamp.h"

enum {
    MAX_MONTHS = 600
};

struct shpcrpt {
    struct project_report report;
    const char *start;
    const char *end;
    bool by_user;
};

struct line {
    const char *month;
    const char *project;
    const char *user; /* NULL in the project's own line, which alone has the last three figures */
    double charged, windfall, total;
    double allocation, balance, percent;
};

static const struct field fields[] = {
    {"Month", .width = -7, MEMBER(text, struct line, month)},
    {"Project", .width = -20, MEMBER(text, struct line, project)},
    {"User", .width = -12, MEMBER(text, struct line, user)},
    {"Allocation", .width = 13, MEMBER(hours, struct line, allocation)},
    {"Charged", .width = 13, MEMBER(hours, struct line, charged)},
    {"Windfall", .width = 13, MEMBER(hours, struct line, windfall)},
    {"TotalUsed", .width = 13, MEMBER(hours, struct line, total)},
    {"Balance", .width = 13, MEMBER(hours, struct line, balance)},
    {"PercentUsed", "%Used", .width = 7, MEMBER(hours, struct line, percent)},
    {0},
};

#define FIELD(member) offsetof(struct shpcrpt, member)

static const struct option_row options[] = {
    {"start", 's', "DATE", option_text, FIELD(start), "from this time; by default, the start of this month"},
    {"end", 'e', "DATE", option_text, FIELD(end), "up to this time; by default, the end of this month"},
    {"users", 'u', NULL, option_flag, FIELD(by_user), "add a line for each user, as -p does"},
    {0},
};

const struct option_syntax shpcrpt_syntax = {
    .summary = "Report each project's allocation against its use, in billing hours, by month.",
    .tables = {{options}, {project_report_option_rows}},
};

static int64_t start_of_month(int64_t when, int months_on)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(when);
    g_autoptr(GDateTime) later = g_date_time_add_months(time, months_on);
    g_autoptr(GDateTime) first =
        g_date_time_new_local(g_date_time_get_year(later), g_date_time_get_month(later), 1, 0, 0, 0);
    return g_date_time_to_unix(first);
}

static bool read_date(const struct project_report *report, const char *option, const char *text, int64_t *when,
                      GError **err)
{
    if (text && !timestamp_parse(text, report->now, TIMESTAMP_PAST, when, err))
        return error_prefix(err, "bad --%s", option);
    *when = CLAMP(*when, 0, UINT32_MAX);
    return true;
}

static bool cut_into_months(const struct shpcrpt *shpcrpt, GArray *cuts, GError **err)
{
    const struct project_report *report = &shpcrpt->report;
    int64_t end = start_of_month(report->now, 1);
    if (!read_date(report, "end", shpcrpt->end, &end, err))
        return false;
    int64_t start = start_of_month(MIN(end - 1, report->now), 0);
    if (!read_date(report, "start", shpcrpt->start, &start, err))
        return false;
    if (start >= end)
        return error_set(err, ERR__BAD_INPUT, "the period must end after it starts");
    for (; start < end && cuts->len <= MAX_MONTHS; start = start_of_month(start, 1))
        g_array_append_val(cuts, start);
    g_array_append_val(cuts, end);
    return cuts->len <= MAX_MONTHS + 1 || error_set(err, ERR__TOO_LARGE, "a report may cover %d months", MAX_MONTHS);
}

struct report_lines {
    const struct project_report *report;
    const int64_t *cuts;
    GPtrArray *lines;
    GHashTable *by_key;
    GHashTable *allocations; /* by id */
    GHashTable *funded;      /* the set of accounts that have one */
};

static struct line *line_of(const struct report_lines *report_lines, size_t period, const char *project,
                            const char *user)
{
    arena *pool = report_lines->report->pool;
    g_autofree char *key = g_strdup_printf("%zu,%s,%s", period, project, user ? user : "");
    struct line *line = g_hash_table_lookup(report_lines->by_key, key);
    if (line)
        return line;
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(report_lines->cuts[period]);
    line = ARENA_NEW(pool, struct line, 1);
    *line = (struct line){arena_adopt(pool, g_date_time_format(start, "%Y-%m")), project, user, 0, 0, 0, NAN, NAN, NAN};
    g_hash_table_insert(report_lines->by_key, arena_strdup(pool, key), line);
    g_ptr_array_add(report_lines->lines, line);
    return line;
}

static double hours_granted_by(const AllocationView *view, int64_t time)
{
    double hours = view->granted;
    for (size_t i = 0; i < view->n_credits; i++)
        hours += view->credits[i]->time < time ? view->credits[i]->hours : 0;
    return hours;
}

/* An allocation counts in each month in which it is open or pays for something, as it stood at that month's end. */
static void add_allocation(const struct report_lines *report_lines, const AllocationView *view)
{
    const Allocation *allocation = view->allocation;
    double used = view->used_before;
    for (size_t i = 0; i < view->n_used_in; i++) {
        const bool is_open = PB_GET(allocation, start_time, allocation->created) < report_lines->cuts[i + 1] &&
                             PB_GET(allocation, end_time, INT64_MAX) > report_lines->cuts[i];
        used += view->used_in[i];
        if (!is_open && view->used_in[i] == 0)
            continue;
        struct line *line = line_of(report_lines, i, allocation->account, NULL);
        const double granted = hours_granted_by(view, report_lines->cuts[i + 1]);
        line->allocation = (isnan(line->allocation) ? 0 : line->allocation) + granted;
        line->balance = (isnan(line->balance) ? 0 : line->balance) + granted - used;
        line->percent = line->allocation > 0 ? 100 * (1 - line->balance / line->allocation) : NAN;
    }
}

/* The account whose allocation paid; or else the nearest that -p names or that has an allocation; or else the job's
 * own. */
static const char *project_of(const struct report_lines *report_lines, const Spending *row)
{
    const Allocation *payer = g_hash_table_lookup(report_lines->allocations, &row->allocation);
    if (payer && project_report_includes(report_lines->report, payer->account))
        return payer->account;
    for (size_t i = row->n_account_path; i-- > 0;)
        if (report_lines->report->projects ? project_report_includes(report_lines->report, row->account_path[i])
                                           : g_hash_table_contains(report_lines->funded, row->account_path[i]))
            return row->account_path[i];
    return row->n_account_path ? row->account_path[row->n_account_path - 1] : "";
}

static void add_use(struct line *line, const Spending *row)
{
    *(row->has_allocation ? &line->charged : &line->windfall) += row->hours;
    line->total += row->hours;
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *one = *(const struct line *const *)left;
    const struct line *other = *(const struct line *const *)right;
    const int order = strcmp(one->month, other->month);
    if (order || !g_str_equal(one->project, other->project))
        return order ? order : strcmp(one->project, other->project);
    return g_strcmp0(one->user, other->user);
}

static void fill(const struct report_lines *report_lines, const AllocationPage *page, bool by_user)
{
    for (size_t i = 0; i < page->n_allocations; i++) {
        Allocation *allocation = page->allocations[i]->allocation;
        g_hash_table_insert(report_lines->allocations, &allocation->id, allocation);
        g_hash_table_add(report_lines->funded, (char *)allocation->account);
        if (project_report_includes(report_lines->report, allocation->account))
            add_allocation(report_lines, page->allocations[i]);
    }
    for (size_t i = 0; i < page->n_spending; i++) {
        const Spending *row = page->spending[i];
        const char *project = project_of(report_lines, row);
        if (!project_report_includes(report_lines->report, project))
            continue;
        add_use(line_of(report_lines, row->period, project, NULL), row);
        if (by_user)
            add_use(line_of(report_lines, row->period, project, row->user), row);
    }
    g_ptr_array_sort(report_lines->lines, compare_lines);
}

static bool run(struct project_report *report, GError **err)
{
    const struct shpcrpt *shpcrpt = (const struct shpcrpt *)report;
    g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(int64_t));
    const AllocationPage *page = cut_into_months(shpcrpt, cuts, err)
                                     ? project_report_allocations(report, (int64_t *)cuts->data, cuts->len, err)
                                     : NULL;
    if (!page)
        return false;

    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) allocations = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) funded = g_hash_table_new(g_str_hash, g_str_equal);
    fill(&(struct report_lines){report, (int64_t *)cuts->data, lines, by_key, allocations, funded}, page,
         shpcrpt->by_user || report->projects);
    return project_report_print(report, fields, "months", lines, err);
}

int shpcrpt_main(char **arguments, GError **err)
{
    return project_report_main(&shpcrpt_syntax, arguments, &(struct shpcrpt){0}.report, run, err);
}
