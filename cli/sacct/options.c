/* The table of sacct's options. */
#include "cli/sacct/options.h"

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "common/client/fields/history.h"

static const char default_format[] = "jobid,jobname,partition,account,alloccpus,state,exitcode";
static const char brief_format[] = "jobid,state,exitcode";
static const char long_format[] =
    "jobid,jobidraw,jobname,partition,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize,maxrss,maxrssnode,maxrsstask,"
    "averss,maxpages,maxpagesnode,maxpagestask,avepages,mincpu,mincpunode,mincputask,avecpu,ntasks,alloccpus,elapsed,"
    "state,exitcode,avecpufreq,reqcpufreqmin,reqcpufreqmax,reqcpufreqgov,reqmem,consumedenergy,maxdiskread,"
    "maxdiskreadnode,maxdiskreadtask,avediskread,maxdiskwrite,maxdiskwritenode,maxdiskwritetask,avediskwrite,reqtres,"
    "alloctres,tresusageinave,tresusageinmax,tresusageinmaxnode,tresusageinmaxtask,tresusageinmin,tresusageinminnode,"
    "tresusageinmintask,tresusageintot,tresusageoutmax,tresusageoutmaxnode,tresusageoutmaxtask,tresusageoutave,"
    "tresusageouttot";

static bool add_preset_format(const struct option_use *use, GError **err)
{
    struct option_use preset = *use;

    preset.value = use->row->letter == 'b' ? brief_format : long_format;
    return option_list(&preset, err);
}

static bool set_unit(const struct option_use *use, GError **err)
{
    char unit = g_ascii_toupper(*use->value);

    if (!unit || !strchr("KMGTP", unit))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not K, M, G, T or P", use->value);
    *(char *)use->field = unit;
    return true;
}

#define FIELD(member) offsetof(struct sacct_options, member)

static const struct option_row rows[] = {
    {"jobs|job", 'j', "IDS", option_list, FIELD(jobs), "these jobs or steps, wherever in the federation they ran"},
    {"user|users|uid", 'u', "USERS", option_list, FIELD(users), "jobs of these users, and not your own"},
    {"allusers", 'a', NULL, option_flag, FIELD(all_users), "jobs of all users"},
    {"group|gid", 'g', "GROUPS", option_list, FIELD(groups), "jobs of these groups"},
    {"accounts|account", 'A', "NAMES", option_list, FIELD(accounts), "jobs charged to these accounts"},
    {"associations", 'x', "IDS", option_list, FIELD(associations), "jobs charged to these associations"},
    {"partition", 'r', "NAMES", option_list, FIELD(partitions), "jobs in these partitions"},
    {"qos", 'q', "NAMES", option_list, FIELD(qos), "jobs with these QOS"},
    {"wckeys", 'W', "NAMES", option_list, FIELD(wckeys), "jobs with these wckeys"},
    {"name", 0, "NAMES", option_list, FIELD(names), "jobs with these names"},
    {"nodelist", 'N', "HOSTS", option_list, FIELD(nodes), "jobs that ran on any of these nodes"},
    {"state", 's', "STATES", option_list, FIELD(states), "jobs that were in these states during the window"},
    {"reason", 'R', "REASONS", option_list, FIELD(reasons), "jobs with these reasons"},
    {"constraints", 'C', "FEATURES", option_list, FIELD(features), "jobs that asked for all of these"},
    {"flags", 'F', "FLAGS", option_list, FIELD(flags), "jobs started by SchedMain or SchedBackfill"},
    {"nnodes", 'i', "MIN[-MAX]", option_text, FIELD(node_count), "jobs with so many nodes"},
    {"ncpus", 'I', "MIN[-MAX]", option_text, FIELD(cpu_count), "jobs with so many CPUs"},
    {"timelimit-min", 'k', "TIME", option_text, FIELD(shortest_limit), "jobs with this time limit"},
    {"timelimit-max", 'K', "TIME", option_text, FIELD(longest_limit), "or with one up to this"},
    {"starttime", 'S', "TIME", option_text, FIELD(start), "when the window opens"},
    {"endtime", 'E', "TIME", option_text, FIELD(end), "when it closes"},
    {"whole-hetjob", 0, "[yes|no]", option_text, FIELD(whole_het_jobs), "whether one component's id names them all"},
    {"duplicates", 'D', NULL, option_flag, FIELD(duplicates), "every run of a job, and not only the last"},
    {"allclusters", 'L', NULL, option_flag, FIELD(accounting.all_clusters), "jobs of all clusters"},
    {"allocations", 'X', NULL, option_flag, FIELD(allocations_only), "leave out the steps"},
    {"format|fields", 'o', "FIELDS", option_list, FIELD(format), "columns, as in \"jobid,jobname%30\"", "_FORMAT"},
    {"brief", 'b', NULL, add_preset_format, FIELD(format), "few columns"},
    {"long", 'l', NULL, add_preset_format, FIELD(format), "many columns"},
    {"helpformat|help-fields", 'e', NULL, option_flag, FIELD(list_fields), "list the fields"},
    {"delimiter", 0, "TEXT", option_text, FIELD(accounting.print.delimiter), "what -p and -P put in place of |"},
    {"truncate", 'T', NULL, option_flag, FIELD(truncate), "cut times to the window"},
    {"units", 0, "K|M|G|T|P", set_unit, FIELD(cells.unit), "show every size in this unit"},
    {"noconvert", 0, NULL, option_flag, FIELD(cells.raw_sizes), "keep sizes in the unit that they are measured in"},
    {"use-local-uid", 0, NULL, option_flag, FIELD(cells.local_uids), "show the uid that each user has on this host"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"verbose", 'v', NULL, option_flag, FIELD(verbose), "say what the window is"},
    {0},
};

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, NULL, history_fields);
}

const struct option_syntax sacct_syntax = {
    .summary = "List jobs and their steps, past and present.",
    .tables = {{rows}, {accounting_option_rows, FIELD(accounting)}},
    .lacking = "batch-script/B,completion/c,env-vars,file/f,yaml",
    .variable_prefix = "SACCT",
    .describe = describe,
};

bool sacct_options_parse(struct sacct_options *options, char **arguments, arena *pool, GError **err)
{
    if (!option_parse(&sacct_syntax, arguments, options, pool, err))
        return false;
    /* An empty list of ids must not open the window to all of history. */
    if (options->jobs && !options->jobs[strspn(options->jobs, ", ")])
        options->jobs = NULL;
    options->has_format = options->format != NULL;
    if (!options->format)
        options->format = default_format;
    return true;
}
