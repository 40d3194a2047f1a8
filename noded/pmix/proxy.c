#include "noded/pmix/proxy.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/stream/stream.h"
#include "noded/mpi/pmix_listener.h"
#include "noded/pmix/peer.h"
#include "noded/spool/descriptor.h"

struct connection {
    int task;
    uint16_t server_port;
};

static bool pass_on(int from, int to)
{
    uint8_t chunk[STREAM_CHUNK_BYTES];
    ssize_t size = read(from, chunk, sizeof chunk);
    return size > 0 && descriptor_write(to, chunk, size);
}

/* Both ends have a thread that always reads, so a write may block. */
static void *relay(void *context)
{
    g_autofree struct connection *connection = context;
    g_auto(descriptor) task = connection->task;
    g_auto(descriptor) server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, htons(connection->server_port), {htonl(INADDR_LOOPBACK)}};
    struct pollfd ends[] = {{task, POLLIN}, {server, POLLIN}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bool open = connect(server, (struct sockaddr *)&address, sizeof address) == 0;
    while (open && poll(ends, G_N_ELEMENTS(ends), -1) > 0)
        open = (!ends[0].revents || pass_on(task, server)) && (!ends[1].revents || pass_on(server, task));
    return NULL;
}

/* Takes the place of the C library's, in the PMIx library too: its own port is as open to other users as the step's. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's are reserved names
int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict size)
{
    int connection = accept4(listener, address, size, SOCK_CLOEXEC);
    if (connection < 0 || peer_is_user(connection, geteuid()))
        return connection;
    close(connection);
    errno = ECONNABORTED;
    return -1;
}

static void *accept_tasks(void *server_port)
{
    fcntl(PMIX_LISTENER_DESCRIPTOR, F_SETFL, 0); /* the shepherd's loop left it non-blocking */
    for (int task; (task = accept(PMIX_LISTENER_DESCRIPTOR, NULL, NULL)) >= 0 || errno == ECONNABORTED;) {
        if (task < 0)
            continue;
        struct connection connection = {task, GPOINTER_TO_UINT(server_port)};
        g_thread_unref(g_thread_new("relay", relay, g_memdup2(&connection, sizeof connection)));
    }
    close(PMIX_LISTENER_DESCRIPTOR);
    return NULL;
}

void proxy_start(uint16_t server_port)
{
    g_thread_unref(g_thread_new("accept", accept_tasks, GUINT_TO_POINTER(server_port)));
}
