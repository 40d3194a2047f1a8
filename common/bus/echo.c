/* The daemon is deaf while no echo comes at all, and while none comes through a server that is still connected: that
 * server hangs, or has no route to the daemon's own. One that is dead has no clients, and so hides nobody. */
#include "common/bus/echo.h"

#include "common/base/each.h"
#include "common/bus/connection.h"
#include "common/bus/subject.h"
#include "common/daemon/log.h"
#include "common/text/list.h"

enum {
    ECHO_MS = 500,
    OVERDUE_MS = 1500,
    /* The clients of a server that hangs give it up as much as a ping apart, and may then try another that hangs. */
    RECOVERY_MS = 5000,
};

struct server {
    const char *host; /* interned */
    bus_connection *connection;
    char *subject;
    int64_t due_at; /* when its next echo is overdue */
};

struct bus_echo {
    uv_timer_t timer; /* first, so that either pointer gives the other */
    GPtrArray *servers;
    GBytes *packed;
    int64_t due_at; /* likewise, for an echo through any */
    int64_t deaf_until;
    int64_t asked_at;
};

static int64_t steady_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static void check_overdue(bus_echo *echo)
{
    const int64_t now = steady_ms();
    const char *overdue = now > echo->due_at ? "any server" : NULL;

    EACH_ITEM (struct server, server, echo->servers) {
        if (!bus_connection_is_up(server->connection))
            server->due_at = now + OVERDUE_MS;
        else if (now > server->due_at && !overdue)
            overdue = server->host;
    }
    if (!overdue)
        return;
    log_recurring_error("hearing nothing on the bus through %s; nobody's silence counts meanwhile", overdue);
    echo->deaf_until = now + RECOVERY_MS;
}

static void send_echoes(uv_timer_t *timer)
{
    bus_echo *echo = (bus_echo *)timer;

    check_overdue(echo);
    EACH_ITEM (const struct server, server, echo->servers)
        if (bus_connection_is_up(server->connection))
            bus_connection_publish(server->connection, server->subject, NULL, echo->packed);
}

void bus_echo_receive(bus_echo *echo, const struct message *message)
{
    check_overdue(echo);
    EACH_ITEM (struct server, server, echo->servers)
        if (server->host == message->from.instance)
            echo->due_at = server->due_at = steady_ms() + OVERDUE_MS;
}

bool bus_echo_was_deaf(bus_echo *echo)
{
    check_overdue(echo);
    const bool was_deaf = echo->deaf_until > echo->asked_at;
    echo->asked_at = steady_ms();
    return was_deaf;
}

static void server_free(void *item)
{
    struct server *server = item;

    bus_connection_close(server->connection);
    g_free(server->subject);
    g_free(server);
}

static bool add_server(bus_echo *echo, struct bus_settings settings, const char *host, GError **err)
{
    struct address sender = settings.self;

    settings.host = sender.instance = g_intern_string(host);
    struct server server = {settings.host,
                            bus_connection_open(&settings, false, (struct bus_connection_handler){0}, err)};
    if (!server.connection)
        return false;
    server.subject = subject_of(settings.self, sender);
    echo->due_at = server.due_at = steady_ms() + OVERDUE_MS;
    g_ptr_array_add(echo->servers, g_memdup2(&server, sizeof server));
    return true;
}

bus_echo *bus_echo_open(uv_loop_t *loop, const struct bus_settings *settings, GError **err)
{
    g_autoptr(GPtrArray) hosts = list_split(settings->host);
    bus_echo *echo = g_new0(bus_echo, 1);
    Envelope envelope = ENVELOPE__INIT;

    envelope.verb = VERB__BUS_ECHO;
    envelope_stamp(&envelope);
    echo->packed = pb_pack(&envelope);
    echo->servers = g_ptr_array_new_with_free_func(server_free);
    uv_timer_init(loop, &echo->timer);
    EACH_ITEM (const char, host, hosts) {
        if (!add_server(echo, *settings, host, err)) {
            bus_echo_close(echo);
            return NULL;
        }
    }
    uv_timer_start(&echo->timer, send_echoes, 0, ECHO_MS);
    return echo;
}

void bus_echo_close(bus_echo *echo)
{
    g_ptr_array_unref(echo->servers);
    g_bytes_unref(echo->packed);
    uv_close((uv_handle_t *)&echo->timer, (uv_close_cb)g_free);
}
