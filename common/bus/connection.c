/* Keeps a daemon connected, on a thread of its own. Reconnecting is not left to nats.c, which would go on with the
 * login and the authorities that it began with, and gives up for good on a server that refuses it or does not answer.
 */
#include "common/bus/connection.h"

#include <unistd.h>

#include "common/base/limits.h"
#include "common/bus/dialer.h"
#include "common/bus/logins.h"
#include "common/bus/subject.h"
#include "common/daemon/daemon.h"
#include "common/daemon/log.h"

enum {
    RECONNECT_WAIT_MS = 50,
    MAX_REFUSED_WAIT_MS = 800,
    FIRST_LOGIN_SECONDS = 3,
    FLUSH_WAIT_MS = 1000,
    PING_INTERVAL_MS = 3000,
    MAX_PINGS_OUT = 4,
    WRITE_DEADLINE_MS = 10000,
    MAX_PENDING_MESSAGES = 1 << 20,
    MAX_PENDING_BYTES = 32 * MAX_MESSAGE_BYTES,
};

struct bus_connection {
    struct bus_connection_handler handler;
    struct bus_refusal_handler on_refusal;
    char *description;
    struct address self;
    bool at_border;
    dialer *dial;
    GThread *thread;
    int64_t must_log_in_by; /* or the daemon exits; INT64_MAX once it has, or if it need not */
    int is_up;
    int closing;

    GRWLock lock;               /* read to use the connection, and written to replace it */
    natsConnection *connection; /* NULL between one and the next */
    natsSubscription *direct;
    natsSubscription *broadcasts;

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

static void on_closed(natsConnection *connection G_GNUC_UNUSED, void *closure)
{
    on_finished(closure);
}

static void set_options(natsOptions *options, void *context)
{
    bus_connection *link = context;

    natsOptions_SetSendAsap(options, true);
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetPingInterval(options, PING_INTERVAL_MS);
    natsOptions_SetMaxPingsOut(options, MAX_PINGS_OUT);
    natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS);
    natsOptions_SetErrorHandler(options, on_error, link);
    natsOptions_SetClosedCB(options, on_closed, link);
    natsOptions_UseGlobalMessageDelivery(options, !link->at_border);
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

static natsConnection *replace_connection(bus_connection *link, natsConnection *connection)
{
    g_autoptr(GRWLockWriterLocker) locked G_GNUC_UNUSED = g_rw_lock_writer_locker_new(&link->lock);
    natsConnection *earlier = link->connection;

    link->connection = connection;
    g_atomic_int_set(&link->is_up, connection != NULL);
    return earlier;
}

static bool listen_on(bus_connection *link)
{
    if (!subscribe(link, &link->direct, subject_of_direct_messages(link->self)) ||
        !subscribe(link, &link->broadcasts, subject_of_broadcasts(link->self)))
        return false;
    log_info("connected to %s", link->description);
    link->handler.connected(link->handler.context);
    return true;
}

static bool try_connecting(bus_connection *link, GError **err)
{
    natsConnection *connection = dialer_connect(link->dial, err);

    if (!connection)
        return false;
    /* nats.c neither sets close-on-exec nor reveals its socket, so every descriptor gets the flag. */
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    link->must_log_in_by = INT64_MAX;
    link->parts = 1;
    replace_connection(link, connection);
    if (g_atomic_int_get(&link->closing) || (link->handler.receive && !listen_on(link)))
        natsConnection_Close(connection);
    return true;
}

static void wait_until_lost(bus_connection *link)
{
    uv_sem_wait(&link->finished);
    natsConnection *connection = replace_connection(link, NULL);

    if (!g_atomic_int_get(&link->closing))
        log_error("lost %s; reconnecting", link->description);
    while (--link->parts > 0)
        uv_sem_wait(&link->finished);
    g_clear_pointer(&link->direct, natsSubscription_Destroy);
    g_clear_pointer(&link->broadcasts, natsSubscription_Destroy);
    natsConnection_Destroy(connection);
}

/* A daemon that starts with the wrong login has most likely been set up wrongly, and had better say so by exiting. */
static void take_refusal(const bus_connection *link, GError *refusal)
{
    error_prefix(&refusal, "cannot use %s", link->description);
    if (error_code(refusal) == ERR__CREDENTIAL && g_get_monotonic_time() > link->must_log_in_by)
        daemon_abort(refusal);
    log_recurring_error("%s", refusal->message);
    if (link->on_refusal.refresh)
        link->on_refusal.refresh(link->on_refusal.context);
}

/* Each refusal costs the server a handshake, so those tries grow further apart. */
static void reconnect(bus_connection *link)
{
    for (int wait_ms = RECONNECT_WAIT_MS; !g_atomic_int_get(&link->closing);) {
        g_autoptr(GError) err = NULL;

        if (try_connecting(link, &err))
            return;
        const bool is_refused = error_code(err) != ERR__UNREACHABLE;
        if (is_refused)
            take_refusal(link, err);
        wait_ms = is_refused ? MIN(2 * wait_ms, MAX_REFUSED_WAIT_MS) : RECONNECT_WAIT_MS;
        g_usleep(g_random_int_range(wait_ms, 2 * wait_ms) * G_TIME_SPAN_MILLISECOND);
    }
}

static void *stay_connected(void *data)
{
    bus_connection *link = data;

    if (!link->connection)
        reconnect(link);
    while (link->connection) {
        /* No refusal will tell a daemon that trusts two authorities that one has been withdrawn. */
        if (link->on_refusal.refresh && dialer_is_rotating(link->dial))
            link->on_refusal.refresh(link->on_refusal.context);
        wait_until_lost(link);
        reconnect(link);
    }
    return NULL;
}

bus_connection *bus_connection_open(const struct bus_settings *settings, bool at_border,
                                    struct bus_connection_handler handler, GError **err)
{
    g_autofree char *user = g_strconcat(role_name(settings->self.role), at_border ? BORDER_SUFFIX : "", NULL);
    g_autofree bus_connection *link = g_new0(bus_connection, 1);
    const bool may_give_up = handler.receive && !at_border && !settings->on_refusal.refresh;

