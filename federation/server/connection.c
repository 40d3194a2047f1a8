/* A connection goes from CONNECTED through AUTHENTICATING to READY, and then round READY, DELAYED, ASKING and
 * ANSWERING. Nothing that it sends is unpacked before its credential has been checked. */
#include "federation/server/connection.h"

#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "common/daemon/log.h"
#include "common/wire/credential.h"
#include "federation/server/node_files.h"

enum {
    HANDSHAKE_MS = 5000,
    TRANSFER_MS = 60000, /* to finish sending a request, or reading a reply */
    TCP_KEEPALIVE_SECONDS = 60,
    HOST_NAME_POLL_MS = 2,
};

enum stage {
    CONNECTED,
    AUTHENTICATING, /* a worker has the credential, or is looking its user up */
    READY,
    DELAYED, /* by its user's rate */
    ASKING,
    ANSWERING,
    CLOSED,
};

struct connection {
    struct server *server;
    GList queue_link;
    enum stage stage;
    unsigned references; /* its handles and its worker */
    uv_tcp_t socket;
    uv_timer_t timer;
    GByteArray *incoming;
    GByteArray *outgoing;

    /* The worker's, while AUTHENTICATING. */
    uv_work_t check;
    uv_async_t looked_up;
    int is_abandoned; /* atomic */
    arena *identity_pool;
    const char *credential_text;
    struct credential credential;
    Caller *caller;
    GError *refusal;

    /* Once it is known who is calling. */
    struct wire_cipher cipher;
    struct user_limits *limits;
    size_t charged;
    arena *request_pool;
    struct routed_request routed;
    GList waiting_link; /* its data is set while it is there */
    bool is_in_progress;
};

struct output {
    uv_write_t write;
    GByteArray *bytes;
    bool is_reply;
};

static void start_reading(connection *link);
static void take_incoming(connection *link);
static void ask(uv_timer_t *timer);

static void release(connection *link)
{
    if (--link->references > 0)
        return;
    g_byte_array_unref(link->incoming);
    g_byte_array_unref(link->outgoing);
    g_clear_pointer(&link->request_pool, arena_free);
    g_clear_error(&link->refusal);
    arena_free(link->identity_pool);
    g_free(link);
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

static void charge(connection *link, size_t bytes)
{
    link->limits->bytes += bytes - link->charged;
    link->charged = bytes;
}

static void make_way(connection *link)
{
    struct user_limits *limits = link->limits;

    if (g_steal_pointer(&link->waiting_link.data))
        g_queue_unlink(&limits->waiting, &link->waiting_link);
    if (!link->is_in_progress)
        return;
    link->is_in_progress = false;
    if (g_queue_is_empty(&limits->waiting)) {
        limits->in_progress--;
        return;
    }
    connection *next = g_steal_pointer(&g_queue_pop_head_link(&limits->waiting)->data);
    next->is_in_progress = true;
    uv_timer_start(&next->timer, ask, 0, 0);
}

void connection_close(connection *link)
{
    if (link->stage == CLOSED)
        return;
    link->stage = CLOSED;
    g_atomic_int_set(&link->is_abandoned, true);
    g_queue_unlink(link->limits ? &link->server->authenticated : &link->server->unauthenticated, &link->queue_link);
    if (link->limits) {
        router_cancel(link->server->routes, &link->routed);
        charge(link, 0);
        link->limits->connections--;
        make_way(link);
    }
    uv_close((uv_handle_t *)&link->socket, on_closed);
    uv_close((uv_handle_t *)&link->timer, on_closed);
}

static void refuse(connection *link, const GError *reason)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    Failure failure = FAILURE__INIT;
    const bool is_known = link->stage >= READY;

    log_info("refused a connection%s%s: %s", is_known ? " of " : "", is_known ? link->caller->user : "",
             reason->message);
    failure.code = error_code(reason);
    failure.message = reason->message;
    g_autoptr(GBytes) packed = pb_pack(&failure);
    wire_append(frame, WIRE_REFUSAL, pb_bytes(packed));
    uv_try_write((uv_stream_t *)&link->socket, &(uv_buf_t){.base = (char *)frame->data, .len = frame->len}, 1);
    connection_close(link);
}

