/* saccount_params: a user's projects, each with its fairshare, partitions, QOS and disk quotas. */
#include <inttypes.h>
#include <math.h>

#include "cli/command/command.h"
#include "cli/project/fairshare.h"
#include "cli/project/quotas.h"
#include "common/allocation/allocation.h"
#include "common/base/each.h"
#include "common/base/order.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

#define RECENT_SECONDS (30 * 86400)
#define ALL_PARTITIONS "ALL"

struct params {
    struct project_report report;
    const char *user;
    bool is_long;
};

/* A project, with one of its directories or none; or, without an account, the home directory. */
struct entry {
    struct project_fairshare fairshare;
    const char *partitions, *qos;
    double allocation, balance, recent;
    struct disk_quota disk;
};

static const struct entry blank = {
    {.factor = NAN, .rank = -1, .ranked = -1}, NULL, NULL, NAN, NAN, NAN, {NULL, NULL, -1, -1, -1, -1}};

static const struct field fields[] = {
    {"Project", MEMBER(text, struct entry, fairshare.account)},
    {"FairShare", MEMBER(ratio, struct entry, fairshare.factor)},
    {"Rank", MEMBER(count, struct entry, fairshare.rank)},
    {"Ranked", MEMBER(count, struct entry, fairshare.ranked)},
    {"Partitions", MEMBER(text, struct entry, partitions)},
    {"QOS", MEMBER(text, struct entry, qos)},
    {"Allocation", MEMBER(hours, struct entry, allocation)},
    {"Balance", MEMBER(hours, struct entry, balance)},
    {"RecentUse", MEMBER(hours, struct entry, recent)},
    {"Directory", MEMBER(text, struct entry, disk.path)},
    {"DiskInUse", MEMBER(count, struct entry, disk.used)},
    {"DiskQuota", MEMBER(count, struct entry, disk.quota)},
    {"Files", MEMBER(count, struct entry, disk.files)},
    {"FileQuota", MEMBER(count, struct entry, disk.file_quota)},
    {0},
};

static const struct option_row options[] = {
    {"long", 'l', NULL, option_flag, offsetof(struct params, is_long), "add the allocation and the last 30 days' use"},
    {"user", 'u', "NAME", option_text, offsetof(struct params, user), "this user, in place of yourself"},
    {0},
};

const struct option_syntax saccount_params_syntax = {
    .summary = "Show your projects, with their fairshare, partitions, QOS and disk quotas.",
    .tables = {{options}, {project_report_option_rows}},
};

/* Both lists' items, in order and without repeats. */
static const char *join_lists(arena *pool, const char *list, const char *more)
{
    g_autoptr(GPtrArray) items = list_split(list);
    g_autoptr(GPtrArray) added = list_split(more);
    EACH_ITEM (const char, item, added)
        if (!list_contains(list, item))
            g_ptr_array_add(items, g_strdup(item));
    g_ptr_array_sort(items, order_strings);
    return arena_adopt(pool, list_join(items));
}

/* Of a project's associations on all clusters. Fills names with the accounts. */
static GPtrArray *gather_projects(const struct project_report *report, GPtrArray *memberships,
                                  const GPtrArray *fairshares, GPtrArray *names)
{
    GPtrArray *projects = g_ptr_array_new();
    struct entry *project = NULL;
    g_ptr_array_sort(memberships, project_report_compare_names);
    EACH_ITEM (const char *, cells, memberships) {
        if (!project_report_includes(report, cells[0]))
            continue;
        if (!project || !g_str_equal(project->fairshare.account, cells[0])) {
            const struct project_fairshare *fairshare = fairshares_find(fairshares, cells[0]);
            project = arena_copy(report->pool, &blank, sizeof blank);
            project->fairshare = fairshare ? *fairshare : blank.fairshare;
            project->fairshare.account = cells[0];
            g_ptr_array_add(projects, project);
            g_ptr_array_add(names, (char *)cells[0]);
        }
        project->partitions = !*cells[2] || g_strcmp0(project->partitions, ALL_PARTITIONS) == 0
                                  ? ALL_PARTITIONS
                                  : join_lists(report->pool, project->partitions, cells[2]);
        project->qos = join_lists(report->pool, project->qos, cells[3]);
    }
    return projects;
}

