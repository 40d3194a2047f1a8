/* skerry site and skerry hub: each takes an action, which is a row here. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/option/option.h"
#include "cli/site/rotate.h"
#include "cli/site_setup/site.h"
#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/printable.h"
#include "common/text/suggestion.h"

enum {
    DEFAULT_HUB_PORT = 7422,
    ANY_NUMBER = -1,
};

#define FIELD(member) offsetof(struct request, member)

static const struct option_row init_options[] = {
    {"clusters", 0, "NAMES", option_list, FIELD(clusters), "all of the site's clusters (default: ClusterName)"},
    {"dbd", 0, NULL, option_flag, FIELD(runs_dbd), "skerry-dbd runs at this site"},
    {0},
};

static const struct option_row trust_options[] = {
    {"users", 0, "MAP", option_list, FIELD(users), "whom to admit: NAME, THEIRS:OURS or \"same\" (default: nobody)"},
    {"min-uid", 0, "UID", option_text, FIELD(min_uid), "the lowest local uid to map to (default: 1000)"},
    {"accounting-rights", 0, "yes|no", option_text, FIELD(rights), "honour its operators and coordinators here"},
    {0},
};

static const struct option_row hub_options[] = {
    {"port", 0, "PORT", option_number, FIELD(hub.port), "the port that sites dial (default: 7422)"},
    {"listen", 0, "ADDRESS", option_text, FIELD(hub.listen), "the address to bind (default: all)"},
    {0},
};

static bool init_site(const struct request *request, GError **err)
{
    const struct conf *conf = request->conf;
    struct peer card = {.clusters = request->clusters ? request->clusters : conf->cluster_name,
                        .runs_dbd = request->runs_dbd,
                        .relay_host = conf->relay_host,
                        .relay_port = conf->relay_port};

    if (!site_init(request->pool, &request->site, &card, err))
        return false;
    g_autoptr(GPtrArray) hosts = list_split(conf->bus_host);
    if (hosts->len == 1)
        printf("Unless it is running, start the bus: skerry bus %s/nats.conf\n", conf->bus_logins);
    else
        EACH_ITEM (const char, host, hosts)
            printf("Unless it is running, start the bus on %s: skerry bus %s/nats-%s.conf\n", host, conf->bus_logins,
                   host);
    printf("To join other sites, send them and the hub %s\n", site_card_path(request->pool, &request->site));
    return true;
}

static bool join_hub(const struct request *request, GError **err)
{
    const struct invitation *invitation = invitation_load(request->pool, request->operands[0], err);

    if (!invitation || !site_join(request->pool, &request->site, invitation, err))
        return false;
    printf("The bus will link to the hub at %s:%u\n", invitation->hub_host, invitation->hub_port);
    return true;
}

static bool grant(const struct request *request, struct peer *peer, const char *key, const char *value, GError **err)
{
    return !value || setting_apply(peer_settings, peer, request->pool, (struct conf_pair){key, value}, err);
}

static bool trust_site(const struct request *request, GError **err)
{
    struct peer *peer = peer_load(request->pool, request->operands[0], err);

    if (!peer)
        return false;
    site_load_grants(request->pool, &request->site, peer);
    if (!grant(request, peer, "Users", request->users, err) || !grant(request, peer, "MinUid", request->min_uid, err) ||
        !grant(request, peer, "AccountingRights", request->rights, err) ||
        !site_trust(request->pool, &request->site, peer, err))
        return false;
    g_autofree char *clusters = printable_copy(peer->clusters ? peer->clusters : "none");
    printf("Site %s may speak for these clusters: %s\n", peer->site, clusters);
    printf("Runs dbd: %s\nUsers: %s\n", peer->runs_dbd ? "yes" : "no", peer->users ? peer->users : "nobody");
    return true;
}

static bool init_hub(const struct request *request, GError **err)
{
    struct hub hub = request->hub;

    hub.host = request->operands[1];
    if (hub.port == 0 || hub.port > UINT16_MAX)
        return error_set(err, ERR__BAD_INPUT, "--port: %u is not from 1 to %d", hub.port, UINT16_MAX);
    if (!hub_init(request->pool, request->operands[0], &hub, err))
        return false;
    printf("Unless it is running, start the hub: skerry bus %s/nats.conf\n", request->operands[0]);
    return true;
}

static bool admit_site(const struct request *request, GError **err)
{
    const struct peer *card = peer_load(request->pool, request->operands[1], err);
    const struct invitation *invitation = card ? hub_admit(request->pool, request->operands[0], card, err) : NULL;

    if (invitation)
        fputs(invitation_format(request->pool, invitation), stdout);
    return invitation;
}

static bool expel_site(const struct request *request, GError **err)
{
    return hub_expel(request->pool, request->operands[0], request->operands[1], err);
}

struct action {
    const char *name;
    bool (*run)(const struct request *request, GError **err);
    int operand_count; /* or ANY_NUMBER */
    struct option_syntax syntax;
};

