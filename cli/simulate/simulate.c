/* skerry simulate: replays a trace of jobs on the real controller core, and reports how they fared. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/simulate/summary.h"
#include "cli/simulator/simulator.h"
#include "common/text/number.h"

struct options {
    struct workload_options workload;
    bool each_job;
    bool json;
};

static bool set_load(const struct option_use *use, GError **err)
{
    return number_parse_decimal(use->value, 0.01, 1e6, use->field, err);
}

#define FIELD(member) offsetof(struct options, member)

static const struct option_row option_rows[] = {
    {"load", 'l', "FACTOR", set_load, FIELD(workload.load), "let the jobs arrive this many times as fast"},
    {"partition", 'p', "NAMES", option_text, FIELD(workload.partition), "submit there, not to the default partition"},
    {"jobs", 'j', NULL, option_flag, FIELD(each_job), "print a row for each job, in place of the summary"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {0},
};

const struct option_syntax simulate_syntax = {
    .operands = "CONF... TRACE",
    .summary = "Replay a Standard Workload Format file on a cluster for each slurm.conf. Nothing is contacted.",
    .tables = {{option_rows}},
};

static GPtrArray *gather_outcomes(const swf_trace *trace, const struct workload *workload, Fate *const *fates,
                                  arena *pool)
{
    GPtrArray *outcomes = g_ptr_array_new();
    for (size_t i = 0; i < trace->jobs->len; i++) {
        struct outcome outcome = {&g_array_index(trace->jobs, struct swf_job, i), workload->jobs[i]};
        Fate *fate = outcome.job ? *fates++ : PB_NEW(pool, fate);
        if (!outcome.job)
            fate->skipped = workload_skip_reason(outcome.written);
        outcome.fate = fate;
        g_ptr_array_add(outcomes, arena_copy(pool, &outcome, sizeof outcome));
    }
    return outcomes;
}

static bool replay(char **operands, const struct options *options, arena *pool, GError **err)
{
    size_t count = g_strv_length(operands);
    if (count < 2)
        return error_set(err, ERR__BAD_INPUT, "name a slurm.conf and a trace: skerry simulate CONF... TRACE");
    g_autoptr(swf_trace) trace = swf_read(g_steal_pointer(&operands[count - 1]), err);
    const struct workload *workload = trace ? workload_new(trace, operands, options->workload, pool, err) : NULL;
    const Fates *result = workload ? simulator_run(&workload->plan, pool, err) : NULL;
    if (!result)
        return false;
    g_autoptr(GPtrArray) outcomes = gather_outcomes(trace, workload, result->fates, pool);
    return options->each_job ? summary_print_jobs(outcomes, options->json, err)
                             : summary_print(outcomes, workload->cpus, options->json, err);
}

int simulate_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {.workload.load = 1};
    char **operands = option_parse(&simulate_syntax, arguments, &options, pool, err);
    return operands && replay(operands, &options, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
