#include "noded/agent/forkserver_client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "noded/forkserver/request.h"
#include "noded/spool/descriptor.h"

struct spawner {
    const struct agent *agent;
    uv_process_t *nursery; /* NULL while there is none */
    descriptor socket;
};

/* Its handle stays open until it has exited, or nobody would reap it. */
static void let_go(struct spawner *spawner)
{
    if (spawner->nursery) {
        spawner->nursery->data = NULL;
        uv_unref((uv_handle_t *)g_steal_pointer(&spawner->nursery));
    }
    descriptor_close(g_steal_fd(&spawner->socket));
}

static void on_nursery_exit(uv_process_t *nursery, int64_t status, int signal)
{
    if (nursery->data) {
        log_error("skerry-step's nursery ended with status %d:%d", (int)status, signal);
        let_go(nursery->data);
    }
    uv_close((uv_handle_t *)nursery, (uv_close_cb)g_free);
}

/* It is given slurm.conf as noded read it, since the file may have been edited since then. */
static bool start_nursery(struct spawner *spawner, GError **err)
{
    const GString *text = spawner->agent->conf->text;
    g_auto(descriptor) conf = descriptor_in_memory(text->str, text->len);
    if (conf < 0 || lseek(conf, 0, SEEK_SET) < 0)
        return error_set_errno(err, "could not pass slurm.conf on to skerry-step");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(err, "could not make a socket for skerry-step");
    g_auto(descriptor) far_end = ends[1];
    g_autofree char *program = machine_program("skerry-step");
    char *arguments[] = {program, (char *)spawner->agent->conf->path, spawner->agent->spool->path, NULL};
    uv_stdio_container_t descriptors[] = {
        [STDIN_FILENO] = {UV_INHERIT_FD, .data.fd = conf},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [HANDOVER_DESCRIPTOR] = {UV_INHERIT_FD, .data.fd = far_end},
    };
    uv_process_options_t options = {.exit_cb = on_nursery_exit,
                                    .file = program,
                                    .args = arguments,
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(descriptors),
                                    .stdio = descriptors};
    spawner->socket = ends[0];
    spawner->nursery = g_new0(uv_process_t, 1);
    spawner->nursery->data = spawner;
    int status = uv_spawn(spawner->agent->loop, spawner->nursery, &options);
    if (status == 0)
        return true;
    uv_close((uv_handle_t *)g_steal_pointer(&spawner->nursery), (uv_close_cb)g_free);
    let_go(spawner);
    return error_set(err, ERR__SYSTEM, "could not start %s: %s", program, uv_strerror(status));
}

struct spawner *spawner_new(const struct agent *agent)
{
    struct spawner *spawner = g_new(struct spawner, 1);
    *spawner = (struct spawner){.agent = agent, .socket = -1};
    return spawner;
}

void spawner_prepare(struct spawner *spawner)
{
    g_autoptr(GError) err = NULL;
    if (!spawner->nursery && !start_nursery(spawner, &err))
        log_error("%s", err->message);
}

void spawner_free(struct spawner *spawner)
{
    let_go(spawner);
    g_free(spawner);
}

bool spawner_spawn(struct spawner *spawner, const Launch *launch, int orders, GError **err)
{
    g_autoptr(GBytes) packed = pb_pack(launch);
    g_auto(descriptor) file = descriptor_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    if (file < 0)
        return error_set_errno(err, "could not pass on the launch");
    struct handover handover = {launch->components[0]->uid, launch->components[0]->gid, file, orders};
    if (spawner->nursery && handover_send(spawner->socket, &handover))
        return true;
    let_go(spawner);
    return start_nursery(spawner, err) &&
           (handover_send(spawner->socket, &handover) || error_set_errno(err, "could not reach skerry-step"));
}
