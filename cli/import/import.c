/* skerry import: brings the history that another scheduler recorded into the ledger. */
#include <stdlib.h>
#include <string.h>

#include "cli/command/command.h"
#include "cli/import/formats.h"
#include "cli/option/option.h"

#define TIMEOUT_SECONDS 300

#define FIELD(member) offsetof(struct import_options, member)

static const struct option_row rows[] = {
    {"cluster", 'M', "NAME", option_text, FIELD(cluster), "where the jobs ran, whatever the file says"},
    {"cpus", 0, "N", option_number, FIELD(cpus), "the size of that cluster, if it has no controller"},
    {"format", 'o', "FIELDS", option_list, FIELD(format), "sacct: the columns of a file without a header, or xdmod"},
    {"delimiter", 0, "CHARACTER", option_text, FIELD(delimiter), "sacct: what parts the columns, if not |"},
    {"start", 0, "TIME", option_past_time, FIELD(start_time), "swf: when the trace begins, whatever it says"},
    {0},
};

const struct option_syntax import_syntax = {
    .operands = "sacct|swf FILE",
    .summary = "Import the output of sacct --parsable2, or a trace in the Standard Workload Format.",
    .tables = {{rows}},
    .epilogue = "Times are read in the zone that TZ names. Importing a file again counts nothing twice.",
};

static bool check_options(const struct import_options *options, char **operands, GError **err)
{
    if (g_strv_length(operands) != 2 || !g_strv_contains((const char *[]){"sacct", "swf", NULL}, operands[0]))
        return error_set(err, ERR__BAD_INPUT, "name a kind, sacct or swf, and one file: see skerry import --help");
    if (g_str_equal(operands[0], "swf") && (options->format || options->delimiter))
        return error_set(err, ERR__BAD_INPUT, "--format and --delimiter are for sacct's files, not for swf");
    if (g_str_equal(operands[0], "sacct") && options->start_time)
        return error_set(err, ERR__BAD_INPUT, "--start is for swf, not for sacct's files");
    return !options->delimiter || strlen(options->delimiter) == 1 ||
           error_set(err, ERR__BAD_INPUT, "--delimiter takes one character, not \"%s\"", options->delimiter);
}

int import_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct import_options options = {0};
    char **operands = option_parse(&import_syntax, arguments, &options, pool, err);
    g_autoptr(client) link = operands && check_options(&options, operands, err) ? command_open_client(err) : NULL;

    if (!link)
        return EXIT_FAILURE;
    client_set_timeout(link, TIMEOUT_SECONDS);
    options.file = operands[1];
    options.local_cluster = client_local_cluster(link);
    if (options.cluster)
        options.cluster = arena_adopt(pool, g_ascii_strdown(options.cluster, -1));

    g_autoptr(sender) out = sender_new(link, options.file);
    return (g_str_equal(operands[0], "swf") ? import_swf : import_sacct)(&options, out, err) ? EXIT_SUCCESS
                                                                                             : EXIT_FAILURE;
}