static const struct action site_actions[] = {
    {"init", init_site, 0, {NULL, "Write this site's bus logins, keys, nats.conf and card.", {{init_options}}}},
    {"join", join_hub, 1, {"INVITATION", "Link this site's nats-server to a hub."}},
    {"trust", trust_site, 1, {"CARD", "Pin another site's key and clusters, and map its users.", {{trust_options}}}},
    {"rotate",
     rotate_site,
     ANY_NUMBER,
     {"[WHAT...]", "Replace logins, keys or certificates (default: all).", {{rotate_options}}}},
    {0},
};

static const struct action hub_actions[] = {
    {"init", init_hub, 2, {"DIR HOST", "Write the key and nats.conf of a hub at HOST.", {{hub_options}}}},
    {"admit", admit_site, 2, {"DIR CARD", "Print a site's invitation."}},
    {"expel", expel_site, 2, {"DIR SITE", "Withdraw a site's invitation."}},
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

/* The files are for the daemons alone to read, so they must be made by the daemons' user. */
static bool run_at_site(const struct action *action, struct request *request, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_load_globals(err);

    if (!conf)
        return false;
    if (g_strcmp0(g_get_user_name(), conf->slurm_user) != 0)
        return error_set(err, ERR__DENIED, "run this as the SlurmUser, \"%s\"", conf->slurm_user);
    request->conf = conf;
    request->site =
        (struct bus_site){conf->site_name, conf->bus_host, conf->bus_port, conf->bus_logins, conf->bus_route_port};
    return action->run(request, err);
}

static bool run_action(const struct action *action, bool at_site, char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autofree char *name = g_strjoin(" ", g_get_prgname(), action->name, NULL);
    struct request request = {.pool = pool, .hub = {.listen = "0.0.0.0", .port = DEFAULT_HUB_PORT}};

    g_set_prgname(name);
    request.operands = option_parse(&action->syntax, arguments, &request, pool, err);
    if (!request.operands)
        return false;
    if (action->operand_count != ANY_NUMBER && (int)g_strv_length(request.operands) != action->operand_count)
        return error_set(err, ERR__BAD_INPUT, "expected %s", action->syntax.operands);
    return at_site ? run_at_site(action, &request, err) : action->run(&request, err);
}

static bool dispatch(const struct option_syntax *syntax, const struct action *actions, char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) names = g_string_new(NULL);
    char **words = option_parse(syntax, arguments, NULL, pool, err);

    if (!words)
        return false;
    for (const struct action *action = actions; action->name; action++) {
        if (g_strcmp0(*words, action->name) == 0)
            return run_action(action, actions == site_actions, words + 1, err);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", action->name);
    }
    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "name an action: %s", names->str);
    error_set(err, ERR__BAD_INPUT, "unknown action \"%s\"", *words);
    return suggest(err, *words, names->str);
}

int site_main(char **arguments, GError **err)
{
    return dispatch(&site_syntax, site_actions, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int hub_main(char **arguments, GError **err)
{
    return dispatch(&hub_syntax, hub_actions, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
