/* sinfo: fetches nodes and partitions, keeps the pairs of them that pass the filters, and prints them in groups. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/print/printer.h"
#include "cli/report/report.h"
#include "cli/sinfo/fields.h"
#include "cli/sinfo/group.h"
#include "cli/sinfo/reservations.h"
#include "common/base/each.h"
#include "common/client/fields/node.h"
#include "common/client/fields/node_state.h"
#include "common/client/table/sorting.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"

struct sinfo {
    struct report_options report;
    const char *format;
    bool format_is_long;  /* -O, not -o */
    bool format_is_given; /* on the command line, and so it is for JSON too */
    const char *sort;
    const char *partitions, *nodes, *states;
    bool all_partitions, only_dead, only_responding;
    bool exact, by_node, summarize, list_reasons, list_reservations;

    GHashTable *wanted_nodes; /* NULL: all */
    struct sorting order;
    struct sinfo_context context;
};

static bool set_format(const struct option_use *use, GError **err)
{
    ((struct sinfo *)use->target)->format_is_long = use->row->letter == 'O';
    ((struct sinfo *)use->target)->format_is_given = !use->variable;
    return option_text(use, err);
}

static bool always_so(const struct option_use *use G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    return true;
}

#define FIELD(member) offsetof(struct sinfo, member)

static const struct option_row option_rows[] = {
    {"partition|partitions", 'p', "NAMES", option_list, FIELD(partitions), "these partitions", "_PARTITION"},
    {"nodes", 'n', "HOSTS", option_list, FIELD(nodes), "these nodes"},
    {"states|state", 't', "STATES", option_list, FIELD(states), "nodes in any of a,b, or in all of a&b"},
    {"dead", 'd', NULL, option_flag, FIELD(only_dead), "nodes that do not respond"},
    {"responding", 'r', NULL, option_flag, FIELD(only_responding), "nodes that respond"},
    {"all", 'a', NULL, option_flag, FIELD(all_partitions), "hidden partitions too", "_ALL"},
    {"hide", 0, NULL, option_clear_flag, FIELD(all_partitions), "no hidden partitions"},
    {"Node", 'N', NULL, option_flag, FIELD(by_node), "a row for each node in each partition"},
    {"summarize", 's', NULL, option_flag, FIELD(summarize), "a row for each partition"},
    {"list-reasons", 'R', NULL, option_flag, FIELD(list_reasons), "why nodes are down or drained"},
    {"reservation", 'T', NULL, option_flag, FIELD(list_reservations), "reservations, in place of nodes"},
    {"exact", 'e', NULL, option_flag, FIELD(exact), "set nodes of different sizes apart"},
    {"format", 'o', "FORMAT", set_format, FIELD(format), "columns, as in \"%10P %.6D\"", "_FORMAT"},
    {"Format", 'O', "FIELDS", set_format, FIELD(format), "columns, as in \"partition:10,nodes\""},
    {"sort", 'S', "LETTERS", option_text, FIELD(sort), "order of the rows, as in \"#P,-t\"", "_SORT"},
    {"noconvert", 0, NULL, always_so, 0, "keep sizes in megabytes, as they always are"},
    {0},
};

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, NULL, sinfo_fields);
    words->states = node_state_names(words->pool);
}

const struct option_syntax sinfo_syntax = {
    .summary = "List partitions and the state of their nodes.",
    .tables = {{option_rows}, {report_option_rows, FIELD(report)}},
    .lacking = "yaml",
    .variable_prefix = "SINFO",
    .describe = describe,
};

static bool wants_partition(const struct sinfo *sinfo, const PartitionView *partition)
{
    return sinfo->partitions ? list_contains(sinfo->partitions, partition->name)
                             : sinfo->all_partitions || !partition->hidden;
}

static bool wants_node(const struct sinfo *sinfo, const NodeView *node)
{
    return (!sinfo->wanted_nodes || g_hash_table_contains(sinfo->wanted_nodes, node->name)) &&
           !(node->responding ? sinfo->only_dead : sinfo->only_responding) &&
           (!sinfo->states || node_state_passes(node_state_of(node), sinfo->states));
}

/* Adds a row for the node in each of its partitions that has a blank row to copy. */
static void add_node(const NodeView *node, GHashTable *blanks, GHashTable *filled, GPtrArray *rows, arena *pool)
{
    for (size_t i = 0; i < node->n_partitions; i++) {
        struct node_group *blank = g_hash_table_lookup(blanks, node->partitions[i]);

        if (!blank)
            continue;

        struct node_group *row = arena_copy(pool, blank, sizeof *blank);

        row->first = *node;
        row->count = 1;
        row->nodes = arena_copy(pool, &node, sizeof(const NodeView *));
        g_ptr_array_add(rows, row);
        g_hash_table_add(filled, blank);
    }
}

/* Yields a group of one for each node in each partition, and an empty one for each partition that is left without. */
static bool fetch(void *context, struct source from, GPtrArray *rows, GError **err)
{
    const struct sinfo *sinfo = context;
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GHashTable) blanks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) filled = g_hash_table_new(NULL, NULL);

    if (!listing_partitions(from, partitions, err) || !listing_nodes(from, NULL, nodes, err))
        return false;
    for (guint i = 0; i < partitions->len; i++) {
        const struct node_group blank = {NODE_VIEW__INIT, from.cluster, partitions->pdata[i], i};

        if (wants_partition(sinfo, blank.partition))
            g_hash_table_insert(blanks, (void *)blank.partition->name, arena_copy(from.pool, &blank, sizeof blank));
    }
    EACH_ITEM (const NodeView, node, nodes) {
        if (wants_node(sinfo, node))
            add_node(node, blanks, filled, rows, from.pool);
    }
    EACH_ITEM (const PartitionView, partition, partitions) {
        struct node_group *blank = g_hash_table_lookup(blanks, partition->name);

        if (blank && !g_hash_table_contains(filled, blank))
            g_ptr_array_add(rows, blank);
    }
    return true;
}

