/* sdiag: how busy the controller is, under the labels and keys that monitors know from Slurm. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/client/client.h"
#include "common/client/table/json.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"
#include "proto/diagnosis.pb-c.h"

struct options {
    const char *cluster;
    bool reset;
    bool json;
    char order; /* the letter of the option that chose it */
};

static bool set_order(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(char *)use->field = use->row->letter;
    return true;
}

#define FIELD(member) offsetof(struct options, member)

static const struct option_row option_rows[] = {
    {"all", 'a', NULL, option_clear_flag, FIELD(reset), "show the figures, as is the default"},
    {"reset", 'r', NULL, option_flag, FIELD(reset), "set the counters to zero"},
    {"sort-by-id", 'i', NULL, set_order, FIELD(order), "list requests by number, not by count"},
    {"sort-by-time", 't', NULL, set_order, FIELD(order), "or by their total time"},
    {"sort-by-time2", 'T', NULL, set_order, FIELD(order), "or by their mean time"},
    {"cluster|clusters", 'M', "NAME", option_text, FIELD(cluster), "ask this cluster", "SLURM_CLUSTERS"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {0},
};

const struct option_syntax sdiag_syntax = {
    .summary = "Show what the controller has done since it started, and how long that took.",
    .tables = {{option_rows}},
};

/* A figure is the Diagnosis's field of that key, or else one field divided by another. */
static const struct figure {
    const char *label; /* NULL if it is only in JSON */
    const char *key;
    const char *sum;
    const char *per; /* NULL: minutes since the counters began */
} figures[] = {
    {NULL, "req_time"},
    {NULL, "req_time_start"},
    {"Server thread count:  ", "server_thread_count"},
    {"Agent queue size:     ", "agent_queue_size"},
    {"DBD Agent queue size: ", "dbd_agent_queue_size"},
    {"\nJobs submitted: ", "jobs_submitted"},
    {"Jobs started:   ", "jobs_started"},
    {"Jobs completed: ", "jobs_completed"},
    {"Jobs canceled:  ", "jobs_canceled"},
    {"Jobs failed:    ", "jobs_failed"},
    {"\nJobs pending:   ", "jobs_pending"},
    {"Jobs running:   ", "jobs_running"},

    {"\nMain schedule statistics (microseconds):\n\tLast cycle:   ", "schedule_cycle_last"},
    {"\tMax cycle:    ", "schedule_cycle_max"},
    {"\tTotal cycles: ", "schedule_cycle_total"},
    {"\tMean cycle:   ", "schedule_cycle_mean", "schedule_cycle_sum", "schedule_cycle_total"},
    {"\tMean depth cycle:  ", "schedule_cycle_mean_depth", "schedule_cycle_depth", "schedule_cycle_total"},
    {"\tCycles per minute: ", "schedule_cycle_per_minute", "schedule_cycle_total"},
    {"\tLast queue length: ", "schedule_queue_length"},

    {"\nBackfilling stats\n\tTotal backfilled jobs (since last slurm start): ", "bf_backfilled_jobs"},
    {"\tTotal backfilled jobs (since last stats cycle start): ", "bf_last_backfilled_jobs"},
    {"\tTotal backfilled heterogeneous job components: ", "bf_backfilled_het_jobs"},
    {"\tTotal cycles: ", "bf_cycle_counter"},
    {NULL, "bf_when_last_cycle"},
    {NULL, "bf_cycle_sum"},
    {"\tLast cycle: ", "bf_cycle_last"},
    {"\tMax cycle:  ", "bf_cycle_max"},
    {"\tMean cycle: ", "bf_cycle_mean", "bf_cycle_sum", "bf_cycle_counter"},
    {"\tLast depth cycle: ", "bf_last_depth"},
    {"\tDepth Mean: ", "bf_depth_mean", "bf_depth_sum", "bf_cycle_counter"},
};

static int64_t stored(const Diagnosis *reading, const char *key)
{
    return field_stored(reading, key, STORED_PLAIN).number;
}

static int64_t value_of(const struct figure *figure, const Diagnosis *reading)
{
    if (!figure->sum)
        return stored(reading, figure->key);
    int64_t divisor = figure->per ? stored(reading, figure->per) : (reading->req_time - reading->req_time_start) / 60;
    return stored(reading, figure->sum) / MAX(divisor, 1);
}

static int64_t mean_time(const RequestCount *requests)
{
    return (int64_t)(requests->total_time / MAX(requests->count, 1));
}

static int64_t weight_of(const RequestCount *requests, char order)
{
    if (order == 'i')
        return -(int64_t)requests->id;
    return order == 'T' ? mean_time(requests) : (int64_t)(order == 't' ? requests->total_time : requests->count);
}

static int heavier_first(const void *left, const void *right, void *order)
{
    int64_t one = weight_of(*(RequestCount *const *)left, *(char *)order);
    int64_t other = weight_of(*(RequestCount *const *)right, *(char *)order);
    return (one < other) - (one > other);
}

static void print_requests(const char *kind, int width, RequestCount *const *list, size_t count)
{
    printf("\nRemote Procedure Call statistics by %s\n", kind);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = printable_copy(list[i]->name);
        printf("\t%-*s(%5u) count:%-6" PRIu64 " ave_time:%-6" PRId64 " total_time:%" PRIu64 "\n", width, name,
               list[i]->id, list[i]->count, mean_time(list[i]), list[i]->total_time);
    }
}

