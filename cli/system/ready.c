/* Talking to a system that is starting, as any command would. */
#include "cli/system/ready.h"

#include <unistd.h>

#include "cli/command/command.h"
#include "cli/system/confs.h"
#include "cli/system/ports.h"
#include "cli/system/sites.h"
#include "cli/system/wait.h"
#include "common/base/each.h"
#include "common/client/admin.h"
#include "common/client/client.h"
#include "proto/admin.pb-c.h"

#define FEDERATION "skerry"
#define EDIT_TIMEOUT_SECONDS 60

/* A connection like that of a user who is logged in to the cluster. */
static client *open_at(const struct system *system, const struct cluster *cluster, unsigned timeout, GError **err)
{
    g_setenv("SLURM_CONF", confs_cluster_path(system, cluster), true);

    client *link = port_answers(LOOPBACK, cluster->site->fedd_port, err) ? command_open_client(err) : NULL;
    if (link)
        client_set_timeout(link, timeout);
    return link;
}

static bool check_nodes(void *context, const void *page, GError **err)
{
    const struct cluster *cluster = context;
    const NodePage *nodes = page;

    for (size_t at = 0; at < nodes->n_nodes; at++) {
        const NodeView *node = nodes->nodes[at];

        if (!node->responding || node->daemon_start_time < cluster->noded_since)
            return error_set(err, ERR__UNREACHABLE, "node %s of %s has not registered", node->name, cluster->name);
    }
    return true;
}

static bool cluster_is_ready(struct system *system, const void *subject, GError **err)
{
    const struct cluster *cluster = subject;
    g_autoptr(arena) pool = arena_new();
    g_autoptr(client) link = open_at(system, cluster, 0, err);
    const ClusterBeacon *beacon = link ? client_call(link, pool, (struct call){VERB__PING}, err) : NULL;
    const struct call list_nodes = {VERB__NODE_LIST, .request = PB_NEW(pool, node_query)};

    if (!beacon)
        return false;
    if (!beacon->policy)
        return error_set(err, ERR__UNREACHABLE, "%s has no policy from dbd", cluster->name);
    for (size_t at = 0; at < beacon->n_controllers; at++)
        if (!beacon->controllers[at]->up)
            return error_set(err, ERR__UNREACHABLE, "no controller of %s stands by", cluster->name);
    return client_list(link, NULL, list_nodes, check_nodes, (void *)cluster, err) &&
           (!system->has_sites || sites_are_linked(system, link, err));
}

static bool database_answers(struct system *system, const void *subject G_GNUC_UNUSED, GError **err)
{
    g_autoptr(client) link = open_at(system, system->clusters->pdata[0], 0, err);
    g_autoptr(arena) pool = arena_new();

    return link && client_call(link, pool, (struct call){VERB__DBD_PING}, err);
}

bool ready_wait(struct system *system, GError **err)
{
    if (!wait_until(system, database_answers, NULL, err))
        return false;
    EACH_ITEM (const struct cluster, cluster, system->clusters)
        if (!wait_until(system, cluster_is_ready, cluster, err))
            return false;
    return true;
}

/* As "sacctmgr -i add ENTITY NAME KEY=VALUE", which returns once the controllers have stored it. */
static bool add(const struct system *system, const char *entity, const char *name, Term *setting, GError **err)
{
    g_autoptr(client) link = open_at(system, system->clusters->pdata[0], EDIT_TIMEOUT_SECONDS, err);
    AdminEdit *edit = PB_NEW(system->pool, admin_edit);

    edit->action = ADMIN_EDIT__ACTION__ADD;
    edit->entity = entity;
    PB_ADD(system->pool, edit, conditions, term_equal(system->pool, "Name", name));
    PB_ADD(system->pool, edit, conditions, setting);
    return (link && client_call(link, system->pool, (struct call){VERB__ADMIN_EDIT, .request = edit}, err)) ||
           error_prefix(err, "could not add %s \"%s\"", entity, name);
}

bool ready_set_up(struct system *system, GError **err)
{
    Term *members = term_equal(system->pool, "Clusters", system_cluster_names(system));

    if (system->clusters->len > 1 && !add(system, "federation", FEDERATION, members, err))
        return false;
    return geteuid() == 0 || add(system, "user", system->user, term_equal(system->pool, "Account", "root"), err);
}