    link->at_border = at_border;
    link->dial = dialer_new(settings, user, set_options, link, err);
    if (!link->dial)
        return NULL;
    link->handler = handler;
    link->on_refusal = settings->on_refusal;
    link->self = settings->self;
    link->description = g_strdup_printf("the bus at %s:%u as %s", settings->host, settings->port, user);
    link->must_log_in_by = may_give_up ? g_get_monotonic_time() + FIRST_LOGIN_SECONDS * G_TIME_SPAN_SECOND : INT64_MAX;
    g_rw_lock_init(&link->lock);
    uv_sem_init(&link->finished, 0);
    if (handler.receive && !try_connecting(link, NULL))
        log_info("waiting for %s", link->description);
    link->thread = g_thread_new("bus", stay_connected, link);
    return g_steal_pointer(&link);
}

void bus_connection_close(bus_connection *link)
{
    g_atomic_int_set(&link->closing, true);
    g_rw_lock_reader_lock(&link->lock);
    natsConnection_Close(link->connection);
    g_rw_lock_reader_unlock(&link->lock);
    g_thread_join(link->thread);
    dialer_free(link->dial);
    g_rw_lock_clear(&link->lock);
    uv_sem_destroy(&link->finished);
    g_free(link->description);
    g_free(link);
}

bool bus_connection_is_up(bus_connection *link)
{
    return g_atomic_int_get(&link->is_up);
}

bool bus_connection_publish(bus_connection *link, const char *subject, const char *return_subject, GBytes *data)
{
    g_autoptr(GRWLockReaderLocker) locked G_GNUC_UNUSED = g_rw_lock_reader_locker_new(&link->lock);
    natsConnection *connection = link->connection;
    if (natsConnection_Status(connection) != NATS_CONN_STATUS_CONNECTED)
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
    g_autoptr(GRWLockReaderLocker) locked G_GNUC_UNUSED = g_rw_lock_reader_locker_new(&link->lock);

    if (natsConnection_Status(link->connection) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_FlushTimeout(link->connection, FLUSH_WAIT_MS);
}