static void on_stalled(uv_timer_t *timer)
{
    g_autoptr(GError) reason = NULL;

    error_set(&reason, ERR__UNREACHABLE, "it stalled in the middle of a frame, or sent none");
    refuse(timer->data, reason);
}

static void await_request(connection *link)
{
    link->stage = READY;
    link->routed.request = NULL;
    g_clear_pointer(&link->request_pool, arena_free);
    charge(link, 0);
    uv_timer_stop(&link->timer);
    start_reading(link);
    take_incoming(link);
}

static void on_written(uv_write_t *write, int status)
{
    g_autofree struct output *output = (struct output *)write;
    connection *link = write->handle->data;

    g_byte_array_unref(output->bytes);
    if (status < 0)
        connection_close(link);
    else if (output->is_reply && link->stage == ANSWERING)
        await_request(link);
}

/* The welcome waits in outgoing for the first frame, so that the two leave together. */
static void send_sealed(connection *link, ProtobufCBinaryData content)
{
    struct output *output = g_new(struct output, 1);

    wire_append_sealed(link->outgoing, &link->cipher, content);
    output->bytes = link->outgoing;
    output->is_reply = link->stage == ANSWERING;
    link->outgoing = g_byte_array_new();
    const uv_buf_t buffer = {.base = (char *)output->bytes->data, .len = output->bytes->len};
    const int status = uv_write(&output->write, (uv_stream_t *)&link->socket, &buffer, 1, on_written);
    if (status < 0) {
        g_byte_array_unref(output->bytes);
        g_free(output);
        connection_close(link);
    }
}

static void on_answer(void *context, const Envelope *reply)
{
    connection *link = context;
    g_autoptr(GBytes) packed = pb_pack(reply);

    if (!reply->is_interim) {
        link->stage = ANSWERING;
        charge(link, link->charged + g_bytes_get_size(packed));
        uv_timer_start(&link->timer, on_stalled, TRANSFER_MS, 0);
    }
    send_sealed(link, pb_bytes(packed));
    make_way(link);
}

static void on_keepalive(uv_timer_t *timer)
{
    connection *link = timer->data;

    if (uv_stream_get_write_queue_size((uv_stream_t *)&link->socket) == 0)
        send_sealed(link, (ProtobufCBinaryData){.data = (uint8_t *)""});
}

/* Says whether the request may go on now. A held one is not counted: it costs nothing, and may wait for days. */
static bool begin_or_wait(connection *link)
{
    const struct verb_rule *rule = verb_rule(link->routed.request->verb);

    if (link->is_in_progress || (rule && (rule->flags & VERB_HELD)))
        return true;
    if (link->limits->in_progress < USER_MAX_IN_PROGRESS) {
        link->limits->in_progress++;
        link->is_in_progress = true;
    } else {
        link->waiting_link.data = link;
        g_queue_push_tail_link(&link->limits->waiting, &link->waiting_link);
    }
    return link->is_in_progress;
}

/* Says whether the caller's host is known, or this request can do without it. */
static bool name_host(connection *link)
{
    const struct verb_rule *rule = verb_rule(link->routed.request->verb);

    if (!rule || !(rule->flags & VERB_NAMES_HOST))
        return true;
    link->caller->host = host_names_of_peer(link->server->hosts, &link->socket);
    return link->caller->host != NULL;
}

/* NULL if the request is for the router. */
static const Envelope *answer_by_itself(connection *link)
{
    const Envelope *request = link->routed.request;

    if (request->verb == VERB__RELAY_OPEN)
        return relay_grant(link->server->relay, link->request_pool, request, &link->socket);
    return node_files_answer(link->server->node_files, link->request_pool, request);
}

static void on_routed_answer(void *context, const Envelope *reply)
{
    connection *link = context;

    node_files_remember(link->server->node_files, link->routed.request, reply);
    on_answer(link, reply);
}

