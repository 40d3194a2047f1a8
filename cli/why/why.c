/* skerry why: what a job is waiting for, or what it waited for. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/why/print.h"
#include "common/client/job/named.h"
#include "common/client/job/why.h"

struct options {
    const char *cluster;
    bool json;
};

static const struct option_row option_rows[] = {
    {"clusters|cluster", 'M', "NAME", option_text, offsetof(struct options, cluster), "the cluster that took the job"},
    {"json", 0, NULL, option_flag, offsetof(struct options, json), "print JSON"},
    {0},
};

const struct option_syntax why_syntax = {
    .operands = "JOB",
    .summary = "Say all that keeps a job from starting on each cluster, and what would help; or what it waited for.",
    .tables = {{option_rows}},
};

static bool explain(char **operands, const struct options *options, arena *pool, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(GPtrArray) jobs = link ? named_jobs(link, operands, options->cluster, pool, err) : NULL;
    if (jobs && jobs->len > 1)
        return error_set(err, ERR__BAD_INPUT, "name one job: skerry why JOB");
    const Explanation *answer = jobs ? why_explain(link, jobs->pdata[0], pool, err) : NULL;
    if (answer && !options->json)
        why_print_text(answer);
    return answer && (!options->json || why_print_json(answer, err));
}

int why_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    char **operands = option_parse(&why_syntax, arguments, &options, pool, err);
    return operands && explain(operands, &options, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
