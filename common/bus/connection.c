/* Sets nats.c up for a daemon, and waits for its callbacks to end. */
#include "common/bus/connection.h"

#include <nats/nats.h>
#include <unistd.h>

#include "common/base/limits.h"
#include "common/bus/logins.h"
#include "common/bus/subject.h"
#include "common/daemon/daemon.h"
#include "common/daemon/log.h"
#include "common/text/list.h"

enum {
    RECONNECT_WAIT_MS = 50,
    FLUSH_WAIT_MS = 1000,
    PING_INTERVAL_MS = 3000,
    MAX_PINGS_OUT = 4,
    WRITE_DEADLINE_MS = 10000,
    MAX_PENDING_MESSAGES = 1 << 20,
    MAX_PENDING_BYTES = 32 * MAX_MESSAGE_BYTES,
};

struct bus_connection {
    struct bus_connection_handler handler;
    char *description;
    struct address self;
    natsOptions *options;
    GThread *dialer;            /* if the first try failed */
    natsConnection *connection; /* NULL until it has first been made; the library then keeps it up */
    natsSubscription *direct;
    natsSubscription *broadcasts;
    int times_up; /* connections made, less those lost: they may be reported out of order */
    int closing;

    /* The connection and each subscription post here after their last callback. */
    uv_sem_t finished;
    unsigned parts;
};

static void on_message(natsConnection *connection G_GNUC_UNUSED, natsSubscription *subscription G_GNUC_UNUSED,
                       natsMsg *message, void *closure)
{
    const bus_connection *link = closure;
    const ProtobufCBinaryData data = {natsMsg_GetDataLength(message), (uint8_t *)natsMsg_GetData(message)};

    if (natsMsg_IsNoResponders(message))
        link->handler.receive(link->handler.context, natsMsg_GetSubject(message), (ProtobufCBinaryData){0});
    else if (data.len > 0)
        link->handler.receive(link->handler.context, natsMsg_GetSubject(message), data);
    natsMsg_Destroy(message);
}

/* nats.c neither sets close-on-exec nor reveals its socket, so every descriptor gets the flag. */
static void on_connected(natsConnection *connection G_GNUC_UNUSED, void *closure)
{
    bus_connection *link = closure;

    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    g_atomic_int_inc(&link->times_up);
    if (!link->handler.receive)
        return;
    log_info("connected to %s", link->description);
    link->handler.connected(link->handler.context);
}

static void on_disconnected(natsConnection *connection G_GNUC_UNUSED, void *closure)
{
    bus_connection *link = closure;

    g_atomic_int_add(&link->times_up, -1);
    if (!g_atomic_int_get(&link->closing))
        log_error("lost %s; reconnecting", link->description);
}

static const char *last_error(natsConnection *connection)
{
    const char *text = NULL;
    const natsStatus status = natsConnection_GetLastError(connection, &text);
    return text && *text ? text : natsStatus_GetText(status);
}

static void on_error(natsConnection *connection, natsSubscription *subscription G_GNUC_UNUSED, natsStatus status,
                     void *closure)
{
    const bus_connection *link = closure;

    if (status != NATS_SLOW_CONSUMER) {
        log_error("%s: %s", link->description, last_error(connection));
        return;
    }
    log_error("dropped messages that came faster than they were handled; resynchronising");
    link->handler.connected(link->handler.context);
}

static void on_finished(void *closure)
{
    uv_sem_post(&((bus_connection *)closure)->finished);
}

G_NORETURN static void give_up(const bus_connection *link, const char *cause)
{
    GError *reason = NULL;

    error_set(&reason, ERR__CREDENTIAL, "cannot use %s: %s", link->description, cause);
    daemon_abort(reason);
}

/* The library gives up by itself only when the server refuses the login or the protocol. */
static void on_closed(natsConnection *connection, void *closure)
{
    bus_connection *link = closure;

    if (!g_atomic_int_get(&link->closing))
        give_up(link, last_error(connection));
    on_finished(link);
}

static void set_options(natsOptions *options, bus_connection *link)
{
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_WAIT_MS);
    natsOptions_SetReconnectJitter(options, RECONNECT_WAIT_MS, RECONNECT_WAIT_MS);
    natsOptions_SetPingInterval(options, PING_INTERVAL_MS);
    natsOptions_SetMaxPingsOut(options, MAX_PINGS_OUT);
    natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS);
    natsOptions_SetReconnectedCB(options, on_connected, link);
    natsOptions_SetDisconnectedCB(options, on_disconnected, link);
    natsOptions_SetErrorHandler(options, on_error, link);
    natsOptions_SetClosedCB(options, on_closed, link);
}

static void set_servers(natsOptions *options, const struct bus_settings *settings)
{
    g_autoptr(arena) pool = arena_new();
    size_t count = 0;
    const char **servers = list_split_in(pool, settings->host, &count);

    for (size_t i = 0; i < count; i++)
        servers[i] = arena_printf(pool, "nats://%s:%u", servers[i], settings->port);
    natsOptions_SetServers(options, servers, (int)count);
}

