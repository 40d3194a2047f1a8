/* Every command is this one program. It picks one by the name that it was run under, or by its first argument. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/help.h"

enum reach {
    LINKED, /* has a link of its own, which the build makes from its row */
    VERB,   /* only "skerry NAME" */
};

struct command {
    const char *name;
    enum reach reach;
    command_main *run;
    const char *summary;
};

static const struct command commands[] = {
    /* Running jobs. */
    {"sbatch", LINKED, sbatch_main, "submit a batch script"},
    {"srun", LINKED, srun_main, "run a program's tasks"},
    {"salloc", LINKED, salloc_main, "hold an allocation for a shell"},
    {"sattach", LINKED, sattach_main, "join a running step"},
    {"sbcast", LINKED, sbcast_main, "copy a file to a job's nodes"},
    {"sstat", LINKED, sstat_main, "show what running steps have used"},
    {"snonstop", LINKED, snonstop_main, "replace or drop a job's failed nodes"},
    {"scancel", LINKED, scancel_main, "cancel or signal jobs and steps"},

    /* Watching and steering a cluster. */
    {"squeue", LINKED, squeue_main, "list the jobs that wait and run"},
    {"sinfo", LINKED, sinfo_main, "list partitions and nodes"},
    {"scontrol", LINKED, scontrol_main, "show and change jobs, nodes and partitions"},
    {"why", VERB, why_main, "say what a job is waiting for"},
    {"smap", LINKED, smap_main, "draw a map of jobs on nodes"},
    {"sdiag", LINKED, sdiag_main, "show how busy the controller is"},

    /* History and reports. */
    {"sacct", LINKED, sacct_main, "list jobs and steps, past and present"},
    {"sreport", LINKED, sreport_main, "report who used what"},

    /* Accounts and limits. */
    {"sacctmgr", LINKED, sacctmgr_main, "show and change accounts, users, limits and clusters"},

    /* Shares and priorities. */
    {"sshare", LINKED, sshare_main, "show shares, usage and fairshare factors"},
    {"sprio", LINKED, sprio_main, "show what the priorities of waiting jobs are made of"},

    /* Projects and their hours. */
    {"cost", LINKED, cost_main, "show the hours that projects have left"},
    {"qsumm", LINKED, qsumm_main, "sum up the queue by project"},
    {"sfairshare", LINKED, sfairshare_main, "rank the projects by fairshare"},
    {"saccount_params", LINKED, saccount_params_main, "show your projects, with their access and quotas"},
    {"shpcrpt", LINKED, shpcrpt_main, "report allocation against use, by month"},

    /* Trying a configuration out. */
    {"check", VERB, check_main, "read a slurm.conf, and say what would have no effect"},
    {"simulate", VERB, simulate_main, "replay a trace of jobs on a virtual clock"},

    /* The allocation round. */
    {"import", VERB, import_main, "bring in the history that another scheduler recorded"},
    {"review", VERB, review_main, "make the page that an allocation committee reads"},
    {"whatif", VERB, whatif_main, "replay past jobs under proposed shares"},

    /* Whole systems. */
    {"up", VERB, up_main, "start a whole private system in a folder"},
    {"down", VERB, down_main, "stop that system"},
    {"status", VERB, status_main, "show every site, cluster and daemon"},
    {"site", VERB, site_main, "set up a site's bus, and join it to others"},
    {"hub", VERB, hub_main, "set up the hub that links sites"},
    {"backup", VERB, backup_main, "copy a controller's store or the database, while they run"},
    {"restore", VERB, restore_main, "go back to such a copy"},

    /* The end. */
    {NULL},
};

static const struct command *find_command(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

static void list_commands(FILE *out)
{
    fputs("Usage: skerry COMMAND [ARGUMENT...]\n\n", out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-10s%s\n", command->name, command->summary);
    fputs("\nEach command takes --help. Those that Slurm has also run without the word \"skerry\".\n", out);
}

/* A full disk must not pass for an empty listing. */
static bool flush_output(GError **err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || error_set_errno(err, "could not write the output");
}

static int run(const struct command *command, char **arguments)
{
    g_autoptr(GError) err = NULL;
    g_autofree char *name = g_strconcat(command->reach == VERB ? "skerry " : "", command->name, NULL);
    g_set_prgname(name);

    int status = command->run(arguments, &err);
    if (!err && flush_output(&err))
        return status;
    command_report(err);
    return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}

static int answer_without_command(const char *word)
{
    if (!word) {
        list_commands(stderr);
        return EXIT_FAILURE;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help")) {
        list_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(word, "--version") || g_str_equal(word, "-V")) {
        help_print_version();
        return EXIT_SUCCESS;
    }
    g_set_prgname("skerry");
    command_note("error: unknown command \"%s\": see skerry --help", word);
    return EXIT_FAILURE;
}

/* Otherwise a connection could get the number of a stream that the caller has closed, and be taken for it. */
static void fill_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_FAILURE;
    fill_standard_streams();
    const struct command *command = find_command(basename(argv[0]));
    if (command)
        return run(command, argv + 1);

    command = argv[1] ? find_command(argv[1]) : NULL;
    return command ? run(command, argv + 2) : answer_without_command(argv[1]);
}