static void add_hours(const struct project_report *report, struct entry *project, const AllocationPage *page)
{
    const char *account = project->fairshare.account;
    project->allocation = project->balance = project->recent = 0;
    for (size_t i = 0; i < page->n_allocations; i++) {
        const AllocationView *view = page->allocations[i];
        if (g_str_equal(view->allocation->account, account) && allocation_is_open(view->allocation, report->now)) {
            project->allocation += view->granted + view->credited;
            project->balance += allocation_balance(view);
        }
    }
    for (size_t i = 0; i < page->n_spending; i++)
        for (size_t j = 0; j < page->spending[i]->n_account_path; j++)
            if (g_str_equal(page->spending[i]->account_path[j], account))
                project->recent += page->spending[i]->hours;
}

static void add_entries(const struct project_report *report, const struct entry *owner, const GPtrArray *quotas,
                        GPtrArray *entries)
{
    const size_t before = entries->len;
    EACH_ITEM (const struct disk_quota, quota, quotas) {
        if (g_strcmp0(quota->project, owner->fairshare.account) != 0)
            continue;
        struct entry *entry = arena_copy(report->pool, owner, sizeof *owner);
        entry->disk = *quota;
        g_ptr_array_add(entries, entry);
    }
    if (entries->len == before && owner->fairshare.account)
        g_ptr_array_add(entries, (void *)owner);
}

static void print_project(const struct params *params, const struct entry *entry)
{
    const struct project_report *report = &params->report;
    printf("\n   Project: %s\n", project_report_text(report, entry->fairshare.account));
    if (entry->fairshare.rank > 0)
        printf("      FairShare=%.*f (%" PRId64 "/%" PRId64 ")\n", params->is_long ? 6 : 3, entry->fairshare.factor,
               entry->fairshare.rank, entry->fairshare.ranked);
    if (params->is_long)
        printf("      Allocation=%.2f hours, Balance=%.2f hours, Last 30-day usage=%.2f hours\n", entry->allocation,
               entry->balance, entry->recent);
    printf("      Partition Access: %s\n", project_report_text(report, entry->partitions));
    printf("      Available QOSes: %s\n", project_report_text(report, entry->qos));
}

static void print_quota(const struct project_report *report, const struct disk_quota *disk)
{
    const char *path = project_report_text(report, disk->path);
    if (!disk->project) {
        printf("   Home Quota (%s) Used: %" PRId64 " MB Quota: %" PRId64 " MB\n", path, disk->used, disk->quota);
        return;
    }
    printf("      Directory: %s DiskInUse=%" PRId64 " GB, Quota=%" PRId64 " GB", path, disk->used, disk->quota);
    /* The odd capital is in the output that scripts know. */
    if (disk->files >= 0)
        printf(", Files=%" PRId64 ", FileQUota=%" PRId64, disk->files, disk->file_quota);
    putchar('\n');
}

static void print_entries(const struct params *params, const GPtrArray *entries)
{
    const char *last = NULL;
    printf("\nAccount Params -- Information regarding project associations for %s\n",
           project_report_text(&params->report, params->user));
    EACH_ITEM (const struct entry, entry, entries) {
        if (entry->fairshare.account != last)
            print_project(params, entry);
        if (entry->disk.path)
            print_quota(&params->report, &entry->disk);
        last = entry->fairshare.account;
    }
}

/* If the site's program fails, all else is printed before that is reported. */
static bool run(struct project_report *report, GError **err)
{
    const struct params *params = (const struct params *)report;
    int64_t cuts[] = {report->now - RECENT_SECONDS, UINT32_MAX};
    g_autoptr(GPtrArray) memberships = project_report_memberships(report, params->user, err);
    g_autoptr(GPtrArray) fairshares = memberships ? fairshares_fetch(report, NULL, true, err) : NULL;
    const AllocationPage *page = NULL;
    if (!fairshares || (params->is_long && !(page = project_report_allocations(report, cuts, G_N_ELEMENTS(cuts), err))))
        return false;
    if (memberships->len == 0)
        return error_set(err, ERR__NOT_FOUND, "user \"%s\" is in no project that you may see", params->user);

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) projects = gather_projects(report, memberships, fairshares, names);
    g_autoptr(GPtrArray) quotas = g_ptr_array_new();
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    const bool has_quotas = quotas_fetch(client_conf(report->link), params->user, names, quotas, report->pool, err);
    add_entries(report, &blank, quotas, entries);
    EACH_ITEM (struct entry, project, projects) {
        if (page)
            add_hours(report, project, page);
        add_entries(report, project, quotas, entries);
    }
    if (report->json || report->csv)
        return project_report_print(report, fields, "projects", entries, has_quotas ? err : NULL) && has_quotas;
    print_entries(params, entries);
    return has_quotas;
}

int saccount_params_main(char **arguments, GError **err)
{
    return project_report_main(&saccount_params_syntax, arguments, &(struct params){.user = g_get_user_name()}.report,
                               run, err);
}
