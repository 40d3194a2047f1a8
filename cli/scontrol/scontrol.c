/* scontrol: runs the command on its command line, or those on its standard input. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/command/prompt.h"
#include "cli/option/option.h"
#include "cli/scontrol/actions.h"

#define FIELD(member) offsetof(struct session, member)

static const struct option_row option_rows[] = {
    {"clusters|cluster", 'M', "NAME", option_text, FIELD(cluster_name), "talk to this cluster", "SLURM_CLUSTERS"},
    {"local", 0, NULL, option_flag, FIELD(local), "look for jobs on this cluster, whatever their origin", "_LOCAL"},
    {"federation", 0, NULL, option_flag, FIELD(federation), "show the jobs of every member", "_FEDERATION"},
    {"sibling", 0, NULL, option_flag, FIELD(siblings), "show a job once for each cluster where it is queued",
     "_SIBLING"},
    {"all", 'a', NULL, option_flag, FIELD(all_partitions), "show hidden partitions, and their jobs", "_ALL"},
    {"hide", 0, NULL, option_clear_flag, FIELD(all_partitions), "do not show them"},
    {"details", 'd', NULL, option_flag, FIELD(details), "show what jobs hold on each node"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON, for show and ping"},
    {"oneliner", 'o', NULL, option_flag, FIELD(one_liners), "print each record on one line"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "print only records and errors"},
    {"verbose", 'v', NULL, option_clear_flag, FIELD(quiet), "print remarks too"},
    {0},
};

const struct option_syntax scontrol_syntax = {
    .operands = "[COMMAND]",
    .summary = "Show and change jobs, nodes and partitions.",
    .tables = {{option_rows}},
    .lacking = "future/F,uid/u,yaml",
    .variable_prefix = "SCONTROL",
    .epilogue =
        "Words may be cut short. Without a command, it reads one from each line of standard input, until \"quit\".",
    .describe = scontrol_describe,
};

static bool run_line(void *context, char **words, arena *pool, GError **err)
{
    struct session *session = context;

    session->pool = pool;
    /* Clusters stop answering, and come back, between one line and the next. */
    if (session->link)
        client_forget_directory(session->link);
    return scontrol_run(session, words, err);
}

int scontrol_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct session session = {.pool = pool};
    char **words = option_parse(&scontrol_syntax, arguments, &session, pool, err);
    const bool succeeded =
        words && (*words ? scontrol_run(&session, words, err) : prompt_run(run_line, &session, &session.has_quit));

    g_clear_pointer(&session.link, client_close);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
