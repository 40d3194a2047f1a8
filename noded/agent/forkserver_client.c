#include "noded/agent/forkserver_client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "noded/forkserver/request.h"
#include "noded/spool/descriptor.h"

struct forkserver_client {
    const struct agent *agent;
    uv_process_t *process; /* NULL while there is none */
    descriptor socket;
};

/* Its handle stays open until it has exited, or nobody would reap it. */
static void disconnect(struct forkserver_client *client)
{
    if (client->process) {
        client->process->data = NULL;
        uv_unref((uv_handle_t *)g_steal_pointer(&client->process));
    }
    descriptor_close(g_steal_fd(&client->socket));
}

static void on_forkserver_exit(uv_process_t *process, int64_t status, int signal)
{
    if (process->data) {
        log_error("skerry-step's fork server ended with status %d:%d", (int)status, signal);
        disconnect(process->data);
    }
    uv_close((uv_handle_t *)process, (uv_close_cb)g_free);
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
    g_autofree char *program = machine_program("skerry-step");
    char *arguments[] = {program, (char *)client->agent->conf->path, client->agent->spool->path, NULL};
    uv_stdio_container_t descriptors[] = {
        [STDIN_FILENO] = {UV_INHERIT_FD, .data.fd = conf},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [FORKSERVER_DESCRIPTOR] = {UV_INHERIT_FD, .data.fd = far_end},
    };
    uv_process_options_t options = {.exit_cb = on_forkserver_exit,
                                    .file = program,
                                    .args = arguments,
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(descriptors),
                                    .stdio = descriptors};
    client->socket = ends[0];
    client->process = g_new0(uv_process_t, 1);
    client->process->data = client;
    int status = uv_spawn(client->agent->loop, client->process, &options);
    if (status == 0)
        return true;
    uv_close((uv_handle_t *)g_steal_pointer(&client->process), (uv_close_cb)g_free);
    disconnect(client);
    return error_set(err, ERR__SYSTEM, "could not start %s: %s", program, uv_strerror(status));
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
