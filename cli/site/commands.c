/* skerry site, skerry hub and skerry node: each takes an action, which is a row here. */
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/site/hub_actions.h"
#include "cli/site/init.h"
#include "cli/site/joining.h"
#include "cli/site/leave.h"
#include "cli/site/node.h"
#include "cli/site/rotate.h"
#include "common/conf/conf.h"
#include "common/daemon/daemon.h"
#include "common/text/suggestion.h"

enum {
    ANY_NUMBER = -1
};

struct action {
    const char *name;
    bool (*run)(const struct request *request, GError **err);
    int operand_count; /* or ANY_NUMBER */
    struct option_syntax syntax;
    bool (*prepare)(const struct request *request, GError **err); /* comes before root becomes SlurmUser */
    bool takes_file; /* its last operand is one, which root reads before that too */
};

typedef bool action_runner(const struct action *action, struct request *request, GError **err);

static const struct action site_actions[] = {
    {"init",
     init_site,
     0,
     {NULL, "Write this site's bus logins, keys, nats.conf and card.", {{init_options}}},
     prepare_init},
    {"invite",
     invite_site,
     1,
     {"CARD", "Admit a site to this one's hub, trust it, and write its invitation.", {{grant_options}}},
     .takes_file = true},
    {"join",
     join_hub,
     1,
     {"INVITATION", "Link this site to a hub, and trust the site that invites.", {{join_options}, {grant_options}}},
     .takes_file = true},
    {"trust",
     trust_site,
     1,
     {"CARD|SITE", "Pin another site's key and clusters, and map its users.", {{grant_options}}},
     .takes_file = true},
    {"rotate",
     rotate_site,
     ANY_NUMBER,
     {"[WHAT...]", "Replace logins, keys or certificates (default: all).", {{rotate_options}}}},
    {"leave",
     leave_site,
     ANY_NUMBER,
     {"[SITE]", "Drain this site and leave the others; or settle for SITE, which is gone.", {{leave_options}}}},
    {0},
};

static const struct action hub_actions[] = {
    {"init", init_hub, 2, {"DIR HOST", "Write the key and nats.conf of a hub at HOST.", {{hub_init_options}}}},
    {"admit", admit_site, 2, {"DIR CARD", "Print a site's invitation."}, .takes_file = true},
    {"expel", expel_site, 2, {"DIR SITE", "Withdraw a site's invitation.", {{expel_options}}}},
    {"rotate",
     rotate_hub,
     1,
     {"DIR", "Replace the hub's key, and write each site a new invitation.", {{hub_rotate_options}}}},
    {0},
};

static const struct action node_actions[] = {
    {"add", node_add, ANY_NUMBER, {"NodeName=NAME [KEY=VALUE...]", "Add a line to slurm.conf, and reconfigure."}},
    {"join", node_join, 1, {"HOST[:PORT],...", "Serve as a node, configured by that fedd.", {{node_join_options}}}},
    {0},
};

static void describe(struct vocabulary *words, const struct action *actions)
{
    for (const struct action *action = actions; action->name; action++) {
        const char *usage = arena_adopt(words->pool, g_strjoin(" ", action->name, action->syntax.operands, NULL));

        vocabulary_add_form(words, (struct form){usage, action->syntax.summary, .syntax = &action->syntax});
    }
}

static void describe_site(struct vocabulary *words)
{
    describe(words, site_actions);
}

static void describe_hub(struct vocabulary *words)
{
    describe(words, hub_actions);
}

static void describe_node(struct vocabulary *words)
{
    describe(words, node_actions);
}

const struct option_syntax site_syntax = {
    .operands = "ACTION [ARGUMENT...]",
    .summary = "Set up a site's bus, and join it to others. Each action has --help.",
    .options_first = true,
    .describe = describe_site,
};

const struct option_syntax hub_syntax = {
    .operands = "ACTION [ARGUMENT...]",
    .summary = "Set up the hub that links sites. Each action has --help.",
    .options_first = true,
    .describe = describe_hub,
};

const struct option_syntax node_syntax = {
    .operands = "ACTION [ARGUMENT...]",
    .summary = "Add a compute node to a cluster. Each action has --help.",
    .options_first = true,
    .describe = describe_node,
};

/* The files are for the daemons alone to read, so they must be made by the daemons' user. */
static bool run_at_site(const struct action *action, struct request *request, GError **err)
{
    g_autoptr(slurm_conf) conf = !action->prepare || action->prepare(request, err) ? conf_load_globals(err) : NULL;

    if (!conf)
        return false;
    request_set_conf(request, conf);
    if (!daemon_become(conf->slurm_user, err))
        return false;
    if (g_strcmp0(g_get_user_name(), conf->slurm_user) != 0)
        return error_set(err, ERR__DENIED, "run this as the SlurmUser, \"%s\", or as root", conf->slurm_user);
    return action->run(request, err);
}

/* Likewise, root acts as the owner of a hub that exists, or else of its folder. */
static bool run_at_hub(const struct action *action, struct request *request, GError **err)
{
    const char *folder = request->operands[0];
    struct stat status;
    const bool exists =
        stat(arena_printf(request->pool, "%s/" HUB_KEY_FILE, folder), &status) == 0 || stat(folder, &status) == 0;
    const struct passwd *owner = exists ? getpwuid(status.st_uid) : NULL;

    return (!owner || daemon_become(arena_strdup(request->pool, owner->pw_name), err)) && action->run(request, err);
}

static bool run_as_caller(const struct action *action, struct request *request, GError **err)
{
    return action->run(request, err);
}

static bool run_action(const struct action *action, action_runner *runner, char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autofree char *name = g_strjoin(" ", g_get_prgname(), action->name, NULL);
    struct request request = {.pool = pool};

    g_set_prgname(name);
    request.operands = option_parse(&action->syntax, arguments, &request, pool, err);
    if (!request.operands)
        return false;
    if (action->operand_count != ANY_NUMBER && (int)g_strv_length(request.operands) != action->operand_count)
        return error_set(err, ERR__BAD_INPUT, "expected %s", action->syntax.operands);
    if (action->takes_file)
        received_read(&request.file, pool, request.operands[action->operand_count - 1], NULL);
    return runner(action, &request, err);
}

static bool dispatch(const struct option_syntax *syntax, const struct action *actions, action_runner *runner,
                     char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) names = g_string_new(NULL);
    char **words = option_parse(syntax, arguments, NULL, pool, err);

    if (!words)
        return false;
    for (const struct action *action = actions; action->name; action++) {
        if (g_strcmp0(*words, action->name) == 0)
            return run_action(action, runner, words + 1, err);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", action->name);
    }
    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "name an action: %s", names->str);
    error_set(err, ERR__BAD_INPUT, "unknown action \"%s\"", *words);
    return suggest(err, *words, names->str);
}

int site_main(char **arguments, GError **err)
{
    return dispatch(&site_syntax, site_actions, run_at_site, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int hub_main(char **arguments, GError **err)
{
    return dispatch(&hub_syntax, hub_actions, run_at_hub, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int node_main(char **arguments, GError **err)
{
    return dispatch(&node_syntax, node_actions, run_as_caller, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
