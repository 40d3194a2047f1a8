#include "cli/project/project_report.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "cli/command/command.h"
#include "common/base/each.h"
#include "common/client/admin.h"
#include "common/client/listing/listing.h"
#include "common/text/list.h"
#include "common/text/printable.h"
#include "common/text/suggestion.h"
#include "proto/admin.pb-c.h"

#define FIELD(member) offsetof(struct project_report, member)

const struct option_row project_report_option_rows[] = {
    {"project|account", 'p', "NAMES", option_list, FIELD(projects), "only these projects"},
    {"accounts", 'A', "NAMES", option_list, FIELD(projects)},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"csv", 0, NULL, option_flag, FIELD(csv), "print comma-separated values"},
    {0},
};

bool project_report_includes(const struct project_report *report, const char *account)
{
    return !report->projects || list_contains_any_case(report->projects, account);
}

static gboolean begins_with_name(const void *row, const void *name)
{
    return g_ascii_strcasecmp(*(const char *const *)row, name) == 0;
}

static bool refuse_project(const struct project_report *report, const char *name, GError **err)
{
    g_autoptr(GPtrArray) visible = admin_show(report->link, "account", NULL, "Account", report->pool, err);
    g_autoptr(GString) names = g_string_new(NULL);
    if (!visible)
        return false;
    for (guint i = 0; i < visible->len; i++)
        g_string_append_printf(names, "%s,", *(const char *const *)visible->pdata[i]);
    error_set(err, ERR__NOT_FOUND, "there is no project \"%s\"", name);
    return suggest(err, name, names->str);
}

static bool check_projects(const struct project_report *report, GError **err)
{
    if (!report->projects)
        return true;
    g_autoptr(GPtrArray) names = list_split(report->projects);
    g_autoptr(GPtrArray) known = admin_show(
        report->link, "account", term_equal(report->pool, "Account", report->projects), "Account", report->pool, err);
    if (!known)
        return false;
    EACH_ITEM (const char, name, names)
        if (!g_ptr_array_find_with_equal_func(known, name, begins_with_name, NULL))
            return refuse_project(report, name, err);
    return true;
}

int project_report_main(const struct option_syntax *syntax, char **arguments, struct project_report *report,
                        bool (*run)(struct project_report *report, GError **err), GError **err)
{
    g_autoptr(arena) pool = report->pool = arena_new();
    report->now = time(NULL);
    if (!option_parse(syntax, arguments, report, pool, err))
        return EXIT_FAILURE;
    if (report->json && report->csv) {
        error_set(err, ERR__BAD_INPUT, "--json and --csv exclude each other");
        return EXIT_FAILURE;
    }
    g_autoptr(client) link = report->link = command_open_client(err);
    return link && check_projects(report, err) && run(report, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

GPtrArray *project_report_memberships(const struct project_report *report, const char *user, GError **err)
{
    return admin_show(report->link, "association", term_equal(report->pool, "User", user),
                      "Account,Cluster,Partition,QOS", report->pool, err);
}

bool project_report_print(const struct project_report *report, const struct field *fields, const char *json_key,
                          const GPtrArray *rows, GError **err)
{
    g_autoptr(layout) columns = layout_new(fields);
    const enum print_style style = report->json ? PRINT_JSON : report->csv ? PRINT_CSV : PRINT_RULED;
    layout_add_all(columns);
    return printer_print(columns, (struct print_options){style, .json_key = json_key, .context = report}, rows, err);
}

static const void *member_of(const void *row, const struct field_scope *scope)
{
    return (const char *)row + *(const size_t *)(const void *)scope->field->source;
}

struct cell project_report_get_text(const void *row, const struct field_scope *scope)
{
    return cell_text(*(const char *const *)member_of(row, scope));
}

struct cell project_report_get_count(const void *row, const struct field_scope *scope)
{
    const int64_t count = *(const int64_t *)member_of(row, scope);
    return count < 0 ? cell_none() : cell_number(count);
}

static struct cell decimal_cell(double value, int places)
{
    return isnan(value) ? cell_none() : cell_decimal(round(value * 1e6) / 1e6 + 0, places);
}

struct cell project_report_get_hours(const void *row, const struct field_scope *scope)
{
    const struct project_report *report = scope->context;
    return decimal_cell(*(const double *)member_of(row, scope), report->csv ? 6 : 2);
}

struct cell project_report_get_ratio(const void *row, const struct field_scope *scope)
{
    return decimal_cell(*(const double *)member_of(row, scope), 6);
}

int project_report_compare_names(const void *left, const void *right)
{
    return strcmp(**(const char *const *const *)left, **(const char *const *const *)right);
}

const char *project_report_text(const struct project_report *report, const char *text)
{
    return arena_adopt(report->pool, printable_copy(text));
}

/* The names of those whose controllers are in reach. */
static GPtrArray *find_clusters(const struct project_report *report, GError **err)
{
    const Directory *known = client_directory(report->link, err);
    GPtrArray *clusters = known ? g_ptr_array_new() : NULL;
    for (size_t i = 0; known && i < known->n_clusters; i++) {
        if (known->clusters[i]->reachable)
            g_ptr_array_add(clusters, (char *)known->clusters[i]->name);
        else if (client_has_controller(known->clusters[i]))
            command_note("cluster \"%s\" is out of reach: its queue is left out", known->clusters[i]->name);
    }
    return clusters;
}

GPtrArray *project_report_jobs(const struct project_report *report, const JobState *states, size_t count,
                               const char *fields, GError **err)
{
    g_autoptr(GPtrArray) clusters = find_clusters(report, err);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    JobQuery *query = PB_NEW(report->pool, job_query);
    if (!clusters)
        return NULL;

    query->filter = PB_NEW(report->pool, job_filter);
    query->filter->states = (JobState *)states;
    query->filter->n_states = count;
    PB_SET(query->filter, scope, JOB_FILTER__SCOPE__LOCAL);
    PB_SET(query, hidden_partitions, true);
    listing_ask_for(query, fields, report->pool);
    listing_ask_for(query, "spec.account", report->pool);
    EACH_ITEM (const char, cluster, clusters) {
        g_autoptr(GError) failure = NULL;
        if (!listing_jobs((struct source){report->link, cluster, report->pool}, query, jobs, &failure) &&
            !(report->passes_over_refusals && client_is_refused_by_site(report->link, cluster, failure)))
            command_note("the queue of cluster \"%s\" is left out: %s", cluster, failure->message);
    }
    return g_steal_pointer(&jobs);
}

const AllocationPage *project_report_allocations(const struct project_report *report, int64_t *cuts, size_t count,
                                                 GError **err)
{
    AllocationQuery query = ALLOCATION_QUERY__INIT;
    query.cuts = cuts;
    query.n_cuts = count;
    PB_SET(&query, with_spending, count > 0);
    return client_call(report->link, report->pool, (struct call){VERB__ALLOCATION_LIST, .request = &query}, err);
}
