/* sacct: lists jobs and steps from dbd's history, printing each page as it comes. */
#include "cli/command/command.h"
#include "cli/print/printer.h"
#include "cli/sacct/query.h"
#include "common/client/fields/history.h"
#include "common/client/fields/history_json.h"
#include "common/client/history/merge.h"
#include "common/client/users.h"
#include "common/text/timestamp.h"

/* A job's steps may span pages, so the brackets around jobs and steps are written by hand, and the rest by jansson. */
struct json_listing {
    const layout *columns; /* of a format, which each job and step then has as its "fields"; or NULL */
    const struct history_cell_context *cells;
    size_t jobs;
    size_t steps; /* of the last job */
};

struct listing {
    const HistoryQuery *query;
    printer *table; /* NULL for JSON */
    struct json_listing json;
    bool job_is_open; /* the last page ended among a job's steps */
    bool found_any;
};

/* Takes the object, and leaves it open if more members follow. */
static void write_object(const char *before, json_t *object, const char *after)
{
    printf("%s\n{", before);
    json_dumpf(object, stdout, JSON_EMBED | JSON_ENSURE_ASCII);
    printf("%s", after);
    json_decref(object);
}

static void open_listing(void)
{
    json_print_opening(NULL);
    printf(",\n  \"jobs\": [");
}

static json_t *with_fields(json_t *object, const struct json_listing *listing, const struct history_row *row)
{
    if (listing->columns)
        json_object_set_new(object, "fields", json_of_row(listing->columns, row, listing->cells));
    return object;
}

/* A step's row follows its job's, or another of its steps'. */
static void json_listing_add(struct json_listing *listing, const struct history_row *row)
{
    if (row->step) {
        write_object(listing->steps++ ? "," : "", with_fields(history_row_json(row), listing, row), "}");
        return;
    }
    if (listing->jobs == 0)
        open_listing();
    write_object(listing->jobs++ ? "]}," : "", with_fields(history_row_json(row), listing, row), ", \"steps\": [");
    listing->steps = 0;
}

static void json_listing_finish(const struct json_listing *listing)
{
    if (listing->jobs == 0)
        open_listing();
    printf("%s\n]}\n", listing->jobs ? "]}" : "");
}

static void print_row(struct listing *listing, struct history_row *row)
{
    if (listing->query->truncate && !history_row_truncate(row, listing->query))
        return;
    if (listing->table)
        printer_row(listing->table, row);
    else
        json_listing_add(&listing->json, row);
}

static bool print_job(void *context, const HistoryPage *page, const JobHistory *history, GError **err)
{
    struct listing *listing = context;
    g_autoptr(arena) pool = arena_new();
    struct history_row *job = history_job_row(page, history, pool, err);

    if (!job)
        return false;
    listing->found_any = true;
    /* In JSON, steps have no place but in their job. */
    if (!history->steps_only || (!listing->table && !listing->job_is_open)) {
        struct history_row shown = *job;

        print_row(listing, &shown);
    }
    listing->job_is_open = history->more_steps;
    for (size_t i = 0; i < history->n_steps; i++) {
        struct history_row *step = history_step_row(page, job, i, pool, err);

        if (!step)
            return false;
        print_row(listing, step);
    }
    return true;
}

static void describe_window(const HistoryQuery *query, int64_t now)
{
    g_autofree char *start = timestamp_format_standard(query->start_time);
    g_autofree char *end = timestamp_format_standard(PB_GET(query, end_time, now));

    command_note("Jobs %s in the time window from %s to %s", query->filter->n_states ? "in those states" : "Eligible",
                 start, end);
}

static bool list_jobs(struct sacct_options *options, arena *pool, GError **err)
{
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(layout) columns = layout_new(history_fields);
    g_autoptr(client) link = layout_parse_names(columns, options->format, err) ? command_open_client(err) : NULL;
    HistoryQuery *query = link ? sacct_query_new(options, link, now, pool, err) : NULL;

    if (!query)
        return false;
    history_fields_ask(columns, query);
    query->with_cpu_times |= options->json;
    if (options->verbose)
        describe_window(query, now);

    options->accounting.print.context = &options->cells;
    g_autoptr(printer) table = options->json ? NULL : printer_new(columns, options->accounting.print);
    struct listing listing = {query, table, {options->has_format ? columns : NULL, &options->cells}};
    if (!history_merge(link, query, print_job, &listing, err))
        return false;
    if (!table)
        json_listing_finish(&listing.json);
    if (table && !printer_finish(table, err))
        return false;
    if (options->users && !listing.found_any && !users_check(link, query->filter->users, query->filter->n_users, err))
        return false;
    /* A workflow tool would take an empty answer for "finished". */
    return listing.found_any || query->filter->n_jobs == 0 || !client_had_notices(link) ||
           error_set(err, ERR__UNREACHABLE, "the jobs asked for may be on a cluster that has not been heard from");
}

int sacct_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sacct_options options = {0};

    if (!sacct_options_parse(&options, arguments, pool, err))
        return EXIT_FAILURE;
    if (options.list_fields)
        fields_print_names(history_fields);
    else if (!list_jobs(&options, pool, err))
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
