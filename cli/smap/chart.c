#include "cli/smap/chart.h"

#include <stdio.h>

#include "cli/print/printer.h"
#include "cli/smap/shapes.h"
#include "common/base/each.h"
#include "common/client/fields/node_state.h"
#include "common/job/state.h"
#include "common/text/hostlist.h"

#define IDLE '.'
#define OUT_OF_SERVICE '#'
#define SHARED '+'
#define HIDDEN '?'

static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS;

struct row {
    JobView job;
    char letter[2];
};

static struct cell get_letter(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const struct row *)row)->letter);
}

static struct cell get_state(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_state_code(((const struct row *)row)->job.state));
}

static const struct field legend_fields[] = {
    {"ID", .width = -2, .get = get_letter},
    {"JOBID", .width = 9, STORED("id")},
    {"PARTITION", .width = -10, STORED("partition")},
    {"USER", .width = -9, STORED("user")},
    {"NAME", .width = -10, STORED("spec.name")},
    {"ST", .width = -2, .get = get_state},
    {"TIME", .width = 11, STORED_AS(SECONDS, "elapsed")},
    {"NODES", .width = 5, STORED("node_count")},
    {"NODELIST", STORED("nodes")},
    {0},
};

static bool fetch_jobs(struct source from, GPtrArray *jobs, GError **err)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = PB_NEW(from.pool, job_filter);
    PB_SET(query.filter, scope, JOB_FILTER__SCOPE__LOCAL);
    PB_SET(&query, hidden_partitions, true);
    PB_ADD(from.pool, query.filter, states, JOB_STATE__RUNNING);
    PB_ADD(from.pool, query.filter, states, JOB_STATE__SUSPENDED);
    PB_ADD(from.pool, query.filter, states, JOB_STATE__COMPLETING);
    return listing_jobs(from, &query, jobs, err);
}

static char mark_without_jobs(const NodeView *node)
{
    unsigned state = node_state_of(node);
    if (state & NODE_STATE_BUSY)
        return HIDDEN;
    return state & (NODE_STATE_UNAVAILABLE | NODE_STATE_NOT_RESPONDING) ? OUT_OF_SERVICE : IDLE;
}

static void mark_job(GHashTable *by_name, const struct row *row)
{
    g_autoptr(GPtrArray) names = hostlist_expand(row->job.nodes ? row->job.nodes : "", NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        struct spot *spot = g_hash_table_lookup(by_name, names->pdata[i]);
        if (spot)
            spot->mark = g_ascii_isalnum(spot->mark) || spot->mark == SHARED ? SHARED : row->letter[0];
    }
}

static bool print_legend(FILE *stream, const GPtrArray *rows, bool no_header, GError **err)
{
    g_autoptr(layout) columns = layout_new(legend_fields);
    layout_add_all(columns);
    if (!no_header)
        fprintf(stream, "%c idle   %c out of service   %c several jobs   %c a job that you may not see\n\n", IDLE,
                OUT_OF_SERVICE, SHARED, HIDDEN);
    return printer_print(columns, (struct print_options){PRINT_RULED, no_header, .stream = stream}, rows, err);
}

char *chart_draw(struct source from, unsigned columns, bool no_header, GError **err)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    if (!listing_nodes(from, NULL, nodes, err) || !fetch_jobs(from, rows, err))
        return NULL;

    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    struct spot *spots = ARENA_NEW(from.pool, struct spot, nodes->len);
    for (size_t i = 0; i < nodes->len; i++) {
        spots[i] = (struct spot){nodes->pdata[i], mark_without_jobs(nodes->pdata[i])};
        g_hash_table_insert(by_name, (void *)spots[i].node->name, &spots[i]);
    }
    for (size_t i = 0; i < rows->len; i++) {
        struct row row = {*(const JobView *)rows->pdata[i], {letters[i % (sizeof letters - 1)]}};
        rows->pdata[i] = arena_copy(from.pool, &row, sizeof row);
        mark_job(by_name, &row);
    }

    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    shapes_draw(stream, spots, nodes->len, columns);
    bool printed = print_legend(stream, rows, no_header, err);
    (void)fclose(stream);
    return printed ? g_steal_pointer(&text) : NULL;
}
