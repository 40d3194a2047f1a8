/* Finding free ports. */
#include "cli/system/ports.h"

#include <arpa/inet.h>
#include <unistd.h>

/* Below the ports of outgoing connections, so that none takes a service's port while the service is restarting. */
#define FIRST_PORT 10000
#define PORT_COUNT 10000
#define ATTEMPTS 1000

static struct sockaddr_in address_of(const char *host, unsigned port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {inet_addr(host)}};
}

static void allow_reuse(int holder)
{
    setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
}

/* The socket stays open. A server, which asks to reuse the address, can share it with one that does not listen. */
static bool hold(unsigned port, bool used_before)
{
    const struct sockaddr_in address = address_of(LOOPBACK, port);
    const int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    /* The last server's connections may linger. */
    if (used_before)
        allow_reuse(holder);
    if (bind(holder, (const struct sockaddr *)&address, sizeof address) < 0) {
        close(holder);
        return false;
    }
    allow_reuse(holder);
    return true;
}

bool port_reserve(unsigned *port, GError **err)
{
    if (*port != 0 && hold(*port, true))
        return true;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        *port = g_random_int_range(FIRST_PORT, FIRST_PORT + PORT_COUNT);
        if (hold(*port, false))
            return true;
    }
    return error_set_errno(err, "could not find a free port on " LOOPBACK);
}

bool port_answers(const char *host, unsigned port, GError **err)
{
    const struct sockaddr_in address = address_of(host, port);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected = connect(probe, (const struct sockaddr *)&address, sizeof address) == 0 ||
                           error_set_errno(err, "nothing answers on port %u", port);

    close(probe);
    return connected;
}
