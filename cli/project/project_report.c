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

#define FIELD(member) offsetof(struct inquiry, member)

const struct option_row inquiry_option_rows[] = {
    {"project|account", 'p', "NAMES", option_list, FIELD(projects), "only these projects"},
    {"accounts", 'A', "NAMES", option_list, FIELD(projects)},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"csv", 0, NULL, option_flag, FIELD(csv), "print comma-separated values"},
    {0},
};

bool inquiry_includes(const struct inquiry *inquiry, const char *account)
{
    return !inquiry->projects || list_contains_any_case(inquiry->projects, account);
}

static gboolean begins_with_name(const void *row, const void *name)
{
    return g_ascii_strcasecmp(*(const char *const *)row, name) == 0;
}

static bool refuse_project(const struct inquiry *inquiry, const char *name, GError **err)
{
    g_autoptr(GPtrArray) visible = admin_show(inquiry->link, "account", NULL, "Account", inquiry->pool, err);
    g_autoptr(GString) names = g_string_new(NULL);
    if (!visible)
        return false;
    for (guint i = 0; i < visible->len; i++)
        g_string_append_printf(names, "%s,", *(const char *const *)visible->pdata[i]);
    error_set(err, ERR__NOT_FOUND, "there is no project \"%s\"", name);
    return suggest(err, name, names->str);
}

static bool check_projects(const struct inquiry *inquiry, GError **err)
{
    if (!inquiry->projects)
        return true;
    g_autoptr(GPtrArray) names = list_split(inquiry->projects);
    g_autoptr(GPtrArray) known =
        admin_show(inquiry->link, "account", term_equal(inquiry->pool, "Account", inquiry->projects), "Account",
                   inquiry->pool, err);
    if (!known)
        return false;
    EACH_ITEM (const char, name, names)
        if (!g_ptr_array_find_with_equal_func(known, name, begins_with_name, NULL))
            return refuse_project(inquiry, name, err);
    return true;
}

int inquiry_main(const struct option_syntax *syntax, char **arguments, struct inquiry *inquiry,
                 bool (*run)(struct inquiry *inquiry, GError **err), GError **err)
{
    g_autoptr(arena) pool = inquiry->pool = arena_new();
    inquiry->now = time(NULL);
    if (!option_parse(syntax, arguments, inquiry, pool, err))
        return EXIT_FAILURE;
    if (inquiry->json && inquiry->csv) {
        error_set(err, ERR__BAD_INPUT, "--json and --csv exclude each other");
        return EXIT_FAILURE;
    }
    g_autoptr(client) link = inquiry->link = command_open_client(err);
    return link && check_projects(inquiry, err) && run(inquiry, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

GPtrArray *inquiry_memberships(const struct inquiry *inquiry, const char *user, GError **err)
{
    return admin_show(inquiry->link, "association", term_equal(inquiry->pool, "User", user),
                      "Account,Cluster,Partition,QOS", inquiry->pool, err);
}

bool inquiry_print(const struct inquiry *inquiry, const struct field *fields, const char *json_key,
                   const GPtrArray *rows, GError **err)
{
    g_autoptr(layout) columns = layout_new(fields);
    const enum print_style style = inquiry->json ? PRINT_JSON : inquiry->csv ? PRINT_CSV : PRINT_RULED;
    layout_add_all(columns);
    return printer_print(columns, (struct print_options){style, .json_key = json_key, .context = inquiry}, rows, err);
}

static const void *member_of(const void *row, const struct field_scope *scope)
{
    return (const char *)row + *(const size_t *)(const void *)scope->field->source;
}

struct cell inquiry_get_text(const void *row, const struct field_scope *scope)
{
    return cell_text(*(const char *const *)member_of(row, scope));
}

struct cell inquiry_get_count(const void *row, const struct field_scope *scope)
{
    const int64_t count = *(const int64_t *)member_of(row, scope);
    return count < 0 ? cell_none() : cell_number(count);
}

static struct cell decimal_cell(double value, int places)
{
    return isnan(value) ? cell_none() : cell_decimal(round(value * 1e6) / 1e6 + 0, places);
}

struct cell inquiry_get_hours(const void *row, const struct field_scope *scope)
{
    const struct inquiry *inquiry = scope->context;
    return decimal_cell(*(const double *)member_of(row, scope), inquiry->csv ? 6 : 2);
}

struct cell inquiry_get_ratio(const void *row, const struct field_scope *scope)
{
    return decimal_cell(*(const double *)member_of(row, scope), 6);
}

int inquiry_compare_names(const void *left, const void *right)
{
    return strcmp(**(const char *const *const *)left, **(const char *const *const *)right);
}

const char *inquiry_text(const struct inquiry *inquiry, const char *text)
{
    return arena_adopt(inquiry->pool, printable_copy(text));
}

/* The names of those whose controllers are in reach. */
static GPtrArray *find_clusters(const struct inquiry *inquiry, GError **err)
{
    const Directory *known = client_directory(inquiry->link, err);
    GPtrArray *clusters = known ? g_ptr_array_new() : NULL;
    for (size_t i = 0; known && i < known->n_clusters; i++) {
        if (known->clusters[i]->reachable)
            g_ptr_array_add(clusters, (char *)known->clusters[i]->name);
        else if (client_has_controller(known->clusters[i]))
            command_note("cluster \"%s\" is out of reach: its queue is left out", known->clusters[i]->name);
    }
    return clusters;
}

GPtrArray *inquiry_jobs(const struct inquiry *inquiry, const JobState *states, size_t count, const char *fields,
                        GError **err)
{
    g_autoptr(GPtrArray) clusters = find_clusters(inquiry, err);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    JobQuery *query = PB_NEW(inquiry->pool, job_query);
    if (!clusters)
        return NULL;

    query->filter = PB_NEW(inquiry->pool, job_filter);
    query->filter->states = (JobState *)states;
    query->filter->n_states = count;
    PB_SET(query->filter, scope, JOB_FILTER__SCOPE__LOCAL);
    PB_SET(query, hidden_partitions, true);
    listing_ask_for(query, fields, inquiry->pool);
    listing_ask_for(query, "spec.account", inquiry->pool);
    EACH_ITEM (const char, cluster, clusters) {
        g_autoptr(GError) failure = NULL;
        if (!listing_jobs((struct source){inquiry->link, cluster, inquiry->pool}, query, jobs, &failure))
            command_note("the queue of cluster \"%s\" is left out: %s", cluster, failure->message);
    }
    return g_steal_pointer(&jobs);
}

const AllocationPage *inquiry_allocations(const struct inquiry *inquiry, int64_t *cuts, size_t count, GError **err)
{
    AllocationQuery query = ALLOCATION_QUERY__INIT;
    query.cuts = cuts;
    query.n_cuts = count;
    PB_SET(&query, with_spending, count > 0);
    return client_call(inquiry->link, inquiry->pool, (struct call){VERB__ALLOCATION_LIST, .request = &query}, err);
}