static natsOptions *options_new(bus_connection *link, const struct bus_settings *settings, bool at_border,
                                const char *password)
{
    g_autofree char *user = g_strconcat(role_name(settings->self.role), at_border ? BORDER_SUFFIX : "", NULL);
    natsOptions *options = NULL;

    link->description = g_strdup_printf("the bus at %s:%u as %s", settings->host, settings->port, user);
    if (natsOptions_Create(&options) != NATS_OK)
        g_error("nats.c could not start");
    set_options(options, link);
    set_servers(options, settings);
    natsOptions_SetUserInfo(options, user, password);
    natsOptions_UseGlobalMessageDelivery(options, !at_border);
    return options;
}

/* Takes the subject. */
static bool subscribe(bus_connection *link, natsSubscription **subscription, char *subject)
{
    const natsStatus status = natsConnection_Subscribe(subscription, link->connection, subject, on_message, link);

    g_free(subject);
    if (status != NATS_OK)
        return false;
    natsSubscription_SetPendingLimits(*subscription, MAX_PENDING_MESSAGES, MAX_PENDING_BYTES);
    link->parts += natsSubscription_SetOnCompleteCB(*subscription, on_finished, link) == NATS_OK;
    return true;
}

/* False if it is worth trying again. */
static bool try_connecting(bus_connection *link)
{
    natsConnection *connection = NULL;
    const natsStatus status = natsConnection_Connect(&connection, link->options);

    if (status == NATS_CONNECTION_AUTH_FAILED)
        give_up(link, nats_GetLastError(NULL));
    if (status != NATS_OK)
        return false;
    link->parts++;
    g_atomic_pointer_set(&link->connection, connection);
    if (link->handler.receive && !(subscribe(link, &link->direct, subject_of_direct_messages(link->self)) &&
                                   subscribe(link, &link->broadcasts, subject_of_broadcasts(link->self))))
        give_up(link, nats_GetLastError(NULL));
    on_connected(connection, link);
    return true;
}

/* Not left to the library, which gives up for good if a server takes its first call and then does not answer, as one
 * does that is starting, stopping or hung. */
static void *keep_dialing(void *data)
{
    bus_connection *link = data;

    while (!g_atomic_int_get(&link->closing) && !try_connecting(link))
        g_usleep(g_random_int_range(RECONNECT_WAIT_MS, 2 * RECONNECT_WAIT_MS) * G_TIME_SPAN_MILLISECOND);
    return NULL;
}

bus_connection *bus_connection_open(const struct bus_settings *settings, bool at_border,
                                    struct bus_connection_handler handler, GError **err)
{
    g_autofree char *password = logins_read(settings->logins, settings->self.role, err);
    if (!password)
        return NULL;

    bus_connection *link = g_new0(bus_connection, 1);
    link->handler = handler;
    link->self = settings->self;
    link->options = options_new(link, settings, at_border, password);
    uv_sem_init(&link->finished, 0);
    if (handler.receive && try_connecting(link))
        return link;
    if (handler.receive)
        log_info("waiting for %s", link->description);
    link->dialer = g_thread_new("bus", keep_dialing, link);
    return link;
}

void bus_connection_close(bus_connection *link)
{
    g_atomic_int_set(&link->closing, true);
    g_clear_pointer(&link->dialer, g_thread_join);
    natsConnection_Close(link->connection);
    for (; link->parts > 0; link->parts--)
        uv_sem_wait(&link->finished);
    natsSubscription_Destroy(link->direct);
    natsSubscription_Destroy(link->broadcasts);
    natsConnection_Destroy(link->connection);
    natsOptions_Destroy(link->options);
    uv_sem_destroy(&link->finished);
    g_free(link->description);
    g_free(link);
}

bool bus_connection_is_up(bus_connection *link)
{
    return g_atomic_int_get(&link->times_up) > 0;
}

bool bus_connection_publish(bus_connection *link, const char *subject, const char *return_subject, GBytes *data)
{
    natsConnection *connection = g_atomic_pointer_get(&link->connection);
    if (!connection || natsConnection_Status(connection) != NATS_CONN_STATUS_CONNECTED)
        return false;
    const ProtobufCBinaryData bytes = pb_bytes(data);
    const int size = (int)bytes.len;
    const natsStatus status = return_subject
                                  ? natsConnection_PublishRequest(connection, subject, return_subject, bytes.data, size)
                                  : natsConnection_Publish(connection, subject, bytes.data, size);
    if (status != NATS_OK)
        log_error("could not publish to %s: %s", subject, natsStatus_GetText(status));
    return true;
}

void bus_connection_flush(bus_connection *link)
{
    natsConnection *connection = g_atomic_pointer_get(&link->connection);
    if (connection && natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_FlushTimeout(connection, FLUSH_WAIT_MS);
}