/* Replies that nobody reads may have used up the user's room while the request waited. */
static void ask(uv_timer_t *timer)
{
    connection *link = timer->data;
    g_autoptr(GError) err = NULL;
    if (!user_limits_has_room(link->limits, 0, &err)) {
        refuse(link, err);
        return;
    }
    if (!name_host(link)) {
        uv_timer_start(timer, ask, HOST_NAME_POLL_MS, 0);
        return;
    }

    link->stage = ASKING;
    uv_timer_start(timer, on_keepalive, WIRE_KEEPALIVE_MS, WIRE_KEEPALIVE_MS);
    const Envelope *reply = answer_by_itself(link);
    if (reply)
        on_answer(link, reply);
    else if (begin_or_wait(link))
        router_ask(link->server->routes, &link->routed);
}

static bool take_request(connection *link, ProtobufCBinaryData content, GError **err)
{
    g_autoptr(arena) scratch = arena_new();

    if (!wire_unseal(&link->cipher, scratch, &content, err))
        return false;
    if (content.len > MAX_MESSAGE_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a request of %zu bytes exceeds the limit of %d", content.len,
                         MAX_MESSAGE_BYTES);
    link->request_pool = arena_new();
    Envelope *request = pb_unpack_lenient(link->request_pool, &envelope__descriptor, content, err);
    if (!request || !envelope_check_protocol(request, err) || !envelope_check_known(request, NULL, err))
        return false;
    request->caller = link->caller;
    log_debug("%s from %s", verb_name(request->verb), link->caller->user);
    link->routed = (struct routed_request){request, on_routed_answer, link};
    link->stage = DELAYED;

    const int64_t delay = user_limits_delay(link->limits, g_get_monotonic_time());
    if (delay > 0)
        uv_timer_start(&link->timer, ask, delay / 1000 + 1, 0);
    else
        ask(&link->timer);
    return true;
}

static void offer_buffer(uv_handle_t *socket, size_t suggested G_GNUC_UNUSED, uv_buf_t *buffer)
{
    struct server *server = ((connection *)socket->data)->server;
    *buffer = uv_buf_init(server->read_buffer, sizeof server->read_buffer);
}

/* It goes on reading while a request is open, to learn at once when the command has gone. The next request may
 * begin to arrive just before the last reply is known to have left. */
static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    connection *link = socket->data;

    if (size < 0 || (size > 0 && (link->stage == DELAYED || link->stage == ASKING))) {
        connection_close(link);
        return;
    }
    g_byte_array_append(link->incoming, (uint8_t *)buffer->base, size);
    if (link->stage == ANSWERING)
        uv_read_stop(socket);
    else if (size > 0)
        take_incoming(link);
}

static void start_reading(connection *link)
{
    uv_read_start((uv_stream_t *)&link->socket, offer_buffer, on_read);
}

static void welcome(connection *link)
{
    if (!link->caller) {
        refuse(link, link->refusal);
        return;
    }
    wire_start_fedd(&link->cipher, &link->credential.secret, link->outgoing);
    await_request(link);
}

static void look_up(void *item, void *unused G_GNUC_UNUSED)
{
    connection *link = item;

    if (!g_atomic_int_get(&link->is_abandoned))
        link->caller = caller_with_ids(link->server->callers, link->identity_pool, link->credential.uid,
                                       link->credential.gid, &link->refusal);
    uv_async_send(&link->looked_up);
}

static void on_looked_up(uv_async_t *looked_up)
{
    connection *link = looked_up->data;

    if (link->stage != CLOSED)
        welcome(link);
    uv_close((uv_handle_t *)looked_up, on_closed);
}

static void start_look_up(connection *link)
{
    struct user_limits *limits = link->limits;

    if (!limits->look_ups)
        limits->look_ups = g_thread_pool_new(look_up, NULL, 1, false, NULL);
    link->references++;
    uv_async_init(link->server->loop, &link->looked_up, on_looked_up);
    link->looked_up.data = link;
    g_thread_pool_push(limits->look_ups, link, NULL);
}

