#include "cli/submit/batch.h"

#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/submit/directives.h"
#include "cli/submit/payload.h"
#include "common/base/pb.h"
#include "common/text/number.h"

enum {
    MAX_LOGIN_SECONDS = 3600
};

#define FIELD(member) offsetof(struct sbatch_options, member)

static bool set_login(const struct option_use *use, GError **err)
{
    struct login_environment *login = use->field;
    const char *mode = use->value ? use->value : "";
    uint64_t seconds = 0;
    number_scan(&mode, &seconds);
    if (g_ascii_strcasecmp(mode, "S") == 0)
        return error_set(err, ERR__UNSUPPORTED, "mode S is not supported: a login shell is always used");
    if (seconds > MAX_LOGIN_SECONDS || (*mode && g_ascii_strcasecmp(mode, "L") != 0))
        return error_set(err, ERR__BAD_INPUT, "it takes up to %d seconds and then L, not \"%s\"", MAX_LOGIN_SECONDS,
                         use->value);
    *login = (struct login_environment){true, seconds};
    return true;
}

static const struct option_row sbatch_rows[] = {
    {"wrap", 0, "COMMAND", option_text, FIELD(wrap), "run a shell command in place of a script"},
    {"parsable", 0, NULL, option_flag, FIELD(parsable), "print only ID, or ID;CLUSTER with -M"},
    {"wait", 'W', NULL, option_flag, FIELD(wait), "wait for the job, and exit as it does", "_WAIT"},
    {"test-only", 0, NULL, option_flag, FIELD(test_only), "say when it would start, and submit nothing"},
    {"get-user-env", 0, "[SECONDS]", set_login, FIELD(login),
     "start from the login environment, waiting this long for it", "_GET_USER_ENV"},
    {"export-file", 0, "FILE|FD", option_text, FIELD(job.export_file), "the environment, as NAME=VALUE ended by NULs"},
    {"ignore-pbs", 0, NULL, option_flag, FIELD(ignore_pbs), "pass over #PBS lines", "_IGNORE_PBS"},
    /* A job is given only nodes that are ready, so both values mean the same. */
    {"wait-all-nodes", 0, "0|1", option_choice, FIELD(wait_all_nodes)},
    {NULL},
};

const struct option_syntax sbatch_syntax = {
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

static bool apply_options(struct sbatch *sbatch, size_t index, GError **err)
{
    sbatch->options = (struct sbatch_options){0};
    return components_apply(sbatch->components, index, &sbatch->options.job, sbatch->pool, err);
}

static bool read_command_line(struct sbatch *sbatch, GError **err)
{
    sbatch->components = components_scan(&sbatch->syntax, sbatch->arguments, COMMAND_LAST, sbatch->pool, err);
    if (!sbatch->components)
        return false;
    sbatch->command = sbatch->components->items[sbatch->components->count - 1].command;
    return apply_options(sbatch, sbatch->components->count - 1, err);
}

static bool read_script(struct sbatch *sbatch, GError **err)
{
    if (sbatch->is_embedded && !sbatch->options.wrap && !sbatch->command[0])
        return error_set(err, ERR__BAD_INPUT, "there is neither a script nor --wrap");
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
    if (!directives_read(&sbatch->syntax, text, sbatch->components, sbatch->pool, err) ||
        !apply_options(sbatch, 0, err))
        return false;
    return sbatch->options.ignore_pbs ||
           directives_read_pbs(&sbatch->syntax, text, sbatch->components, sbatch->pool, err);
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
        if (index == 0 && !sbatch->options.wrap)
            spec->burst_buffer = directives_read_buffers(sbatch->script.text, spec->burst_buffer, sbatch->pool);
        PB_ADD(sbatch->pool, sbatch->submission, components, spec);
    }
    return true;
}

static bool add_payload(struct sbatch *sbatch, GError **err)
{
    const struct sbatch_options *options = &sbatch->options;
    Payload *payload = sbatch->payload = payload_new(&options->job, sbatch->pool, err);
    if (!payload)
        return false;
    PB_SET(payload, script, ((ProtobufCBinaryData){strlen(sbatch->script.text), (uint8_t *)sbatch->script.text}));
    if (options->login.is_wanted || !payload_exports_all(options->job.export))
        PB_SET(payload, login_environment, true);
    if (options->login.seconds)
        PB_SET(payload, login_seconds, options->login.seconds);
    for (char **word = sbatch->command; word[0] && word[1]; word++)
        PB_ADD(sbatch->pool, payload, arguments, word[1]);
    return true;
}

int batch_read(struct sbatch *sbatch, GError **err)
{
    sbatch->syntax = sbatch_syntax;
    sbatch->syntax.never_exits = sbatch->is_embedded;
    sbatch->submission = PB_NEW(sbatch->pool, submission);
    if (!read_command_line(sbatch, err))
        return components_exit_status(*err);
    if (!read_script(sbatch, err))
        return EXIT_FAILURE;
    if (!read_directives(sbatch, err) || !add_components(sbatch, err) || !add_payload(sbatch, err))
        return components_exit_status(*err);
    return EXIT_SUCCESS;
}

void batch_finish(struct sbatch *sbatch, const struct conf *conf)
{
    payload_withhold_limits(sbatch->payload, &sbatch->options.job, &conf->launch);
    PB_SET(sbatch->submission, payload, pb_pack_in(sbatch->pool, sbatch->payload));
}
