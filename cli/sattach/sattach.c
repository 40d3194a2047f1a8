/* sattach: joins a running step, to see its recent and further output and to give it input. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/relay/relay.h"
#include "cli/run/target.h"
#include "common/job/ref.h"

struct sattach_options {
    struct task_streams task_streams;
    const char *clusters;
    bool layout;
    bool pty;
    bool verbose;
};

#define FIELD(member) offsetof(struct sattach_options, member)

static const struct option_row sattach_rows[] = {
    {"label", 'l', NULL, option_flag, FIELD(task_streams.label), "put the task's rank before each line"},
    {"input-filter", 0, "RANK", option_number, FIELD(task_streams.input.rank), "send input only to this task"},
    {"output-filter", 0, "RANK", option_number, FIELD(task_streams.output.rank), "show only this task's output"},
    {"error-filter", 0, "RANK", option_number, FIELD(task_streams.error.rank), "show only this task's errors"},
    {"pty", 0, NULL, option_flag, FIELD(pty), "join the terminal of a step that has one"},
    {"layout", 0, NULL, option_flag, FIELD(layout), "show where the tasks are, and do not join"},
    {"clusters", 'M', "NAME", option_text, FIELD(clusters), "the cluster that the job is on"},
    {"quiet", 'Q', NULL, option_clear_flag, FIELD(verbose), "print only errors"},
    {"verbose", 'v', NULL, option_flag, FIELD(verbose), "show the layout before joining"},
    {NULL},
};

const struct option_syntax sattach_syntax = {
    .operands = "JOB.STEP",
    .summary = "Join a running step: see its recent and further output, and give it input. Ctrl-C leaves it running.",
    .tables = {{sattach_rows}},
};

static void print_layout(FILE *out, const StepView *step)
{
    fprintf(out, "Job step layout:\n\t%u tasks, %zu nodes (%s)\n\n", step->task_count, step->n_shares, step->nodes);
    for (size_t i = 0; i < step->n_shares; i++) {
        const NodeShare *share = step->shares[i];
        fprintf(out, "\tNode %zu (%s), %u task(s):", i, share->node, share->tasks);
        for (size_t j = 0; j < share->n_ranks; j++)
            fprintf(out, " %u", share->ranks[j]);
        fputc('\n', out);
    }
}

static bool show_layout(client *link, const struct target *step, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) views = target_list_steps(link, step, pool, err);
    for (size_t i = 0; views && i < views->len; i++)
        print_layout(stdout, views->pdata[i]);
    return views != NULL;
}

static void leave(uv_signal_t *watch, int number G_GNUC_UNUSED)
{
    relay *io = watch->data;
    io->abandoned = true;
}

static int attach(client *link, const struct target *step, const struct sattach_options *options, arena *pool,
                  GError **err)
{
    uv_signal_t *interrupt = ARENA_NEW(pool, uv_signal_t, 1);
    g_autoptr(relay) io = relay_new(link, err);
    if (!io)
        return EXIT_FAILURE;
    StreamSetup *setup = step_nodes_setup(io->nodes, STREAM_SETUP__PURPOSE__ATTACH, pool);
    const StepPage *page = step_nodes_attach(io->nodes, link, step->cluster, step->ref, setup, pool, err);
    if (!page)
        return EXIT_FAILURE;

    struct task_streams *streams = ARENA_NEW(pool, struct task_streams, page->n_steps);
    for (size_t i = 0; i < page->n_steps; i++) {
        streams[i] = options->task_streams;
        if (options->verbose)
            print_layout(stderr, page->steps[i]);
    }
    uv_signal_init(&io->nodes->loop, interrupt);
    interrupt->data = io;
    uv_signal_start(interrupt, leave, SIGINT);
    relay_begin(io, job_ref_format(step->ref, pool),
                (struct relay_plan){streams, .terminal = options->pty, .outlive_nodes = true, .is_attached = true});
    return relay_run(io);
}

static bool find_step(struct target *step, client *link, char **operands, const char *clusters, arena *pool,
                      GError **err)
{
    if (g_strv_length(operands) != 1)
        return error_set(err, ERR__BAD_INPUT, "name one step, as JOB.STEP");
    if (!target_find(step, link, operands[0], clusters, pool, err))
        return false;
    if (!step->ref->has_step || step->ref->step >= SPECIAL_STEP__BATCH)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a step that srun started, such as %u.0", operands[0],
                         step->ref->id);
    return true;
}

int sattach_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sattach_options options = {
        {{STDIN_FILENO, EVERY_RANK}, {STDOUT_FILENO, EVERY_RANK}, {STDERR_FILENO, EVERY_RANK}}};
    char **operands = option_parse(&sattach_syntax, arguments, &options, pool, err);
    g_autoptr(client) link = operands ? command_open_client(err) : NULL;
    struct target step;
    if (!link || !find_step(&step, link, operands, options.clusters, pool, err))
        return EXIT_FAILURE;
    if (options.layout)
        return show_layout(link, &step, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
    return attach(link, &step, &options, pool, err);
}