/* From here on the connection counts against its user, however long the user database takes. */
static void identify(connection *link)
{
    struct server *server = link->server;
    struct user_limits *limits = link->refusal ? NULL : server_limits_of(server, link->credential.uid);

    if (!limits || !user_limits_connect(limits, &link->refusal)) {
        refuse(link, link->refusal);
        return;
    }
    link->limits = limits;
    g_queue_unlink(&server->unauthenticated, &link->queue_link);
    g_queue_push_tail_link(&server->authenticated, &link->queue_link);
    link->caller = caller_recall(server->callers, link->identity_pool, link->credential.uid, link->credential.gid);
    if (link->caller)
        welcome(link);
    else
        start_look_up(link);
}

static void decode(uv_work_t *check)
{
    connection *link = check->data;

    credential_decode(&link->credential, link->server->conf->munge_socket, link->credential_text, &link->refusal);
}

static void on_decoded(uv_work_t *check, int status G_GNUC_UNUSED)
{
    connection *link = check->data;

    if (link->stage != CLOSED)
        identify(link);
    release(link);
}

static void take_credential(connection *link, ProtobufCBinaryData content)
{
    link->stage = AUTHENTICATING;
    link->credential_text = arena_adopt(link->identity_pool, g_strndup((char *)content.data, content.len));
    link->references++;
    uv_read_stop((uv_stream_t *)&link->socket);
    uv_timer_stop(&link->timer);
    uv_queue_work(link->server->loop, &link->check, decode, on_decoded);
}

static bool expect_frame(connection *link, struct wire_header *header, GError **err)
{
    if (!wire_parse_header(link->incoming->data, header, err))
        return false;
    if (link->stage == CONNECTED)
        return header->kind == WIRE_CREDENTIAL || error_set(err, ERR__CREDENTIAL, "the request has no credential");
    if (header->kind != WIRE_SEALED)
        return error_set(err, ERR__BAD_INPUT, "the request is not sealed");
    if (link->charged == 0 && !user_limits_has_room(link->limits, header->size, err))
        return false;
    charge(link, header->size);
    return true;
}

static bool take_frame(connection *link, GError **err)
{
    struct wire_header header;

    if (link->stage == READY && link->incoming->len > 0 && !uv_is_active((uv_handle_t *)&link->timer))
        uv_timer_start(&link->timer, on_stalled, TRANSFER_MS, 0);
    if (link->incoming->len < WIRE_HEADER_BYTES)
        return true;
    if (!expect_frame(link, &header, err))
        return false;
    const size_t size = WIRE_HEADER_BYTES + header.size;
    if (link->incoming->len < size)
        return true;

    g_autoptr(GByteArray) taken = link->incoming;
    const ProtobufCBinaryData content = {.len = header.size, .data = taken->data + WIRE_HEADER_BYTES};
    link->incoming = g_byte_array_append(g_byte_array_new(), taken->data + size, taken->len - size);
    if (link->stage == READY)
        return take_request(link, content, err);
    take_credential(link, content);
    return true;
}

static void take_incoming(connection *link)
{
    g_autoptr(GError) err = NULL;

    if (!take_frame(link, &err))
        refuse(link, err);
}

void connection_accept(struct server *server, uv_stream_t *listener)
{
    connection *link = g_new0(connection, 1);

    link->server = server;
    link->references = 2;
    link->incoming = g_byte_array_new();
    link->outgoing = g_byte_array_new();
    link->identity_pool = arena_new();
    uv_tcp_init(server->loop, &link->socket);
    uv_timer_init(server->loop, &link->timer);
    link->socket.data = link->timer.data = link->check.data = link->queue_link.data = link;
    g_queue_push_tail_link(&server->unauthenticated, &link->queue_link);

    if (uv_accept(listener, (uv_stream_t *)&link->socket) < 0) {
        connection_close(link);
        return;
    }
    uv_tcp_nodelay(&link->socket, true);
    uv_tcp_keepalive(&link->socket, true, TCP_KEEPALIVE_SECONDS);
    uv_timer_start(&link->timer, on_stalled, HANDSHAKE_MS, 0);
    start_reading(link);
}
