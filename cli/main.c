/* Every command is this one program. It picks one by the name that it was run under, or by its first argument. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/manual/manual.h"
#include "cli/option/help.h"
#include "common/text/abbreviation.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

static const struct command commands[] = {
    /* Running jobs. */
    {"sbatch", LINKED, sbatch_main, "submit a batch script", &sbatch_syntax},
    {"srun", LINKED, srun_main, "run a program's tasks", &srun_syntax},
    {"salloc", LINKED, salloc_main, "hold an allocation for a shell", &salloc_syntax},
    {"sattach", LINKED, sattach_main, "join a running step", &sattach_syntax},
    {"sbcast", LINKED, sbcast_main, "copy a file to a job's nodes", &sbcast_syntax},
    {"sstat", LINKED, sstat_main, "show what running steps have used", &sstat_syntax},
    {"snonstop", LINKED, snonstop_main, "replace or drop a job's failed nodes", &snonstop_syntax},
    {"scancel", LINKED, scancel_main, "cancel or signal jobs and steps", &scancel_syntax},

    /* Watching and steering a cluster. */
    {"squeue", LINKED, squeue_main, "list the jobs that wait and run", &squeue_syntax},
    {"sinfo", LINKED, sinfo_main, "list partitions and nodes", &sinfo_syntax},
    {"scontrol", LINKED, scontrol_main, "show and change jobs, nodes and partitions", &scontrol_syntax},
    {"strigger", LINKED, strigger_main, "run a program when something happens", &strigger_syntax},
    {"why", VERB, why_main, "say what a job is waiting for", &why_syntax},
    {"wait", VERB, wait_main, "wait until jobs have ended", &wait_syntax},
    {"events", VERB, events_main, "print what happens to jobs and nodes, as lines of JSON", &events_syntax},
    {"smap", LINKED, smap_main, "draw a map of jobs on nodes", &smap_syntax},
    {"sdiag", LINKED, sdiag_main, "show how busy the controller is", &sdiag_syntax},

    /* History and reports. */
    {"sacct", LINKED, sacct_main, "list jobs and steps, past and present", &sacct_syntax},
    {"seff", LINKED, seff_main, "show how much of its cores and memory a job used", &seff_syntax},
    {"sreport", LINKED, sreport_main, "report who used what", &sreport_syntax},

    /* Accounts and limits. */
    {"sacctmgr", LINKED, sacctmgr_main, "show and change accounts, users, limits and clusters", &sacctmgr_syntax},

    /* Shares and priorities. */
    {"sshare", LINKED, sshare_main, "show shares, usage and fairshare factors", &sshare_syntax},
    {"sprio", LINKED, sprio_main, "show what the priorities of waiting jobs are made of", &sprio_syntax},

    /* Projects and their hours. */
    {"cost", LINKED, cost_main, "show the hours that projects have left", &cost_syntax},
    {"qsumm", LINKED, qsumm_main, "sum up the queue by project", &qsumm_syntax},
    {"sfairshare", LINKED, sfairshare_main, "rank the projects by fairshare", &sfairshare_syntax},
    {"saccount_params", LINKED, saccount_params_main, "show your projects, with their access and quotas",
     &saccount_params_syntax},
    {"shpcrpt", LINKED, shpcrpt_main, "report allocation against use, by month", &shpcrpt_syntax},

    /* Trying a configuration out. */
    {"check", VERB, check_main, "read a slurm.conf, and say what would have no effect", &check_syntax},
    {"simulate", VERB, simulate_main, "replay a trace of jobs on a virtual clock", &simulate_syntax},

    /* The allocation round. */
    {"import", VERB, import_main, "bring in the history that another scheduler recorded", &import_syntax},
    {"review", VERB, review_main, "make the page that an allocation committee reads", &review_syntax},
    {"whatif", VERB, whatif_main, "replay past jobs under proposed shares", &whatif_syntax},

    /* Whole systems. */
    {"up", VERB, up_main, "start a whole private system in a folder", &up_syntax},
    {"down", VERB, down_main, "stop that system", &down_syntax},
    {"status", VERB, status_main, "show every site, cluster and daemon", &status_syntax},
    {"node", VERB, node_main, "add a compute node to a cluster", &node_syntax},
    {"site", VERB, site_main, "set up a site's bus, and join it to others", &site_syntax},
    {"hub", VERB, hub_main, "set up the hub that links sites", &hub_syntax},
    {"bus", VERB, bus_main, "run the server of a site's bus or of a hub", &bus_syntax},
    {"backup", VERB, backup_main, "copy a controller's store or the database, while they run", &backup_syntax},
    {"restore", VERB, restore_main, "go back to such a copy", &restore_syntax},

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

static const char usage[] = "Usage: skerry COMMAND [ARGUMENT...]\n";

static void list_commands(FILE *out)
{
    fprintf(out, "%s\n", usage);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-17s%s\n", command->name, command->summary);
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
    g_autofree char *name = command_title(command, " ");
    g_set_prgname(name);

    int status = command->run(arguments, &err);
    if (!err && flush_output(&err))
        return status;
    command_report(err);
    return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}

static bool refuse_command(const char *word, GError **err)
{
    g_autoptr(arena) pool = arena_new();

    error_set(err, ERR__BAD_INPUT, "unknown command \"%s\": see skerry --help", word);
    return suggest(err, word, keyword_list(commands, G_N_ELEMENTS(commands) - 1, sizeof *commands, "", pool));
}

static int answer_without_command(char **words)
{
    g_autoptr(GError) err = NULL;

    g_set_prgname("skerry");
    if (!*words) {
        list_commands(stderr);
        return EXIT_FAILURE;
    }
    if (list_contains("--help,-h,help", *words))
        list_commands(stdout);
    else if (g_str_equal(*words, "--usage"))
        fputs(usage, stdout);
    else if (list_contains("--version,-V", *words))
        help_print_version();
    else if (g_str_equal(*words, "--write-manual") && g_strv_length(words) == 3)
        manual_write(commands, words[1], words[2], &err);
    else
        refuse_command(*words, &err);
    if (err)
        command_report(err);
    return err ? EXIT_FAILURE : EXIT_SUCCESS;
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
    return command ? run(command, argv + 2) : answer_without_command(argv + 1);
}
