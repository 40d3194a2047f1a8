/* skerry-fedd: the one door through which commands reach the clusters and dbd. */
#include <sodium.h>

#include "common/daemon/daemon.h"
#include "federation/door/door.h"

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
    router *routes = check_user(daemon->conf, err) ? router_open(daemon->loop, daemon->conf, err) : NULL;
    struct door *door = routes ? door_open(daemon->loop, daemon->conf, routes, err) : NULL;
    if (!door || !daemon->conf->relay_host)
        return door;
    door->passage = relay_open(daemon->loop, daemon->conf, router_peers(routes), err);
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
    static const struct daemon_program fedd = {
        .name = "skerry-fedd",
        .summary = "Authenticates commands, and routes their requests to the clusters and to dbd.",
        .start = start,
        .stop = stop,
        .finish = finish,
    };
    return daemon_main(argc, argv, &fedd);
}
