/* skerry-fedd: the daemon through which commands reach the clusters and dbd. */
#include <sodium.h>

#include "common/daemon/daemon.h"
#include "common/text/list.h"
#include "federation/metrics/metrics.h"
#include "federation/server/server.h"

static char *own_host;

/* Commands restrict their credentials to SlurmUser, so nobody else could read them. */
static bool check_user(const struct conf *conf, GError **err)
{
    if (g_strcmp0(g_get_user_name(), conf->slurm_user) == 0)
        return true;
    return error_set(err, ERR__DENIED, "cannot run as \"%s\": SlurmUser is \"%s\"", g_get_user_name(),
                     conf->slurm_user);
}

struct fedd {
    struct server *server;
    metrics *metrics_server; /* NULL unless MetricsPort is set */
};

static const char *metrics_hosts(const struct conf *conf)
{
    return own_host && list_contains(conf->metrics_host, own_host) ? own_host : conf->metrics_host;
}

static void *start(const struct daemon *daemon, GError **err)
{
    if (sodium_init() < 0)
        g_error("libsodium could not start");
    const struct conf *conf = daemon->conf;
    const char *hosts = own_host ? own_host : conf->fedd_host;
    router *routes = check_user(conf, err) ? router_open(daemon->loop, conf, own_host, err) : NULL;
    struct fedd self = {routes ? server_open(daemon->loop, conf, hosts, routes, err) : NULL};
    if (!self.server)
        return NULL;
    if (conf->relay_host && !(self.server->relay = relay_open(daemon->loop, conf, hosts, routes, err)))
        return NULL;
    if (conf->metrics_port &&
        !(self.metrics_server = metrics_open(daemon->loop, metrics_hosts(conf), conf->metrics_port, routes, err)))
        return NULL;
    return g_memdup2(&self, sizeof self);
}

static void stop(void *state)
{
    const struct fedd *self = state;

    if (self->metrics_server)
        metrics_close(self->metrics_server);
    server_close(self->server);
    g_clear_pointer(&self->server->relay, relay_close);
    router_close(self->server->routes);
}

static void finish(void *state)
{
    struct fedd *self = state;

    router_free(self->server->routes);
    server_free(self->server);
    g_free(self->metrics_server);
    g_free(self);
}

int main(int argc, char **argv)
{
    static const GOptionEntry options[] = {
        {"host", 0, 0, G_OPTION_ARG_STRING, &own_host, "Be this FeddHost only, where one host has several", "NAME"},
        {0},
    };
    static const struct daemon_program fedd = {
        .name = "skerry-fedd",
        .summary = "Authenticates commands, and routes their requests to the clusters and to dbd.",
        .options = options,
        .start = start,
        .stop = stop,
        .finish = finish,
    };
    return daemon_main(argc, argv, &fedd);
}
