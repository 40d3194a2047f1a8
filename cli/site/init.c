#include "cli/site/init.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/site/host.h"
#include "cli/site/joining.h"
#include "cli/site_setup/link.h"
#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

#define FIELD(member) offsetof(struct request, member)

static bool set_database(const struct option_use *use, GError **err)
{
    ((struct request *)use->target)->runs_dbd = true;
    return option_flag(use, err);
}

const struct option_row init_options[] = {
    {"clusters", 0, "NAMES", option_list, FIELD(clusters), "all of its clusters (default: as before, or ClusterName)"},
    {"dbd", 0, NULL, option_flag, FIELD(runs_dbd), "skerry-dbd runs at this site (default: as before)"},
    {"database", 0, NULL, set_database, FIELD(makes_database), "likewise, and make its database on this host"},
    {"no-dbd", 0, NULL, option_flag, FIELD(drops_dbd), "skerry-dbd no longer runs here"},
    {"name", 0, "SITE", option_text, FIELD(site_name), "SiteName, for a new slurm.conf (default: the host's name)"},
    {"hub", 0, "HOST[:PORT]", option_text, FIELD(hub_address), "make a hub too, which sites dial there, and join it"},
    {0},
};

/* The card remembers what an earlier init was told. */
static bool settle_claims(const struct request *request, struct peer *claims, GError **err)
{
    const struct conf *conf = request->conf;
    const char *path = site_card_path(request->pool, &request->site);
    const bool is_told_all = request->clusters && (request->runs_dbd || request->drops_dbd);
    const struct card *earlier = &(struct card){{.clusters = conf->cluster_name}};

    if (request->runs_dbd && request->drops_dbd)
        return error_set(err, ERR__BAD_INPUT, "give --dbd or --no-dbd, not both");
    if (!is_told_all && g_file_test(path, G_FILE_TEST_EXISTS) && !(earlier = card_load(request->pool, path, err)))
        return error_prefix(err, "give --clusters, and --dbd or --no-dbd, since the earlier ones cannot be read");
    const char *clusters = request->clusters ? request->clusters : earlier->peer.clusters;
    *claims = (struct peer){
        .clusters = clusters && *clusters ? arena_adopt(request->pool, g_ascii_strdown(clusters, -1)) : NULL,
        .runs_dbd = request->runs_dbd || (earlier->peer.runs_dbd && !request->drops_dbd),
        .relay_host = conf->relay_host,
        .relay_port = conf->relay_port};
    return true;
}

/* A new one goes beside BusLogins. */
static const char *hub_folder(const struct request *request)
{
    const char *local = link_local_hub(request->pool, &request->site);
    const char *beside = site_file(request->pool, &request->site, "../hub");

    return local ? local : arena_adopt(request->pool, g_canonicalize_filename(beside, NULL));
}

static const struct hub *plan_hub(const struct request *request, GError **err)
{
    char *port = arena_strdup(request->pool, request->hub_address);
    const char *host = strsep(&port, ":");
    const struct hub *hub = hub_plan(request->pool, hub_folder(request), host, NULL, port, err);

    if (!hub)
        error_prefix(err, "--hub");
    return hub;
}

static void print_bus_commands(const struct bus_site *site)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);

    if (hosts->len == 1)
        printf("Unless it is running, start the bus: skerry bus %s/nats.conf\n", site->logins);
    else
        EACH_ITEM (const char, host, hosts)
            printf("Unless it is running, start the bus on %s: skerry bus %s/nats-%s.conf\n", host, site->logins, host);
}

/* All that init is to do, worked out and checked before anything changes. */
struct plan {
    struct peer claims;
    const char *hub_folder; /* NULL without --hub, as is the next */
    const struct hub *hub;
};

static bool make_plan(const struct request *request, struct plan *plan, GError **err)
{
    *plan = (struct plan){.hub_folder = request->hub_address ? hub_folder(request) : NULL};
    return settle_claims(request, &plan->claims, err) &&
           site_check_init(request->pool, &request->site, &plan->claims, err) &&
           (!plan->hub_folder || (plan->hub = plan_hub(request, err)));
}

bool prepare_init(const struct request *given, GError **err)
{
    if (geteuid() != 0)
        return !(given->makes_database || given->site_name) ||
               error_set(err, ERR__DENIED, "--database and --name need root");

    const char *new_text = NULL;
    g_autoptr(slurm_conf) conf = host_plan_conf(given, &new_text, err);
    struct request request = *given;
    struct plan plan;

    if (!conf)
        return false;
    request_set_conf(&request, conf);
    return make_plan(&request, &plan, err) && host_prepare(&request, new_text, plan.hub_folder, err);
}

bool init_site(const struct request *request, GError **err)
{
    arena *pool = request->pool;
    struct plan plan;

    if (!make_plan(request, &plan, err))
        return false;
    const char *folder = plan.hub_folder;
    const struct card *card = site_init(pool, &request->site, &plan.claims, err);
    if (!card ||
        (folder && !(hub_init(pool, folder, plan.hub, err) && link_join_local(pool, &request->site, folder, err))))
        return false;
    print_bus_commands(&request->site);
    if (folder)
        printf("Unless it is running, start the hub: skerry bus %s/nats.conf\n", folder);
    print_claims(pool, &card->peer);
    if (!request->clusters && !list_contains(plan.claims.clusters, request->conf->cluster_name))
        printf("Cluster %s is not among them: to change them, give --clusters\n", request->conf->cluster_name);
    printf("To join other sites, send them and the hub %s\n", site_card_path(pool, &request->site));
    return true;
}
