/* Asks every cluster first and prints afterwards, so that a report that fails prints nothing. */
#include "cli/report/report.h"

#include <stdio.h>
#include <time.h>

#include "cli/command/command.h"
#include "common/client/users.h"
#include "common/text/number.h"

static bool set_interval(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value, 1, INT32_MAX, use->field, err);
}

#define FIELD(member) offsetof(struct report_options, member)

const struct option_row report_option_rows[] = {
    {"clusters|cluster", 'M', "NAMES", option_text, FIELD(selection.clusters), "ask these clusters, or all",
     "SLURM_CLUSTERS"},
    {"federation", 0, NULL, option_flag, FIELD(selection.federation), "ask every cluster of the federation",
     "_FEDERATION"},
    {"local", 0, NULL, option_flag, FIELD(selection.local), "ask this cluster alone", "_LOCAL"},
    {"noheader", 'h', NULL, option_flag, FIELD(no_header), "print no header"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"long", 'l', NULL, option_flag, FIELD(is_long), "print more columns"},
    {"iterate", 'i', "SECONDS", set_interval, FIELD(interval), "print it again and again"},
    {"verbose", 'v', NULL, option_tally, FIELD(verbosity), "say which clusters are asked"},
    {0},
};

static bool fetch(void *context, struct source from, GPtrArray *rows, GError **err)
{
    const struct report *report = context;

    if (report->options->verbosity)
        command_note("asking cluster %s", from.cluster);
    return report->fetch(report->context, from, rows, err);
}

static char *identify(void *context, const void *row, arena *pool)
{
    const struct report *report = context;
    return report->identify(report->context, row, pool);
}

static void report_missing(void *context G_GNUC_UNUSED, const GError *why)
{
    command_report(why);
}

static void print_date(void)
{
    const time_t now = time(NULL);
    char text[sizeof "Thu Jan  1 00:00:00 1970\n"];

    fputs(ctime_r(&now, text), stdout);
}

static bool print_apart(const struct report *report, client *link, const federated_listing *listing, GError **err)
{
    const char *gap = "";

    for (guint i = 0; i < listing->clusters->len; i++) {
        const struct section section = {link, listing->answers->pdata[i],
                                        report->options->no_header && listing->clusters->len > 1};
        if (!section.rows)
            continue;
        if (!report->options->no_header)
            printf("%sCLUSTER: %s\n", gap, (const char *)listing->clusters->pdata[i]);
        gap = "\n";
        if (!report->print(report->context, &section, err))
            return false;
    }
    return true;
}

static bool print_merged(const struct report *report, client *link, const federated_listing *listing, GError **err)
{
    g_autoptr(GPtrArray) rows = federated_listing_rows(listing);
    const bool several = selection_is_federation(&report->options->selection, link) && listing->clusters->len > 1;

    return report->print(report->context, &(struct section){link, rows, several}, err);
}

static bool print(const struct report *report, client *link, const federated_listing *listing, GError **err)
{
    const struct report_options *options = report->options;

    if (options->json)
        return print_merged(report, link, listing, err);
    if (!options->no_header && (options->is_long || options->interval))
        print_date();
    return (options->selection.clusters ? print_apart : print_merged)(report, link, listing, err);
}

/* A mistyped name must not pass for someone without jobs. As in Slurm, the exit status stays 0. */
static void report_unknown_user(client *link, const JobFilter *filter)
{
    g_autoptr(GError) unknown = NULL;

    if (!users_check(link, filter->users, filter->n_users, &unknown))
        command_report(unknown);
}

/* With -i, each repeat connects anew, and so learns which clusters are there now. */
static bool run_once(const struct report *report, GError **err)
{
    const struct federated_query query = {&report->options->selection,        report->jobs,  (void *)report, fetch,
                                          report->identify ? identify : NULL, report_missing};
    g_autoptr(arena) pool = arena_new();
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(federated_listing) listing = link ? federated_list(link, &query, pool, err) : NULL;

    if (!listing)
        return false;
    if (!listing->row_count && !listing->missing && report->check_empty &&
        !report->check_empty(report->context, link, listing->clusters, err))
        return false;
    if (!listing->row_count && report->jobs)
        report_unknown_user(link, report->jobs);
    return print(report, link, listing, err) && federated_listing_check_complete(listing, &query, err);
}

bool report_run(const struct report *report, GError **err)
{
    while (run_once(report, err)) {
        if (!report->options->interval)
            return true;
        putchar('\n');
        fflush(stdout);
        g_usleep((gulong)report->options->interval * G_USEC_PER_SEC);
    }
    return false;
}
