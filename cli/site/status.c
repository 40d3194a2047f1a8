/* skerry status: every site's daemons as this site's fedd hears them, with each cluster's load and accounting lag. */
#include <stdlib.h>
#include <time.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/client.h"
#include "common/text/timestamp.h"

enum {
    WARNING_SECONDS = 30 * 24 * 3600 /* before a certificate expires */
};

struct row {
    const char *daemon;
    const ClusterEntry *entry;
    const char *state;
    const char *reason; /* for its state, or a warning */
    const char *node_releases;
};

struct options {
    bool parsable;
    bool json;
    bool no_header;
    uint32_t patience; /* seconds */
};

static const struct option_row option_rows[] = {
    {"parsable2", 'P', NULL, option_flag, offsetof(struct options, parsable), "put | between the columns"},
    {"json", 0, NULL, option_flag, offsetof(struct options, json), "print JSON"},
    {"noheader", 'n', NULL, option_flag, offsetof(struct options, no_header), "leave out the header"},
    {"wait", 0, "SECONDS", option_number, offsetof(struct options, patience), "first wait so long for all to be UP"},
    {0},
};

const struct option_syntax status_syntax = {
    .summary = "Show every site, cluster and daemon. The exit status is 1 if any is not UP.",
    .tables = {{option_rows}},
};

static bool is_cluster(const struct row *row)
{
    return g_str_equal(row->daemon, "ctld");
}

/* The beacon of a silent cluster is out of date. */
static const ClusterBeacon *live_beacon(const struct row *row)
{
    return row->entry->reachable ? row->entry->beacon : NULL;
}

#define GETTER(name) static struct cell name(const void *item, const struct field_scope *scope G_GNUC_UNUSED)
#define ROW ((const struct row *)item)

GETTER(get_site)
{
    return cell_text(ROW->entry->site);
}

GETTER(get_daemon)
{
    return cell_text(ROW->daemon);
}

GETTER(get_cluster)
{
    return cell_text(is_cluster(ROW) ? ROW->entry->name : NULL);
}

GETTER(get_state)
{
    return cell_text(ROW->state);
}

/* The field's source is the name of a count in the beacon. */
GETTER(get_count)
{
    const ClusterBeacon *beacon = live_beacon(ROW);
    const ProtobufCFieldDescriptor *count =
        protobuf_c_message_descriptor_get_field_by_name(&cluster_beacon__descriptor, scope->field->source);

    return beacon ? cell_number(G_STRUCT_MEMBER(uint32_t, beacon, count->offset)) : cell_none();
}

GETTER(get_lag)
{
    const ClusterEntry *entry = ROW->entry;
    return entry->has_accounted_until ? cell_seconds(MAX(0, scope->now - entry->accounted_until)) : cell_none();
}

GETTER(get_silent_since)
{
    return cell_time(ROW->entry->reachable ? 0 : ROW->entry->last_heard);
}

GETTER(get_release)
{
    return cell_text(ROW->entry->release);
}

GETTER(get_node_releases)
{
    return cell_text(ROW->node_releases);
}

GETTER(get_reason)
{
    return cell_text(ROW->reason);
}

static const struct field fields[] = {
    {"Site", .width = -12, .get = get_site},
    {"Daemon", .width = -6, .get = get_daemon},
    {"Cluster", .width = -12, .get = get_cluster},
    {"State", .width = -8, .get = get_state},
    {"Nodes", .width = 6, .get = get_count, .source = "nodes"},
    {"NodesUp", .width = 7, .get = get_count, .source = "nodes_up"},
    {"Running", .width = 7, .get = get_count, .source = "running_jobs"},
    {"Pending", .width = 7, .get = get_count, .source = "pending_jobs"},
    {"AcctLag", .width = 11, .get = get_lag},
    {"SilentSince", .width = -19, .get = get_silent_since},
    {"Release", .width = -7, .get = get_release},
    {"NodeReleases", .get = get_node_releases},
    {"Reason", .get = get_reason},
    {0},
};

/* "0.1.0(12),0.2.0(4)". */
static const char *sum_up_nodes(const ClusterBeacon *beacon, arena *pool)
{
    const char *text = NULL;

    for (size_t i = 0; beacon && i < beacon->n_node_releases; i++)
        text = arena_printf(pool, "%s%s%s(%u)", text ? text : "", text ? "," : "", beacon->node_releases[i]->release,
                            beacon->node_releases[i]->nodes);
    return text;
}

static void set_state(struct row *row)
{
    const ClusterBeacon *beacon = live_beacon(row);

    row->reason = beacon ? beacon->node_mismatch : row->entry->mismatch;
    if (row->reason) {
        row->state = "MISMATCH";
    } else if (row->entry->rejection) {
        row->state = "REJECTED";
        row->reason = row->entry->rejection;
    } else if (row->entry->is_one_way) {
        row->state = "ONE_WAY";
        row->reason = "it is heard, but does not answer this site";
    } else if (beacon && beacon->nodes > 0 && beacon->nodes_up == 0) {
        row->state = "NO_NODES";
    } else {
        row->state = row->entry->reachable ? "UP" : "DOWN";
    }
}

static struct row *add_row(GPtrArray *rows, arena *pool, const char *daemon, const ClusterEntry *entry)
{
    struct row *row = arena_copy(pool, &(struct row){daemon, entry}, sizeof *row);

