/* skerry-fedd: the one door through which commands reach the clusters and dbd. */
#include <sodium.h>

#include "common/daemon/daemon.h"
#include "federation/door/door.h"

static char *own_host;

/* Commands restrict their credentials to SlurmUser, so nobody else could read them. */
static bool check_user(const struct conf *conf, GError **err)
{
    if (g_strcmp0(g_get_user_name(), conf->slurm_user) == 0)
        return true;
    return error_set(err, ERR__DENIED, "cannot run as \"%s\": SlurmUser is \"%s\"", g_get_user_name(),
                     conf->slurm_user);
}

static void *start(const struct daemon *daemon, GError **err)
{
    if (sodium_init() < 0)
        g_error("libsodium could not start");
    const char *hosts = own_host ? own_host : daemon->conf->fedd_host;
    router *routes = check_user(daemon->conf, err) ? router_open(daemon->loop, daemon->conf, own_host, err) : NULL;
    struct door *door = routes ? door_open(daemon->loop, daemon->conf, hosts, routes, err) : NULL;
    if (!door || !daemon->conf->relay_host)
        return door;
    door->passage = relay_open(daemon->loop, daemon->conf, hosts, router_peers(routes), err);
    return door->passage ? door : NULL;
}

static void stop(void *state)
{
    struct door *door = state;

    door_close(door);
    g_clear_pointer(&door->passage, relay_close);
    router_close(door->routes);
}

static void finish(void *state)
{
    struct door *door = state;

    router_free(door->routes);
    door_free(door);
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
