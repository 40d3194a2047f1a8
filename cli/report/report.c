/* Asks every cluster first and prints afterwards, so that a report that fails prints nothing. */
#include "cli/report/report.h"

#include <stdio.h>
#include <time.h>

#include "cli/command/command.h"
#include "common/base/each.h"
#include "common/client/users.h"
#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/number.h"

struct round {
    const struct report *report;
    client *link;
    arena *pool;
    GPtrArray *clusters;
    GPtrArray *answers; /* for each cluster: an array of rows, or NULL if it did not answer */
    guint gaps;
    size_t row_count;
};

static bool set_interval(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value, 1, INT32_MAX, use->field, err);
}

#define FIELD(member) offsetof(struct report_options, member)

const struct option_row report_option_rows[] = {
    {"clusters|cluster", 'M', "NAMES", option_text, FIELD(clusters), "ask these clusters, or all", "SLURM_CLUSTERS"},
    {"federation", 0, NULL, option_flag, FIELD(federation), "ask every cluster of the federation", "_FEDERATION"},
    {"local", 0, NULL, option_flag, FIELD(local), "ask this cluster alone", "_LOCAL"},
    {"noheader", 'h', NULL, option_flag, FIELD(no_header), "print no header"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"long", 'l', NULL, option_flag, FIELD(is_long), "print more columns"},
    {"iterate", 'i', "SECONDS", set_interval, FIELD(interval), "print it again and again"},
    {"verbose", 'v', NULL, option_tally, FIELD(verbosity), "say which clusters are asked"},
    {0},
};

static bool names_jobs(const struct report *report)
{
    return report->jobs && report->jobs->n_jobs > 0;
}

static GPtrArray *origins_of(client *link, const JobFilter *filter, GError **err)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();

    for (size_t i = 0; i < filter->n_jobs; i++) {
        const char *origin = client_origin(link, filter->jobs[i]->id, err);

        if (!origin)
            return NULL;
        if (!g_ptr_array_find_with_equal_func(clusters, origin, g_str_equal, NULL))
            g_ptr_array_add(clusters, (void *)origin);
    }
    return g_steal_pointer(&clusters);
}

bool report_shows_federation(const struct report_options *options, const client *link)
{
    return !options->clusters && !options->local &&
           (options->federation || options->siblings ||
            list_contains_any_case(client_conf(link)->federation_parameters, "fed_display"));
}

JobFilter__Scope report_scope(const struct report_options *options, const client *link)
{
    if (options->siblings)
        return JOB_FILTER__SCOPE__WITH_OFFERS;
    if (options->clusters || options->local)
        return JOB_FILTER__SCOPE__LOCAL;
    return report_shows_federation(options, link) ? JOB_FILTER__SCOPE__ORIGINATING : JOB_FILTER__SCOPE__SUBMITTED;
}

static GPtrArray *choose_clusters(const struct report *report, client *link, GError **err)
{
    const struct report_options *options = report->options;

    if (options->siblings && !options->clusters && !options->local)
        return client_federation(link, err);
    if (names_jobs(report) && !options->clusters && !options->local)
        return origins_of(link, report->jobs, err);
    return report_shows_federation(options, link) ? client_federation(link, err)
                                                  : client_clusters(link, options->clusters, err);
}

static bool ask(struct round *round, const char *cluster, GError **err)
{
    const struct report *report = round->report;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GError) failure = NULL;

    if (report->options->verbosity)
        command_note("asking cluster %s", cluster);
    if (report->fetch(report->context, (struct source){round->link, cluster, round->pool}, rows, &failure)) {
        round->row_count += rows->len;
        g_ptr_array_add(round->answers, g_steal_pointer(&rows));
        return true;
    }
    if (++round->gaps == round->clusters->len) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return false;
    }
    error_prefix(&failure, "cluster %s is left out", cluster);
    command_report(failure);
    g_ptr_array_add(round->answers, NULL);
    return true;
}