static void print_text(const Diagnosis *reading)
{
    g_autofree char *rule = g_strnfill(55, '*');
    g_autofree char *now = timestamp_format(reading->req_time, reading->req_time);
    g_autofree char *since = timestamp_format(reading->req_time_start, reading->req_time);
    printf("%s\nsdiag output at %s (%" PRId64 ")\nData since      %s (%" PRId64 ")\n%s\n", rule, now, reading->req_time,
           since, reading->req_time_start, rule);
    for (const struct figure *figure = figures; figure < figures + G_N_ELEMENTS(figures); figure++)
        if (figure->label)
            printf("%s%" PRId64 "\n", figure->label, value_of(figure, reading));
    print_requests("message type", 40, reading->rpcs_by_message_type, reading->n_rpcs_by_message_type);
    print_requests("user", 19, reading->rpcs_by_user, reading->n_rpcs_by_user);
}

static json_t *requests_in_json(const char *name_key, const char *id_key, RequestCount *const *list, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array,
                              json_pack("{so sI sI sI sI}", name_key, json_text(list[i]->name), id_key,
                                        (json_int_t)list[i]->id, "count", (json_int_t)list[i]->count, "average_time",
                                        (json_int_t)mean_time(list[i]), "total_time", (json_int_t)list[i]->total_time));
    return array;
}

static void print_json(const Diagnosis *reading)
{
    json_t *statistics = json_object();
    for (const struct figure *figure = figures; figure < figures + G_N_ELEMENTS(figures); figure++)
        json_object_set_new(statistics, figure->key, json_integer(value_of(figure, reading)));
    json_object_set_new(
        statistics, "rpcs_by_message_type",
        requests_in_json("message_type", "type_id", reading->rpcs_by_message_type, reading->n_rpcs_by_message_type));
    json_object_set_new(statistics, "rpcs_by_user",
                        requests_in_json("user", "user_id", reading->rpcs_by_user, reading->n_rpcs_by_user));
    json_print_document("statistics", statistics);
}

static bool show(client *link, struct options *options, arena *pool, GError **err)
{
    Diagnosis *reading = client_call(link, pool, (struct call){VERB__DIAGNOSIS, options->cluster}, err);
    if (!reading)
        return false;
    g_qsort_with_data(reading->rpcs_by_message_type, (int)reading->n_rpcs_by_message_type, sizeof(RequestCount *),
                      heavier_first, &options->order);
    g_qsort_with_data(reading->rpcs_by_user, (int)reading->n_rpcs_by_user, sizeof(RequestCount *), heavier_first,
                      &options->order);
    (options->json ? print_json : print_text)(reading);
    return true;
}

static bool reset(client *link, struct options *options, arena *pool, GError **err)
{
    return client_call(link, pool, (struct call){VERB__DIAGNOSIS_RESET, options->cluster}, err) &&
           puts("Reset scheduling statistics") != EOF;
}

int sdiag_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    g_autoptr(client) link =
        option_parse(&sdiag_syntax, arguments, &options, pool, err) ? command_open_client(err) : NULL;
    if (!link || !(options.cluster = client_cluster(link, options.cluster, err)))
        return EXIT_FAILURE;
    return (options.reset ? reset : show)(link, &options, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