    set_state(row);
    if (entry->departure && g_str_equal(daemon, "fedd")) {
        row->state = "LEFT";
        row->reason = arena_printf(pool,
                                   "take it back with \"skerry site leave --undo %s\" at dbd's site, or stop trusting "
                                   "it with \"skerry site leave %s\"",
                                   entry->site, entry->site);
    }
    row->node_releases = sum_up_nodes(live_beacon(row), pool);
    g_ptr_array_add(rows, row);
    return row;
}

static void note_waiting(struct row *dbd, const Directory *directory, arena *pool)
{
    for (size_t i = 0; dbd->entry->reachable && i < directory->n_clusters; i++) {
        const ClusterEntry *cluster = directory->clusters[i];
        if (!cluster->waiting_at)
            continue;
        dbd->state = "WAITING";
        dbd->reason = arena_printf(pool, "%s%scluster %s waits for a later dbd at %s", dbd->reason ? dbd->reason : "",
                                   dbd->reason ? "; " : "", cluster->name, cluster->waiting_at);
    }
}

/* As the reason of the site's own fedd, which stays UP. */
static void warn_of_certificates(struct row *fedd, const Directory *directory, arena *pool)
{
    const struct {
        const char *name;
        int64_t end;
        const char *remedy;
    } certificates[] = {
        {"bus", directory->bus_certificate_end,
         "run \"skerry site rotate certificate\", or \"authority\" if this warning stays"},
        {"link", directory->link_certificate_end, "run \"skerry site rotate link\""},
        {"hub", directory->hub_certificate_end, "have its administrator run \"skerry hub rotate\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(certificates); i++) {
        const int64_t end = certificates[i].end;
        if (!end || end - time(NULL) >= WARNING_SECONDS)
            continue;
        g_autofree char *date = timestamp_format_standard(end);
        const char *warning = arena_printf(pool, "the %s's certificate %s good only until %s: %s", certificates[i].name,
                                           end < time(NULL) ? "was" : "is", date, certificates[i].remedy);
        fedd->reason = fedd->reason ? arena_printf(pool, "%s; %s", fedd->reason, warning) : warning;
    }
}

static int compare_sites(const void *left, const void *right)
{
    return g_strcmp0((*(struct row *const *)left)->entry->site, (*(struct row *const *)right)->entry->site);
}

static GPtrArray *list_rows(const Directory *directory, arena *pool)
{
    GPtrArray *rows = g_ptr_array_new();
    ClusterEntry *own_fedd = PB_NEW(pool, cluster_entry);

    own_fedd->site = directory->site;
    own_fedd->release = directory->release;
    own_fedd->reachable = true;
    warn_of_certificates(add_row(rows, pool, "fedd", own_fedd), directory, pool);
    for (size_t i = 0; i < directory->n_fedds; i++)
        add_row(rows, pool, "fedd", directory->fedds[i]);
    note_waiting(add_row(rows, pool, "dbd", directory->dbd), directory, pool);
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (client_has_controller(directory->clusters[i]))
            add_row(rows, pool, "ctld", directory->clusters[i]);
    g_ptr_array_sort(rows, compare_sites);
    return rows;
}

static bool print_rows(const GPtrArray *rows, const struct options *options, GError **err)
{
    g_autoptr(layout) columns = layout_new(fields);
    struct print_options style = {.no_header = options->no_header, .json_key = "daemons"};

    if (options->json)
        style.style = PRINT_JSON;
    else if (options->parsable)
        style.style = PRINT_PARSABLE2;
    layout_add_all(columns);
    return printer_print(columns, style, rows, err);
}

/* A cluster can be named to sacctmgr once it has had a policy from dbd. */
static bool is_all_ready(client *link)
{
    g_autoptr(arena) pool = arena_new();
    const Directory *directory = client_directory(link, NULL);

    if (!directory)
        return false;
    g_autoptr(GPtrArray) rows = list_rows(directory, pool);
    EACH_ITEM (const struct row, row, rows)
        if (!g_str_equal(row->state, "UP") || (live_beacon(row) && !live_beacon(row)->policy))
            return false;
    return true;
}

static void wait_until_ready(client *link, uint32_t seconds)
{
    const int64_t deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;

    while (g_get_monotonic_time() < deadline && !is_all_ready(link)) {
        client_forget_directory(link);
        g_usleep(G_USEC_PER_SEC / 4);
    }
}

int status_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    g_autoptr(client) link =
        option_parse(&status_syntax, arguments, &options, pool, err) ? command_open_client(err) : NULL;

    if (!link)
        return EXIT_FAILURE;
    client_set_timeout(link, 0);
    wait_until_ready(link, options.patience);
    const Directory *directory = client_directory(link, err);
    if (!directory)
        return EXIT_FAILURE;

    g_autoptr(GPtrArray) rows = list_rows(directory, pool);
    EACH_ITEM (const struct row, row, rows)
        if (row->reason && g_str_equal(row->state, "UP"))
            command_note("warning: %s", row->reason);
    if (!print_rows(rows, &options, err))
        return EXIT_FAILURE;
    EACH_ITEM (const struct row, row, rows)
        if (!g_str_equal(row->state, "UP"))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
