/* skerry whatif: shows who would gain and lose if shares, or the half-life, were changed. It changes nothing. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/print/printer.h"
#include "cli/review/proposal.h"
#include "cli/review/tables.h"
#include "common/text/printable.h"

const struct option_syntax whatif_syntax = {
    .summary = "Replay recorded jobs through the scheduler, under today's policy and under a proposed one.",
    .tables = {{review_option_rows}},
};

static struct cell get_wait(const void *row, const struct field_scope *scope)
{
    struct cell seconds = field_stored(row, scope->field->source, STORED_PLAIN);

    return seconds.kind == CELL_NONE ? seconds : cell_seconds(llround(seconds.decimal));
}

static const struct field fields[] = {
    {"Cluster", .width = -10, STORED("cluster")},
    {"Account", .width = -16, STORED("account")},
    {"Jobs", .width = 7, STORED("jobs")},
    {"Shares", .width = 7, STORED("shares")},
    {"Proposed", .width = 8, STORED("proposed_shares")},
    {"FairShare", .width = 9, STORED("fairshare")},
    {"Proposed", .width = 8, STORED("proposed_fairshare")},
    {"MeanWait", .width = 11, .get = get_wait, STORED("mean_wait_seconds")},
    {"Proposed", .width = 11, .get = get_wait, STORED("proposed_mean_wait_seconds")},
    {"Outcome", .width = -7, STORED("outcome")},
    {0},
};

static void print_replay(const ReplayFigures *replayed)
{
    printf("%s: replayed %" PRIu64 " jobs on %s\n", replayed->cluster, replayed->jobs, replayed->machine);
    if (replayed->proposed_half_life_days != replayed->half_life_days)
        printf("  with a half-life of %g days in place of %g\n", replayed->proposed_half_life_days,
               replayed->half_life_days);
    if (replayed->skipped_jobs > 0) {
        g_autofree char *reason = printable_copy(replayed->first_skip_reason);

        printf("  %" PRIu64 " could not run and are left out; the first: %s\n", replayed->skipped_jobs, reason);
    }
}

static bool print_comparison(const Review *review, GError **err)
{
    g_autoptr(layout) columns = layout_new(fields);

    for (size_t i = 0; i < review->n_replays; i++)
        print_replay(review->replays[i]);
    putchar('\n');
    layout_add_all(columns);

    g_autoptr(printer) out = printer_new(columns, (struct print_options){PRINT_RULED});
    for (size_t i = 0; i < review->n_whatif; i++)
        printer_row(out, review->whatif[i]);
    return printer_finish(out, err);
}

static bool run(const struct review_request *asked, arena *pool, GError **err)
{
    if (!review_request_proposes(asked))
        return error_set(err, ERR__BAD_INPUT, "propose something with --shares FILE.csv or --half-life TIME");

    g_autoptr(client) link = command_open_client(err);
    /* Only the whole review checks that the accounts exist. */
    Review *review = link ? review_request_ask(asked, !asked->accounts, link, pool, err) : NULL;
    if (!review || !proposal_compare(review, asked, link, pool, err))
        return false;
    if (asked->csv)
        return tables_print_csv(review, *asked->csv ? asked->csv : "whatif", stdout, err);
    return asked->json ? tables_print_json(review, "summary,replays,whatif", stdout, err)
                       : print_comparison(review, err);
}

int whatif_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct review_request asked = {0};

    return option_parse(&whatif_syntax, arguments, &asked, pool, err) && review_request_check(&asked, err) &&
                   run(&asked, pool, err)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
