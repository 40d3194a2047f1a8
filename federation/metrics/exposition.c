#include "federation/metrics/exposition.h"

#include <string.h>

#define MICROSECONDS 1e6

struct metric;

/* Where a metric's samples go, and whom they are about. */
struct page {
    GString *text;
    const struct metric *metric;
    const struct snapshot *snapshot;
    const struct cluster_status *subject; /* NULL for a metric of the whole system */
    int64_t now;
};

enum scope {
    WHOLE_SYSTEM,
    EVERY_CLUSTER,
    OWN_CLUSTERS, /* that have answered */
};

struct metric {
    const char *name; /* a counter's ends in "_total" */
    enum scope scope;
    void (*write)(const struct page *page);
    size_t field;    /* the offset of its figure, for a writer that serves several */
    double per_unit; /* what that is divided by, unless this is 0 */
    const char *help;
};

static void write_label(GString *text, const char *name, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);

    g_string_append_printf(text, "%s=\"", name);
    for (const char *at = valid; *at; at++) {
        if (strchr("\\\"\n", *at))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at == '\n' ? 'n' : *at);
    }
    g_string_append(text, "\",");
}

/* labels alternates names and values, and ends with NULL. */
static void write_sample(const struct page *page, double value, const char *const *labels)
{
    const struct metric *metric = page->metric;
    GString *text = page->text;

    g_string_append_printf(text, "skerry_%s{", metric->name);
    if (page->subject)
        write_label(text, "cluster", page->subject->cluster->name);
    for (; *labels; labels += 2)
        write_label(text, labels[0], labels[1]);
    const bool has_labels = text->str[text->len - 1] == ',';
    g_string_truncate(text, text->len - 1);
    g_string_append_printf(text, "%s %.16g\n", has_labels ? "}" : "",
                           metric->per_unit ? value / metric->per_unit : value);
}

#define SAMPLE(page, value, ...) \
    write_sample(page, (double)(value), (const char *const[]){__VA_ARGS__ __VA_OPT__(, ) NULL})

static void write_sites(const struct page *page)
{
    const Directory *listing = page->snapshot->directory;

    for (size_t i = 0; listing && i < listing->n_fedds; i++) {
        const ClusterEntry *fedd = listing->fedds[i];
        SAMPLE(page, fedd->reachable && !fedd->is_one_way && !fedd->rejection, "site", fedd->site);
    }
}

static void write_certificates(const struct page *page)
{
    const Directory *listing = page->snapshot->directory;

    if (listing && listing->bus_certificate_end)
        SAMPLE(page, listing->bus_certificate_end, "type", "bus");
    if (listing && listing->link_certificate_end)
        SAMPLE(page, listing->link_certificate_end, "type", "link");
    if (listing && listing->hub_certificate_end)
        SAMPLE(page, listing->hub_certificate_end, "type", "hub");
}

static void write_dbd(const struct page *page)
{
    SAMPLE(page, page->snapshot->directory && page->snapshot->directory->dbd->reachable);
}

static void write_up(const struct page *page)
{
    SAMPLE(page, page->subject->is_up, "site", page->subject->cluster->site);
}

static void write_start(const struct page *page)
{
    if (page->subject->cluster->beacon)
        SAMPLE(page, page->subject->cluster->beacon->started_at);
}

static void write_lag(const struct page *page)
{
    if (page->subject->cluster->has_accounted_until)
        SAMPLE(page, MAX(0, page->now - page->subject->cluster->accounted_until));
}

static void write_figure(const struct page *page)
{
    SAMPLE(page, G_STRUCT_MEMBER(uint64_t, page->subject->diagnosis, page->metric->field));
}

static void write_requests(const struct page *page)
{
    const Diagnosis *diagnosis = page->subject->diagnosis;

    for (size_t i = 0; i < diagnosis->n_rpcs_by_message_type; i++) {
        const RequestCount *requests = diagnosis->rpcs_by_message_type[i];
        SAMPLE(page, G_STRUCT_MEMBER(uint64_t, requests, page->metric->field), "type", requests->name);
    }
}

/* The metric's field is a repeated Tres of the message, whose count protobuf-c puts just before it. */
static void write_amounts(const struct page *page, const void *message, const char *label, const char *partition)
{
    Tres **amounts = G_STRUCT_MEMBER(Tres **, message, page->metric->field);
    const size_t count = G_STRUCT_MEMBER(size_t, message, page->metric->field - sizeof(size_t));

    for (size_t i = 0; i < count; i++)
        SAMPLE(page, amounts[i]->count, label, amounts[i]->name, partition ? "partition" : NULL, partition);
}

static void write_whole(const struct page *page)
{
    write_amounts(page, page->subject->diagnosis->metrics->whole, "state", NULL);
}

