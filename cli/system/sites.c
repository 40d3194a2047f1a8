/* Sets up the hub, the sites' keys and their trust in one another. */
#include "cli/system/sites.h"

#include "cli/site_setup/hub.h"
#include "cli/site_setup/link.h"
#include "cli/site_setup/trust.h"
#include "cli/system/confs.h"
#include "cli/system/ports.h"
#include "common/base/each.h"

static const char *hub_folder(const struct system *system)
{
    return system_path(system, "bus-" HUB_NAME);
}

static struct card *join_hub(const struct system *system, const struct site *site, GError **err)
{
    const struct bus_site bus = confs_bus_site(system, site);
    const struct peer claims = {.clusters = site->name,
                                .runs_dbd = site == system->sites->pdata[0],
                                .relay_host = LOOPBACK,
                                .relay_port = site->relay_port};
    struct card *card = site_init(system->pool, &bus, &claims, err);

    return card && link_join_local(system->pool, &bus, hub_folder(system), err) ? card : NULL;
}

static bool trust_others(const struct system *system, const struct site *site, const GPtrArray *cards, GError **err)
{
    const struct bus_site bus = confs_bus_site(system, site);
    const struct grants grants = {system_exists(system) ? NULL : "same"};

    EACH_ITEM (const struct card, card, cards) {
        if (g_str_equal(card->peer.site, site->name) ||
            (system_exists(system) && !site_trusts(system->pool, &bus, card->peer.site)))
            continue;
        const struct trust *trust = trust_prepare(system->pool, &bus, card, &grants, err);
        if (!trust || !trust_save(system->pool, &bus, trust, err))
            return false;
    }
    return true;
}

bool sites_link(struct system *system, GError **err)
{
    g_autoptr(GPtrArray) cards = g_ptr_array_new();

    if (!port_reserve(&system->hub_port, err) ||
        !hub_init(system->pool, hub_folder(system), &(struct hub){LOOPBACK, LOOPBACK, system->hub_port}, err))
        return false;
    EACH_ITEM (const struct site, site, system->sites) {
        struct card *card = join_hub(system, site, err);
        if (!card)
            return false;
        g_ptr_array_add(cards, card);
    }
    EACH_ITEM (const struct site, site, system->sites)
        if (!trust_others(system, site, cards, err))
            return false;
    return true;
}

bool sites_load(struct system *system, GError **err)
{
    const struct hub *hub = hub_load(system->pool, hub_folder(system), err);

    if (hub)
        system->hub_port = hub->port;
    return hub;
}

static bool trusts(const struct system *system, const char *name, const char *other)
{
    EACH_ITEM (const struct site, site, system->sites) {
        const struct bus_site bus = confs_bus_site(system, site);
        if (g_str_equal(site->name, name))
            return site_trusts(system->pool, &bus, other);
    }
    return false;
}

static bool should_hear(const struct system *system, const char *site, const char *other)
{
    return g_str_equal(site, other) || (trusts(system, site, other) && trusts(system, other, site));
}

static bool are_heard(const struct system *system, const char *site, ClusterEntry *const *entries, size_t count,
                      GError **err)
{
    const struct site *home = system->sites->pdata[0]; /* dbd has no site until it has been heard */

    for (size_t i = 0; i < count; i++) {
        if (!should_hear(system, site, entries[i]->site ? entries[i]->site : home->name))
            continue;
        if (entries[i]->rejection)
            return error_set(err, ERR__UNREACHABLE, "%s", entries[i]->rejection);
        if (!entries[i]->reachable || entries[i]->is_one_way)
            return error_set(err, ERR__UNREACHABLE, "site %s does not hear %s", site, entries[i]->name);
    }
    return true;
}

bool sites_are_linked(const struct system *system, client *link, GError **err)
{
    const Directory *directory = client_directory(link, err);

    return directory && are_heard(system, directory->site, directory->fedds, directory->n_fedds, err) &&
           are_heard(system, directory->site, directory->clusters, directory->n_clusters, err) &&
           are_heard(system, directory->site, &directory->dbd, 1, err);
}
