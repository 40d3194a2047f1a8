/* Calling a command. Its host may have addresses that lead nowhere from here, or to another machine, so all are
 * tried, a moment apart, and the first to answer is taken. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "common/stream/private.h"

enum {
    ATTEMPT_GAP_MS = 250,
    PATIENCE_MS = 30000
};

struct dialer {
    uv_timer_t timer;
    stream *link;
    GStrv hosts;
    char **next_host;
    char port[sizeof "4294967295"];
    GBytes *ticket; /* NULL unless the endpoint is a relay */
    GPtrArray *attempts;
    const char *last_failure;
};

struct attempt {
    uv_tcp_t socket;
    uv_connect_t request;
    struct dialer *dialer;
};

static void attempt_close(void *attempt)
{
    uv_close(attempt, (uv_close_cb)g_free);
}

void dialer_abandon(struct dialer *dialer)
{
    g_ptr_array_unref(dialer->attempts);
    g_strfreev(dialer->hosts);
    g_bytes_unref(dialer->ticket);
    uv_close((uv_handle_t *)&dialer->timer, (uv_close_cb)g_free);
}

static void give_up(uv_timer_t *timer)
{
    struct dialer *dialer = (struct dialer *)timer;
    g_autofree char *hosts = g_strjoinv(" or ", dialer->hosts);
    g_autoptr(GError) why = NULL;
    error_set(&why, ERR__UNREACHABLE, "could not connect to port %s of %s: %s", dialer->port, hosts,
              dialer->attempts->len > 0 ? strerror(ETIMEDOUT) : dialer->last_failure);
    stream_end(dialer->link, why);
}

static void try_next_host(uv_timer_t *timer);

static void carry_on(struct dialer *dialer)
{
    bool waiting = dialer->attempts->len > 0;
    if (*dialer->next_host)
        uv_timer_start(&dialer->timer, try_next_host, waiting ? ATTEMPT_GAP_MS : 0, 0);
    else
        uv_timer_start(&dialer->timer, give_up, waiting ? PATIENCE_MS : 0, 0);
}

static int hand_over(struct attempt *attempt, stream *link)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((uv_handle_t *)&attempt->socket, &descriptor);
    descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return descriptor < 0 ? uv_translate_sys_error(errno) : uv_tcp_open(&link->socket, descriptor);
}

static void conclude(struct attempt *attempt, int status)
{
    struct dialer *dialer = attempt->dialer;
    stream *link = dialer->link;
    if (status == 0 && (status = hand_over(attempt, link)) == 0) {
        if (dialer->ticket)
            stream_show_ticket(link, dialer->ticket);
        g_clear_pointer(&link->dialer, dialer_abandon);
        stream_begin(link);
        return;
    }
    dialer->last_failure = uv_strerror(status);
    g_ptr_array_remove(dialer->attempts, attempt);
    carry_on(dialer);
}

static void on_connected(uv_connect_t *request, int status)
{
    if (!uv_is_closing((uv_handle_t *)request->handle))
        conclude((struct attempt *)request->handle, status);
}

static void try_address(struct dialer *dialer, const struct sockaddr *address)
{
    struct attempt *attempt = g_new0(struct attempt, 1);
    attempt->dialer = dialer;
    uv_tcp_init(dialer->timer.loop, &attempt->socket);
    g_ptr_array_add(dialer->attempts, attempt);
    int status = uv_tcp_connect(&attempt->request, &attempt->socket, address, on_connected);
    if (status < 0)
        conclude(attempt, status);
}

static void try_next_host(uv_timer_t *timer)
{
    struct dialer *dialer = (struct dialer *)timer;
    struct addrinfo *found = NULL;
    int status =
        getaddrinfo(*dialer->next_host++, dialer->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        dialer->last_failure = gai_strerror(status);
    for (const struct addrinfo *address = found; address; address = address->ai_next)
        try_address(dialer, address->ai_addr);
    g_clear_pointer(&found, freeaddrinfo);
    carry_on(dialer);
}

stream *stream_connect(uv_loop_t *loop, const Endpoint *endpoint, struct stream_handler handler)
{
    uint8_t key[SEAL_KEY_BYTES] = {0};
    if (endpoint->key.len == sizeof key)
        memcpy(key, endpoint->key.data, sizeof key);

    struct dialer *dialer = g_new0(struct dialer, 1);
    dialer->link = stream_new(loop, key, handler);
    dialer->link->dialer = dialer;
    dialer->link->is_node = true;
    dialer->hosts = dialer->next_host = g_new0(char *, endpoint->n_hosts + 1);
    for (size_t i = 0; i < endpoint->n_hosts; i++)
        dialer->hosts[i] = g_strdup(endpoint->hosts[i]);
    g_snprintf(dialer->port, sizeof dialer->port, "%u", endpoint->port);
    if (endpoint->ticket.len > 0)
        dialer->ticket = g_bytes_new(endpoint->ticket.data, endpoint->ticket.len);
    dialer->attempts = g_ptr_array_new_with_free_func(attempt_close);
    dialer->last_failure = "no address was given";
    uv_timer_init(loop, &dialer->timer);
    carry_on(dialer);
    return dialer->link;
}
