/* skerry review: the evidence for an allocation committee, as a page or as tables. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/review/decisions.h"
#include "cli/review/forecast.h"
#include "cli/review/page.h"
#include "cli/review/proposal.h"

struct options {
    struct review_request asked;
    const char *output;
};

static const struct option_row rows[] = {
    {"output", 'o', "FILE", option_text, offsetof(struct options, output), "write the page, or the figures, here"},
    {0},
};

const struct option_syntax review_syntax = {
    .summary = "Make one self-contained page that tells an allocation committee how hours and shares were used.",
    .tables = {{rows}, {review_option_rows, offsetof(struct options, asked)}},
};

static bool add_allocations(Review *review, client *link, arena *pool, GError **err)
{
    AllocationQuery query = ALLOCATION_QUERY__INIT;

    query.cuts = review->cuts;
    query.n_cuts = review->n_cuts;

    const AllocationPage *page = client_call(link, pool, (struct call){VERB__ALLOCATION_LIST, .request = &query}, err);
    if (page)
        forecast_add(review, page, pool);
    return page != NULL;
}

static const Review *gather(const struct review_request *asked, arena *pool, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    Review *review = link ? review_request_ask(asked, false, link, pool, err) : NULL;

    if (!review || !add_allocations(review, link, pool, err) ||
        (review_request_proposes(asked) && !proposal_compare(review, asked, link, pool, err)))
        return NULL;
    decisions_add(review, pool);
    return review;
}

static bool print(const struct review_request *asked, const Review *review, FILE *stream, GError **err)
{
    if (asked->csv)
        return tables_print_csv(review, *asked->csv ? asked->csv : "accounts", stream, err);
    return asked->json ? tables_print_json(review, NULL, stream, err) : page_print(review, stream, err);
}

/* The file is opened last, so that a failure leaves an earlier review as it was. */
static bool deliver(const struct options *options, const Review *review, GError **err)
{
    if (!options->output)
        return print(&options->asked, review, stdout, err);

    FILE *stream = fopen(options->output, "we");
    bool is_printed = stream && print(&options->asked, review, stream, err);
    if (stream && fclose(stream) == 0)
        return is_printed;
    return !*err && error_set_errno(err, "cannot write %s", options->output);
}

int review_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};

    if (!option_parse(&review_syntax, arguments, &options, pool, err) || !review_request_check(&options.asked, err))
        return EXIT_FAILURE;
    if (!options.output && !options.asked.csv && !options.asked.json) {
        error_set(err, ERR__BAD_INPUT, "say where the page goes with -o FILE.html, or ask for --csv or --json");
        return EXIT_FAILURE;
    }
    const Review *review = gather(&options.asked, pool, err);
    return review && deliver(&options, review, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
