/* snonstop: lets a running job deal with its failed and failing nodes. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "cli/run/target.h"
#include "common/job/environment.h"
#include "common/text/abbreviation.h"
#include "common/text/number.h"
#include "common/text/suggestion.h"
#include "proto/nonstop.pb-c.h"

struct snonstop {
    const char *job;
    const char *clusters;
    const char *reason;
    bool no_wait;
    bool no_header;
    bool parsable;

    arena *pool;
    client *link;
    struct target target;
    const char *operand; /* or NULL */
};

#define FIELD(member) offsetof(struct snonstop, member)

static const struct option_row snonstop_rows[] = {
    {"jobid", 'j', "JOB", option_text, FIELD(job), "the job, if not the one that snonstop runs in"},
    {"clusters", 'M', "NAME", option_text, FIELD(clusters), "the cluster that the job is on"},
    {"reason", 'R', "TEXT", option_text, FIELD(reason), "why the nodes are to be drained"},
    {"no-wait", 0, NULL, option_flag, FIELD(no_wait), "ask for replacements, and return before they come"},
    {"noheader", 'n', NULL, option_flag, FIELD(no_header), "list without a header"},
    {"parsable2", 'P', NULL, option_flag, FIELD(parsable), "list with | between the fields"},
    {NULL},
};

static const struct field node_fields[] = {
    {"Node", .width = -20, STORED("name")},     {"State", .width = -8, STORED("state")},
    {"CPUs", .width = 5, STORED("cpus")},       {"Replacement", .width = -20, STORED("replacement")},
    {"Reason", .width = -40, STORED("reason")}, {0},
};

static const char *const changing_variables[] = {
    "SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURM_JOB_NUM_NODES",  "SLURM_NNODES",       "SLURM_JOB_CPUS_PER_NODE",
    "SLURM_NTASKS",       "SLURM_NPROCS",   "SLURM_TASKS_PER_NODE", "SLURM_JOB_END_TIME",
};

static bool print_nodes(const struct snonstop *snonstop, const NonstopView *view, GError **err)
{
    g_autoptr(layout) columns = layout_new(node_fields);
    layout_add_all(columns);
    g_autoptr(printer) out = printer_new(
        columns, (struct print_options){snonstop->parsable ? PRINT_PARSABLE2 : PRINT_RULED, snonstop->no_header});
    for (size_t i = 0; i < view->n_nodes; i++)
        printer_row(out, view->nodes[i]);
    return printer_finish(out, err);
}

static bool print_earned(const struct snonstop *snonstop G_GNUC_UNUSED, const NonstopView *view,
                         GError **err G_GNUC_UNUSED)
{
    printf("%u\n", view->earned_minutes);
    return true;
}

static void print_exports(const variables *set, const char *suffix)
{
    for (size_t i = 0; i < G_N_ELEMENTS(changing_variables); i++) {
        g_autofree char *name = g_strconcat(changing_variables[i], suffix, NULL);
        g_autofree char *value = variables_get(set, name) ? g_shell_quote(variables_get(set, name)) : NULL;
        if (value)
            printf("export %s=%s\n", name, value);
    }
}

/* A job that has dropped a node has fewer tasks than it asked for. */
static void count_tasks(JobView *job)
{
    job->spec->tasks = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        job->spec->tasks += job->shares[i]->tasks;
}

static bool print_environment(const struct snonstop *snonstop, const NonstopView *view, GError **err G_GNUC_UNUSED)
{
    g_autoptr(variables) set = variables_new();
    for (size_t i = 0; i < view->n_components; i++)
        count_tasks(view->components[i]);
    environment_add_job(set, view->components, view->n_components);
    print_exports(set, "");
    for (size_t i = 0; i < view->n_components; i++) {
        print_exports(set, arena_printf(snonstop->pool, "_HET_GROUP_%zu", i));
        print_exports(set, arena_printf(snonstop->pool, "_PACK_GROUP_%zu", i));
    }
    return true;
}

