/* sbatch: submits a script. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/submit/directives.h"
#include "cli/submit/outcome.h"
#include "cli/submit/payload.h"
#include "cli/submit/placement.h"
#include "cli/submit/script.h"
#include "cli/why/gather.h"

struct sbatch_options {
    struct job_options job;
    const char *wrap;
    const char *login_environment;
    uint32_t wait_all_nodes;
    bool parsable;
    bool wait;
    bool test_only;
    bool ignore_pbs;
};

#define FIELD(member) offsetof(struct sbatch_options, member)

static const struct option_row sbatch_rows[] = {
    {"wrap", 0, "COMMAND", option_text, FIELD(wrap), "run a shell command in place of a script"},
    {"parsable", 0, NULL, option_flag, FIELD(parsable), "print only ID, or ID;CLUSTER with -M"},
    {"wait", 'W', NULL, option_flag, FIELD(wait), "wait for the job, and exit as it does", "_WAIT"},
    {"test-only", 0, NULL, option_flag, FIELD(test_only), "say when it would start, and submit nothing"},
    {"get-user-env", 0, "[MODE]", option_text, FIELD(login_environment), "start from the login environment",
     "_GET_USER_ENV"},
    {"export-file", 0, "FILE|FD", option_text, FIELD(job.export_file), "the environment, as NAME=VALUE ended by NULs"},
    {"ignore-pbs", 0, NULL, option_flag, FIELD(ignore_pbs), "pass over #PBS lines", "_IGNORE_PBS"},
    /* A job is given only nodes that are ready, so both values mean the same. */
    {"wait-all-nodes", 0, "0|1", option_number, FIELD(wait_all_nodes)},
    {NULL},
};

static const struct option_syntax syntax = {
    .operands = "[: OPTION...]... [SCRIPT [ARGUMENT...]]",
    .summary = "Submit a script, from a file or from standard input, to run when resources are free.",
    .tables =
        {{job_resource_options}, {job_general_options}, {job_process_options}, {job_batch_options}, {sbatch_rows}},
    .lacking = JOB_OPTIONS_LACKING ",batch",
    .variable_prefix = "SBATCH",
    .options_first = true,
    .epilogue = "Options also come from #SBATCH lines at the top of the script and from SBATCH_* variables.\n"
                "The command line overrides the variables, which override the script.",
};

struct sbatch {
    arena *pool;
    char **arguments;
    struct components *components;
    char **command;
    struct script script;
    struct sbatch_options options; /* the last component's, to which all but the resources carry over */
    Submission *submission;
};

static bool apply_options(struct sbatch *sbatch, size_t index, GError **err)
{
    sbatch->options = (struct sbatch_options){0};
    return components_apply(sbatch->components, index, &sbatch->options.job, sbatch->pool, err);
}

static bool read_command_line(struct sbatch *sbatch, GError **err)
{
    sbatch->components = components_scan(&syntax, sbatch->arguments, COMMAND_LAST, sbatch->pool, err);
    if (!sbatch->components)
        return false;
    sbatch->command = sbatch->components->items[sbatch->components->count - 1].command;
    return apply_options(sbatch, sbatch->components->count - 1, err);
}

static bool read_script(struct sbatch *sbatch, GError **err)
{
    if (!sbatch->options.wrap)
        return script_read(sbatch->command[0], &sbatch->script, sbatch->pool, err);
    if (sbatch->command[0])
        return error_set(err, ERR__BAD_INPUT, "Script arguments not permitted with --wrap option: \"%s\"",
                         sbatch->command[0]);
    sbatch->script = script_wrap(sbatch->options.wrap, sbatch->pool);
    return true;
}

static bool read_directives(struct sbatch *sbatch, GError **err)
{
    if (sbatch->options.wrap)
        return true;
    const char *text = sbatch->script.text;
    if (!directives_read(&syntax, text, sbatch->components, sbatch->pool, err) || !apply_options(sbatch, 0, err))
        return false;
    return sbatch->options.ignore_pbs || directives_read_pbs(&syntax, text, sbatch->components, sbatch->pool, err);
}