/* A job that is named by its id is listed by its origin as well as by the cluster that runs it. */
static void drop_repeats(const struct round *round)
{
    g_autoptr(GHashTable) listers = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < round->answers->len; i++) {
        GPtrArray *rows = round->answers->pdata[i];

        for (guint j = rows ? rows->len : 0; j-- > 0;) {
            char *name = round->report->identify(round->report->context, rows->pdata[j], round->pool);
            const GPtrArray *lister = g_hash_table_lookup(listers, name);

            if (lister && lister != rows)
                g_ptr_array_remove_index_fast(rows, j);
            else
                g_hash_table_insert(listers, name, rows);
        }
    }
}

static void print_date(void)
{
    const time_t now = time(NULL);
    char text[sizeof "Thu Jan  1 00:00:00 1970\n"];

    fputs(ctime_r(&now, text), stdout);
}

static bool print_apart(const struct round *round, GError **err)
{
    const struct report *report = round->report;
    const char *gap = "";

    for (guint i = 0; i < round->clusters->len; i++) {
        const struct section section = {round->link, round->answers->pdata[i],
                                        report->options->no_header && round->clusters->len > 1};

        if (!section.rows)
            continue;
        if (!report->options->no_header)
            printf("%sCLUSTER: %s\n", gap, (const char *)round->clusters->pdata[i]);
        gap = "\n";
        if (!report->print(report->context, &section, err))
            return false;
    }
    return true;
}

static bool print_merged(const struct round *round, GError **err)
{
    const struct report *report = round->report;
    g_autoptr(GPtrArray) rows = g_ptr_array_sized_new((guint)round->row_count);
    const bool several = report_shows_federation(report->options, round->link) && round->clusters->len > 1;

    for (guint i = 0; i < round->answers->len; i++) {
        if (round->answers->pdata[i])
            g_ptr_array_extend(rows, round->answers->pdata[i], NULL, NULL);
    }
    return report->print(report->context, &(struct section){round->link, rows, several}, err);
}

static bool check_complete(const struct round *round, GError **err)
{
    const char *named = round->report->options->clusters;
    const bool wants_each = names_jobs(round->report) || (named && g_ascii_strcasecmp(named, "all") != 0);

    return !round->gaps || !wants_each ||
           error_set(err, ERR__UNREACHABLE, "%u of %u clusters did not answer", round->gaps, round->clusters->len);
}

static void free_answer(void *rows)
{
    if (rows)
        g_ptr_array_unref(rows);
}

/* A mistyped name must not pass for someone without jobs. As in Slurm, the exit status stays 0. */
static void report_unknown_user(const JobFilter *filter)
{
    g_autoptr(GError) unknown = NULL;

    if (!users_check(filter->users, filter->n_users, &unknown))
        command_report(unknown);
}

/* Each round connects anew, and so learns which clusters are there now. */
static bool run_round(const struct report *report, GError **err)
{
    const struct report_options *options = report->options;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(GPtrArray) clusters = link ? choose_clusters(report, link, err) : NULL;
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(free_answer);
    struct round round = {report, link, pool, clusters, answers};

    if (!clusters)
        return false;
    if (clusters->len > 1)
        client_skip_silent_clusters(link, true);
    EACH_ITEM (const char, cluster, clusters) {
        if (!ask(&round, cluster, err))
            return false;
    }
    if (report->identify && names_jobs(report) && clusters->len > 1)
        drop_repeats(&round);
    if (!round.row_count && !round.gaps && report->check_empty &&
        !report->check_empty(report->context, link, clusters, err))
        return false;
    if (!round.row_count && report->jobs)
        report_unknown_user(report->jobs);
    if (options->json)
        return print_merged(&round, err) && check_complete(&round, err);
    if (!options->no_header && (options->is_long || options->interval))
        print_date();
    return (options->clusters ? print_apart(&round, err) : print_merged(&round, err)) && check_complete(&round, err);
}

bool report_run(const struct report *report, GError **err)
{
    while (run_round(report, err)) {
        if (!report->options->interval)
            return true;
        putchar('\n');
        fflush(stdout);
        g_usleep((gulong)report->options->interval * G_USEC_PER_SEC);
    }
    return false;
}