static void write_partitions(const struct page *page)
{
    const Metrics *metrics = page->subject->diagnosis->metrics;

    for (size_t i = 0; i < metrics->n_partitions; i++)
        write_amounts(page, metrics->partitions[i], "state", metrics->partitions[i]->partition);
}

static void write_resources(const struct page *page)
{
    write_amounts(page, page->subject->diagnosis->metrics, "resource", NULL);
}

#define FIGURE(member) OWN_CLUSTERS, write_figure, offsetof(Diagnosis, member)

static const struct metric metrics[] = {
    {"jobs", OWN_CLUSTERS, write_whole, offsetof(Population, jobs), .help = "Jobs and array tasks that have not ended"},
    {"partition_jobs", OWN_CLUSTERS, write_partitions, offsetof(Population, jobs),
     .help = "The same by partition; a job that waits in several counts in each"},
    {"jobs_submitted_total", FIGURE(jobs_submitted), .help = "Jobs submitted"},
    {"jobs_started_total", FIGURE(jobs_started), .help = "Jobs started"},
    {"jobs_backfilled_total", FIGURE(bf_last_backfilled_jobs), .help = "Those that backfill started"},
    {"jobs_completed_total", FIGURE(jobs_completed), .help = "Jobs that ran to an end, whatever their exit status"},
    {"jobs_cancelled_total", FIGURE(jobs_canceled), .help = "Jobs cancelled"},
    {"jobs_lost_total", FIGURE(jobs_failed), .help = "Jobs that a node's failure ended"},

    {"nodes", OWN_CLUSTERS, write_whole, offsetof(Population, nodes), .help = "Nodes, each in one state"},
    {"partition_nodes", OWN_CLUSTERS, write_partitions, offsetof(Population, nodes), .help = "The same by partition"},
    {"resources", OWN_CLUSTERS, write_resources, offsetof(Metrics, total),
     .help = "CPUs, bytes of memory, generic resources and licences"},
    {"resources_allocated", OWN_CLUSTERS, write_resources, offsetof(Metrics, used), .help = "What jobs hold of them"},

    {"schedule_queue_length", FIGURE(schedule_queue_length), .help = "Entries in the scheduler's queue"},
    {"schedule_passes_total", FIGURE(schedule_cycle_total), .help = "Passes of the scheduler"},
    {"schedule_seconds_total", FIGURE(schedule_cycle_sum), MICROSECONDS, "The time that they took"},
    {"schedule_longest_seconds", FIGURE(schedule_cycle_max), MICROSECONDS, "The longest of them"},
    {"backfill_rounds_total", FIGURE(bf_cycle_counter), .help = "Rounds of backfill"},
    {"backfill_seconds_total", FIGURE(bf_cycle_sum), MICROSECONDS, "The time that they took"},
    {"backfill_depth", FIGURE(bf_last_depth), .help = "The jobs that the last round looked at"},
    {"requests_total", OWN_CLUSTERS, write_requests, offsetof(RequestCount, count),
     .help = "Messages that the controller has handled"},
    {"request_seconds_total", OWN_CLUSTERS, write_requests, offsetof(RequestCount, total_time), MICROSECONDS,
     "The time that they took"},
    {"commit_backlog", FIGURE(agent_queue_size), .help = "Batches that wait for the controller's disk"},

    {"controller_up", EVERY_CLUSTER, write_up, .help = "Whether it is heard and, at this site, has answered"},
    {"controller_start_time_seconds", EVERY_CLUSTER, write_start, .help = "When it started, since the epoch"},
    {"site_up", WHOLE_SYSTEM, write_sites, .help = "Whether messages pass both ways with another site"},
    {"certificate_expiry_time_seconds", WHOLE_SYSTEM, write_certificates, .help = "When it expires, since the epoch"},
    {"accounting_up", WHOLE_SYSTEM, write_dbd, .help = "Whether dbd is heard, and its database answers"},
    {"accounting_lag_seconds", EVERY_CLUSTER, write_lag, .help = "How far the database is known to be behind"},
    {"accounting_backlog", FIGURE(dbd_agent_queue_size), .help = "Changes that dbd has yet to store"},
};

GString *exposition_write(const struct snapshot *snapshot, int64_t now)
{
    GString *text = g_string_new(NULL);

    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        g_string_append_printf(text, "# HELP skerry_%s %s.\n# TYPE skerry_%s %s\n", metric->name, metric->help,
                               metric->name, g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
        if (metric->scope == WHOLE_SYSTEM)
            metric->write(&(struct page){text, metric, snapshot, NULL, now});
        for (size_t i = 0; metric->scope != WHOLE_SYSTEM && i < snapshot->count; i++)
            if (metric->scope == EVERY_CLUSTER || snapshot->clusters[i].diagnosis)
                metric->write(&(struct page){text, metric, snapshot, &snapshot->clusters[i], now});
    }
    return text;
}
