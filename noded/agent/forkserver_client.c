#include "noded/agent/forkserver_client.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "common/process/watch.h"
#include "noded/forkserver/request.h"
#include "noded/spool/descriptor.h"

struct forkserver_client {
    const struct agent *agent;
    child_watch *process; /* NULL while there is none */
    descriptor socket;
};

static void disconnect(struct forkserver_client *client)
{
    g_clear_pointer(&client->process, child_watch_forget);
    descriptor_close(g_steal_fd(&client->socket));
}

static void on_forkserver_exit(void *context, int status)
{
    struct forkserver_client *client = context;
    log_error("skerry-step's fork server ended with status %d:%d", WEXITSTATUS(status), WTERMSIG(status));
    client->process = NULL;
    disconnect(client);
}

/* It is given slurm.conf as noded read it, since the file may have been edited since then. */
static bool start_forkserver(struct forkserver_client *client, GError **err)
{
    const GString *text = client->agent->conf->text;
    g_auto(descriptor) conf = descriptor_in_memory(text->str, text->len);
    if (conf < 0 || lseek(conf, 0, SEEK_SET) < 0)
        return error_set_errno(err, "could not pass slurm.conf on to skerry-step");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(err, "could not make a socket for skerry-step");
    g_auto(descriptor) far_end = ends[1];
    const char *arguments[] = {spawn_sibling("skerry-step"), client->agent->conf->path, client->agent->spool->path,
                               NULL};
    const int descriptors[] = {conf, SPAWN_NULL, STDERR_FILENO, [FORKSERVER_DESCRIPTOR] = far_end};
    const struct spawn_spec spec = {arguments, NULL, "/", descriptors, G_N_ELEMENTS(descriptors), .new_session = true};
    client->socket = ends[0];
    client->process = child_watch_start(client->agent->loop, &spec, on_forkserver_exit, client, err);
    if (!client->process)
        disconnect(client);
    return client->process != NULL;
}

struct forkserver_client *forkserver_client_new(const struct agent *agent)
{
    struct forkserver_client *client = g_new(struct forkserver_client, 1);
    *client = (struct forkserver_client){.agent = agent, .socket = -1};
    return client;
}

void forkserver_client_prepare(struct forkserver_client *client)
{
    g_autoptr(GError) err = NULL;
    if (!client->process && !start_forkserver(client, &err))
        log_error("%s", err->message);
}

void forkserver_client_free(struct forkserver_client *client)
{
    disconnect(client);
    g_free(client);
}

bool forkserver_client_launch(struct forkserver_client *client, const Launch *launch, int orders, GError **err)
{
    g_autoptr(GBytes) packed = pb_pack(launch);
    g_auto(descriptor) file = descriptor_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    if (file < 0)
        return error_set_errno(err, "could not pass on the launch");
    struct fork_request request = {launch->components[0]->uid, launch->components[0]->gid, file, orders};
    if (client->process && fork_request_send(client->socket, &request))
        return true;
    disconnect(client);
    return start_forkserver(client, err) &&
           (fork_request_send(client->socket, &request) || error_set_errno(err, "could not reach skerry-step"));
}
