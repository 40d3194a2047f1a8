#include "cli/review/request.h"

#include <time.h>

#include "cli/report/accounting.h"
#include "cli/review/tables.h"
#include "common/text/timestamp.h"

enum {
    TIMEOUT_SECONDS = 600
};

#define FIELD(member) offsetof(struct review_request, member)

const struct option_row review_option_rows[] = {
    {"start", 'S', "DATE", option_text, FIELD(start), "the period's start; by default a year before its end"},
    {"end", 'E', "DATE", option_text, FIELD(end), "its end; by default now, or where old history ends"},
    {"clusters|cluster", 'M', "NAMES", option_list, FIELD(clusters), "only these clusters"},
    {"accounts", 'A', "NAMES", option_list, FIELD(accounts), "show only these accounts, and all beneath them"},
    {"shares", 0, "FILE", option_text, FIELD(shares), "replay the jobs under the shares in this spreadsheet"},
    {"half-life", 0, "TIME", option_text, FIELD(half_life), "replay them under this half-life, such as 14-0"},
    {"conf", 0, "FILE", option_text, FIELD(conf), "replay them on the cluster that this slurm.conf describes"},
    {"csv", 0, "[TABLE]", option_text, FIELD(csv), "print one table of the figures as CSV"},
    {"json", 0, NULL, option_flag, FIELD(json), "print the figures as JSON"},
    {0},
};

bool review_request_proposes(const struct review_request *asked)
{
    return asked->shares || asked->half_life;
}

bool review_request_check(const struct review_request *asked, GError **err)
{
    if (asked->csv && asked->json)
        return error_set(err, ERR__BAD_INPUT, "choose one of --csv and --json");
    if (asked->conf && !review_request_proposes(asked))
        return error_set(err, ERR__BAD_INPUT, "--conf is for a replay: add --shares or --half-life");
    return !asked->csv || !*asked->csv || tables_check_name(asked->csv, err);
}

static bool read_date(const char *option, const char *text, int64_t *when, GError **err)
{
    return !text || timestamp_parse(text, time(NULL), TIMESTAMP_PAST, when, err) || error_prefix(err, "%s", option);
}

Review *review_request_ask(const struct review_request *asked, bool outline_only, client *link, arena *pool,
                           GError **err)
{
    ReviewQuery query = REVIEW_QUERY__INIT;

    if (!accounting_names_every_cluster(asked->clusters))
        query.clusters = accounting_parse_names(asked->clusters, &query.n_clusters, pool);
    query.accounts = accounting_parse_names(asked->accounts, &query.n_accounts, pool);
    query.has_start_time = asked->start != NULL;
    query.has_end_time = asked->end != NULL;
    PB_SET(&query, outline_only, outline_only);
    if (!read_date("--start", asked->start, &query.start_time, err) ||
        !read_date("--end", asked->end, &query.end_time, err))
        return NULL;
    client_set_timeout(link, TIMEOUT_SECONDS);

    Review *review = client_call(link, pool, (struct call){VERB__REVIEW_FIGURES, .request = &query}, err);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    if (review) {
        review->summary[0]->zone = arena_strdup(pool, g_time_zone_get_identifier(zone));
        review->summary[0]->chosen_accounts = asked->accounts;
    }
    return review;
}