/* The columns of partition and node names are as wide as the longest. The caller frees the format. */
static char *default_format(const struct sinfo *sinfo, const struct section *section)
{
    const bool is_long = sinfo->report.is_long;
    const char *cluster = section->needs_cluster_column ? "%8V " : "";
    int partition_width = (int)strlen("PARTITION");
    int node_width = (int)strlen("NODELIST ");

    EACH_ITEM (const struct node_group, row, section->rows) {
        partition_width = MAX(partition_width, (int)strlen(row->partition->name) + row->partition->is_default);
        node_width = MAX(node_width, row->count ? (int)strlen(row->first.name) : 0);
    }
    if (sinfo->summarize)
        return g_strdup_printf("%%%dP %s%%.5a %%.10l %%.16F %%N", partition_width, cluster);
    if (sinfo->by_node)
        return g_strdup_printf("%%%dN %%.6D %%.%dP %s", node_width, partition_width,
                               is_long ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
    if (sinfo->list_reasons)
        return g_strdup(is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N");
    return g_strdup_printf("%%%dP %s%%.5a %%.10l %s", partition_width, cluster,
                           is_long ? "%.10s %.4r %.8h %.10g %.6D %.11T %N" : "%.6D %.6t %N");
}

static bool parse_format(const struct sinfo *sinfo, layout *columns, GError **err)
{
    return (sinfo->format_is_long ? layout_parse_long : layout_parse_letters)(columns, sinfo->format, err);
}

static bool print(void *context, const struct section *section, GError **err)
{
    const struct sinfo *sinfo = context;
    g_autoptr(layout) columns = layout_new(sinfo_fields);
    g_autofree char *fallback = default_format(sinfo, section);

    if (!(sinfo->format ? parse_format(sinfo, columns, err) : layout_parse_letters(columns, fallback, err)))
        return false;
    if (sinfo->report.json)
        layout_add(columns, (struct column){field_by_name(sinfo_fields, "Cluster")});

    const struct grouping how = {columns, sinfo->by_node, sinfo->exact};
    const struct print_options style = {sinfo->report.json ? PRINT_JSON : PRINT_FORMATTED, sinfo->report.no_header,
                                        .json_key = "sinfo", .context = &sinfo->context};
    g_autoptr(GPtrArray) groups = sinfo_group(section->rows, how, columns->pool);

    sorting_apply(&sinfo->order, groups, &sinfo->context);
    return printer_print(columns, style, groups, err);
}

/* JSON has each node once, with every field, unless the options ask for the rows of the text. */
static bool lists_whole_nodes(const struct sinfo *sinfo)
{
    return sinfo->report.json && !sinfo->format_is_given && !sinfo->summarize;
}

static bool print_whole_nodes(void *context, const struct section *section, GError **err)
{
    const struct sinfo *sinfo = context;
    g_autoptr(layout) columns = layout_new(node_fields);
    g_autoptr(GPtrArray) nodes = sinfo_group_by_node(section->rows, columns->pool);

    layout_add(columns, (struct column){field_by_name(sinfo_fields, "Cluster")});
    layout_add_json(columns);
    if (sinfo->sort)
        sorting_apply(&sinfo->order, nodes, &sinfo->context);
    return printer_print(columns, (struct print_options){PRINT_JSON, .json_key = "nodes"}, nodes, err);
}

static bool choose_order(struct sinfo *sinfo, GError **err)
{
    const char *fallback = sinfo->by_node ? "N,#P" : "#P,-t";
    g_autoptr(GString) order = g_string_new(sinfo->sort ? sinfo->sort : fallback);

    sinfo->context.partitions_as_configured = g_string_replace(order, "#", "", 0) > 0;
    return sorting_parse(&sinfo->order, sinfo_fields, order->str, err);
}

/* Finds mistakes in the options before any cluster is asked. */
static bool check_options(struct sinfo *sinfo, GError **err)
{
    g_autoptr(layout) columns = layout_new(sinfo_fields);

    if (sinfo->report.json && !sinfo->format_is_given)
        sinfo->format = NULL;
    if (sinfo->list_reasons && !sinfo->states)
        sinfo->states = "down,drain";
    return (!sinfo->states || node_state_check_filter(sinfo->states, err)) &&
           (!sinfo->format || parse_format(sinfo, columns, err)) && choose_order(sinfo, err);
}

int sinfo_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sinfo sinfo = {0};

    if (!option_parse(&sinfo_syntax, arguments, &sinfo, pool, err) || !check_options(&sinfo, err))
        return EXIT_FAILURE;
    if (sinfo.list_reservations)
        return sinfo_list_reservations(&sinfo.report, err) ? EXIT_SUCCESS : EXIT_FAILURE;

    g_autoptr(GPtrArray) names = hostlist_expand(sinfo.nodes ? sinfo.nodes : "", err);
    g_autoptr(GHashTable) wanted_nodes = g_hash_table_new(g_str_hash, g_str_equal);
    const struct report report = {&sinfo.report, .context = &sinfo, .fetch = fetch,
                                  .print = lists_whole_nodes(&sinfo) ? print_whole_nodes : print};

    if (!names)
        return EXIT_FAILURE;
    EACH_ITEM (char, name, names)
        g_hash_table_add(wanted_nodes, name);
    sinfo.wanted_nodes = sinfo.nodes ? wanted_nodes : NULL;
    return report_run(&report, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