static const char *describe_command(const struct sbatch *sbatch)
{
    if (!sbatch->script.path || !sbatch->command[1])
        return sbatch->script.path;
    g_autofree char *arguments = g_strjoinv(" ", sbatch->command + 1);
    return arena_printf(sbatch->pool, "%s %s", sbatch->script.path, arguments);
}

static bool add_components(struct sbatch *sbatch, GError **err)
{
    for (size_t index = 0; index < sbatch->components->count; index++) {
        if (!apply_options(sbatch, index, err))
            return false;
        JobSpec *spec = job_options_finish(&sbatch->options.job, sbatch->arguments, sbatch->pool, err);
        if (!spec)
            return false;
        if (!spec->name)
            spec->name = sbatch->script.name;
        spec->command = describe_command(sbatch);
        PB_ADD(sbatch->pool, sbatch->submission, components, spec);
    }
    return true;
}

static bool add_payload(struct sbatch *sbatch, GError **err)
{
    const struct sbatch_options *options = &sbatch->options;
    Payload *payload = payload_new(&options->job, sbatch->pool, err);
    if (!payload)
        return false;
    PB_SET(payload, script, ((ProtobufCBinaryData){strlen(sbatch->script.text), (uint8_t *)sbatch->script.text}));
    if (options->login_environment || !payload_exports_all(options->job.export))
        PB_SET(payload, login_environment, true);
    for (char **word = sbatch->command; word[0] && word[1]; word++)
        PB_ADD(sbatch->pool, payload, arguments, word[1]);
    PB_SET(sbatch->submission, payload, pb_pack_in(sbatch->pool, payload));
    return true;
}

static void announce(const struct sbatch_options *options, uint32_t id, const char *cluster)
{
    if (!options->job.spec.clusters)
        cluster = NULL;
    if (options->parsable)
        printf("%u%s%s\n", id, cluster ? ";" : "", cluster ? cluster : "");
    else if (!options->job.quiet)
        printf("Submitted batch job %u%s%s\n", id, cluster ? " on cluster " : "", cluster ? cluster : "");
    fflush(stdout);
}

static int await_exit_status(client *link, const char *cluster, uint32_t id, arena *pool, GError **err)
{
    const struct call wait = {VERB__JOB_WAIT, cluster, outcome_wait_request(id, true, pool)};
    const JobPage *page = outcome_await(link, pool, wait, outcome_has_job, err);
    if (!page)
        return EXIT_FAILURE;
    const JobView *job = page->jobs[0];
    if (job->exit_code != 0)
        return (int)job->exit_code;
    return job->state == JOB_STATE__COMPLETED ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int submit(struct sbatch *sbatch, GError **err)
{
    g_autoptr(client) link = client_open(err);
    if (!link)
        return EXIT_FAILURE;
    if (sbatch->options.test_only)
        return placement_foretell(link, sbatch->submission, sbatch->pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *cluster;
    const Submitted *job = placement_submit(link, sbatch->submission, &cluster, sbatch->pool, err);
    if (!job) {
        command_explain(err, "Batch job submission failed");
        return EXIT_FAILURE;
    }
    announce(&sbatch->options, job->id, cluster);
    if (isatty(STDERR_FILENO) && !sbatch->options.job.quiet)
        gather_warn_if_hopeless(link, cluster, job->id, sbatch->pool);
    return sbatch->options.wait ? await_exit_status(link, cluster, job->id, sbatch->pool, err) : EXIT_SUCCESS;
}

int sbatch_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sbatch sbatch = {pool, arguments, .submission = PB_NEW(pool, submission)};
    if (!read_command_line(&sbatch, err))
        return components_exit_status(*err);
    if (!read_script(&sbatch, err))
        return EXIT_FAILURE;
    if (!read_directives(&sbatch, err) || !add_components(&sbatch, err) || !add_payload(&sbatch, err))
        return components_exit_status(*err);
    if (sbatch.options.job.verbose)
        components_show(sbatch.components);
    return submit(&sbatch, err);
}