static const struct action {
    const char *name;
    struct form form;
    NonstopOrder__Action order; /* 0 if it only looks */
    bool (*print)(const struct snonstop *snonstop, const NonstopView *view, GError **err);
} actions[] = {
    {"l*ist", {"list", "list the failed and failing nodes (the default)"}, 0, print_nodes},
    {"ea*rned", {"earned", "print the minutes that may be added to the time limit"}, 0, print_earned},
    {"en*vironment", {"env", "print the job's new environment, as replace, drop and extend do"}, 0, print_environment},
    {"dra*in", {"drain NODES", "mark nodes as failing; needs --reason"}, NONSTOP_ORDER__ACTION__DRAIN},
    {"r*eplace",
     {"replace [NODES]", "get others for these nodes, or for all that have failed"},
     NONSTOP_ORDER__ACTION__REPLACE,
     print_environment},
    {"dro*p", {"drop [NODES]", "carry on without them"}, NONSTOP_ORDER__ACTION__DROP, print_environment},
    {"ex*tend",
     {"extend [MINUTES]", "add that many to the time limit, or all that are earned"},
     NONSTOP_ORDER__ACTION__EXTEND,
     print_environment},
};

static void describe(struct vocabulary *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        vocabulary_add_form(words, actions[i].form);
}

const struct option_syntax snonstop_syntax = {
    .operands = "[ACTION]",
    .summary = "Deal with the failed and failing nodes of a running job.",
    .tables = {{snonstop_rows}},
    .epilogue = "In a script: eval \"$(snonstop replace)\"",
    .describe = describe,
};

static bool send_request(const struct snonstop *snonstop, NonstopOrder__Action action, GError **err)
{
    NonstopOrder order = NONSTOP_ORDER__INIT;
    order.job = snonstop->target.ref;
    order.action = action;
    order.reason = snonstop->reason;
    order.has_minutes = action == NONSTOP_ORDER__ACTION__EXTEND && snonstop->operand;
    order.nodes = order.has_minutes ? NULL : snonstop->operand;
    if (order.has_minutes && !number_parse_u32(snonstop->operand, 0, INT32_MAX, &order.minutes, err))
        return error_prefix(err, "minutes");
    return client_call(snonstop->link, snonstop->pool,
                       (struct call){VERB__NONSTOP_ORDER, snonstop->target.cluster, &order}, err);
}

static bool show(const struct snonstop *snonstop, const struct action *action, GError **err)
{
    NonstopQuery query = NONSTOP_QUERY__INIT;
    query.job = snonstop->target.ref;
    PB_SET(&query, until_resized, action->print == print_environment);
    PB_SET(&query, until_replaced, action->order == NONSTOP_ORDER__ACTION__REPLACE && !snonstop->no_wait);
    const NonstopView *view;
    do
        view = client_call(snonstop->link, snonstop->pool,
                           (struct call){VERB__NONSTOP_SHOW, snonstop->target.cluster, &query}, err);
    while (view && view->ask_again);
    return view && action->print(snonstop, view, err);
}

static const struct action *read_action(struct snonstop *snonstop, char **words, GError **err)
{
    const struct action *action = *words ? KEYWORD_FIND(*words, actions) : actions;
    size_t most = action && action->order ? 2 : 1;
    if (!action || g_strv_length(words) > most) {
        error_set(err, ERR__BAD_INPUT, "unexpected \"%s\": see snonstop --help", words[action ? most : 0]);
        if (!action)
            suggest(err, *words, KEYWORD_LIST(actions, "", snonstop->pool));
        return NULL;
    }
    snonstop->operand = *words ? words[1] : NULL;
    return action;
}

int snonstop_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct snonstop snonstop = {.pool = pool};
    char **words = option_parse(&snonstop_syntax, arguments, &snonstop, pool, err);
    const struct action *action = words ? read_action(&snonstop, words, err) : NULL;
    g_autoptr(client) link = snonstop.link = action ? command_open_client(err) : NULL;
    bool done = link && target_find(&snonstop.target, link, snonstop.job, snonstop.clusters, pool, err) &&
                (!action->order || send_request(&snonstop, action->order, err)) &&
                (!action->print || show(&snonstop, action, err));
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
