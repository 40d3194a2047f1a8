/* A connection goes from GREETING through CHECKING to READY, and then round READY, DELAYED, ASKING and ANSWERING.
 * Nothing that it sends is unpacked before its credential has been checked. */
#include "federation/server/connection.h"

#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "common/daemon/log.h"
#include "common/wire/credential.h"

enum {
    HANDSHAKE_MS = 5000,
    TRANSFER_MS = 60000, /* to finish sending a request, or reading a reply */
    TCP_KEEPALIVE_SECONDS = 60,
};

enum stage {
    GREETING,
    CHECKING, /* a worker has the credential */
    READY,
    DELAYED, /* by its user's rate */
    ASKING,
    ANSWERING,
    CLOSED,
};

struct connection {
    struct door *door;
    GList place;
    enum stage stage;
    unsigned holders; /* its handles and its worker */
    uv_tcp_t socket;
    uv_timer_t timer;
    GByteArray *incoming;
    GByteArray *outgoing;

    /* The worker's, while CHECKING. */
    uv_work_t check;
    arena *identity_pool;
    const char *credential_text;
    struct credential credential;
    Caller *caller;
    GError *refusal;

    /* Once it is known who is calling. */
    struct wire_cipher cipher;
    struct allowance *share;
    size_t charged;
    arena *request_pool;
    struct errand errand;
    GList place_in_line; /* its data is set while it is there */
    bool has_turn;
};

struct parcel {
    uv_write_t write;
    GByteArray *bytes;
    bool is_reply;
};

static void start_reading(connection *link);
static void take_incoming(connection *link);
static void ask(uv_timer_t *timer);

static void release(connection *link)
{
    if (--link->holders > 0)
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
    link->share->bytes += bytes - link->charged;
    link->charged = bytes;
}

static void give_up_turn(connection *link)
{
    struct allowance *share = link->share;

    if (g_steal_pointer(&link->place_in_line.data))
        g_queue_unlink(&share->line, &link->place_in_line);
    if (!link->has_turn)
        return;
    link->has_turn = false;
    if (g_queue_is_empty(&share->line)) {
        share->turns--;
        return;
    }
    connection *next = g_steal_pointer(&g_queue_pop_head_link(&share->line)->data);
    next->has_turn = true;
    uv_timer_start(&next->timer, ask, 0, 0);
}

void connection_close(connection *link)
{
    if (link->stage == CLOSED)
        return;
    link->stage = CLOSED;
    g_queue_unlink(link->share ? &link->door->acquaintances : &link->door->strangers, &link->place);
    if (link->share) {
        router_cancel(link->door->routes, &link->errand);
        charge(link, 0);
        link->share->connections--;
        give_up_turn(link);
    }
    uv_close((uv_handle_t *)&link->socket, on_closed);
    uv_close((uv_handle_t *)&link->timer, on_closed);
}

static void refuse(connection *link, const GError *reason)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    Failure failure = FAILURE__INIT;

    log_info("refused a connection%s%s: %s", link->share ? " of " : "", link->share ? link->caller->user : "",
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
    link->errand.request = NULL;
    g_clear_pointer(&link->request_pool, arena_free);
    charge(link, 0);
    uv_timer_stop(&link->timer);
    start_reading(link);
    take_incoming(link);
}

static void on_written(uv_write_t *write, int status)
{
    g_autofree struct parcel *parcel = (struct parcel *)write;
    connection *link = write->handle->data;

    g_byte_array_unref(parcel->bytes);
    if (status < 0)
        connection_close(link);
    else if (parcel->is_reply && link->stage == ANSWERING)
        await_request(link);
}

/* The welcome waits in outgoing for the first frame, so that the two leave together. */
static void send_sealed(connection *link, ProtobufCBinaryData content)
{
    struct parcel *parcel = g_new(struct parcel, 1);

    wire_append_sealed(link->outgoing, &link->cipher, content);
    parcel->bytes = link->outgoing;
    parcel->is_reply = content.len > 0;
    link->outgoing = g_byte_array_new();
    const uv_buf_t buffer = {.base = (char *)parcel->bytes->data, .len = parcel->bytes->len};
    const int status = uv_write(&parcel->write, (uv_stream_t *)&link->socket, &buffer, 1, on_written);
    if (status < 0) {
        g_byte_array_unref(parcel->bytes);
        g_free(parcel);
        connection_close(link);
    }
}

static void on_answer(void *context, const Envelope *reply)
{
    connection *link = context;
    g_autoptr(GBytes) packed = pb_pack(reply);

    link->stage = ANSWERING;
    charge(link, link->charged + g_bytes_get_size(packed));
    uv_timer_start(&link->timer, on_stalled, TRANSFER_MS, 0);
    send_sealed(link, pb_bytes(packed));
    give_up_turn(link);
}

static void on_keepalive(uv_timer_t *timer)
{
    connection *link = timer->data;

    if (uv_stream_get_write_queue_size((uv_stream_t *)&link->socket) == 0)
        send_sealed(link, (ProtobufCBinaryData){.data = (uint8_t *)""});
}

/* Says whether the request may go on now. A held one needs no turn: it costs nothing while it waits, maybe for days. */
static bool take_turn(connection *link)
{
    const struct verb_rule *rule = verb_rule(link->errand.request->verb);

    if (link->has_turn || (rule && (rule->flags & VERB_HELD)))
        return true;
    if (link->share->turns < ALLOWANCE_TURNS) {
        link->share->turns++;
        link->has_turn = true;
    } else {
        link->place_in_line.data = link;
        g_queue_push_tail_link(&link->share->line, &link->place_in_line);
    }
    return link->has_turn;
}

/* Replies that nobody reads may have used up the user's room while the request waited for its turn. */
static void ask(uv_timer_t *timer)
{
    connection *link = timer->data;
    g_autoptr(GError) err = NULL;
    if (!allowance_has_room(link->share, 0, &err)) {
        refuse(link, err);
        return;
    }

    link->stage = ASKING;
    uv_timer_start(timer, on_keepalive, WIRE_KEEPALIVE_MS, WIRE_KEEPALIVE_MS);
    if (link->errand.request->verb == VERB__RELAY_OPEN)
        on_answer(link, relay_grant(link->door->passage, link->request_pool, link->errand.request, &link->socket));
    else if (take_turn(link))
        router_ask(link->door->routes, &link->errand);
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
    Envelope *request = pb_unpack(link->request_pool, &envelope__descriptor, content, err);
    if (!request)
        return false;
    request->caller = link->caller;
    log_debug("%s from %s", verb_name(request->verb), link->caller->user);
    link->errand = (struct errand){request, on_answer, link};
    link->stage = DELAYED;

    const int64_t delay = allowance_delay(link->share, g_get_monotonic_time());
    if (delay > 0)
        uv_timer_start(&link->timer, ask, delay / 1000 + 1, 0);
    else
        ask(&link->timer);
    return true;
}

static void offer_buffer(uv_handle_t *socket, size_t suggested G_GNUC_UNUSED, uv_buf_t *buffer)
{
    struct door *door = ((connection *)socket->data)->door;
    *buffer = uv_buf_init(door->read_buffer, sizeof door->read_buffer);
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

static void identify(uv_work_t *check)
{
    connection *link = check->data;
    struct credential *credential = &link->credential;

    if (credential_decode(credential, link->door->conf->munge_socket, link->credential_text, &link->refusal))
        link->caller =
            caller_with_ids(link->door->callers, link->identity_pool, credential->uid, credential->gid, &link->refusal);
}

static void welcome(connection *link)
{
    struct door *door = link->door;
    struct allowance *share = link->caller ? door_allowance(door, link->caller->uid) : NULL;

    if (!share || !allowance_connect(share, &link->refusal)) {
        refuse(link, link->refusal);
        return;
    }
    link->share = share;
    g_queue_unlink(&door->strangers, &link->place);
    g_queue_push_tail_link(&door->acquaintances, &link->place);
    wire_start_fedd(&link->cipher, &link->credential.secret, link->outgoing);
    await_request(link);
}

static void on_identified(uv_work_t *check, int status G_GNUC_UNUSED)
{
    connection *link = check->data;

    if (link->stage != CLOSED)
        welcome(link);
    release(link);
}

static void take_credential(connection *link, ProtobufCBinaryData content)
{
    link->stage = CHECKING;
    link->credential_text = arena_adopt(link->identity_pool, g_strndup((char *)content.data, content.len));
    link->holders++;
    uv_read_stop((uv_stream_t *)&link->socket);
    uv_timer_stop(&link->timer);
    uv_queue_work(link->door->loop, &link->check, identify, on_identified);
}

static bool expect_frame(connection *link, struct wire_header *header, GError **err)
{
    if (!wire_parse_header(link->incoming->data, header, err))
        return false;
    if (link->stage == GREETING)
        return header->kind == WIRE_CREDENTIAL || error_set(err, ERR__CREDENTIAL, "the request has no credential");
    if (header->kind != WIRE_SEALED)
        return error_set(err, ERR__BAD_INPUT, "the request is not sealed");
    if (link->charged == 0 && !allowance_has_room(link->share, header->size, err))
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

void connection_accept(struct door *door, uv_stream_t *listener)
{
    connection *link = g_new0(connection, 1);

    link->door = door;
    link->holders = 2;
    link->incoming = g_byte_array_new();
    link->outgoing = g_byte_array_new();
    link->identity_pool = arena_new();
    uv_tcp_init(door->loop, &link->socket);
    uv_timer_init(door->loop, &link->timer);
    link->socket.data = link->timer.data = link->check.data = link->place.data = link;
    g_queue_push_tail_link(&door->strangers, &link->place);

    if (uv_accept(listener, (uv_stream_t *)&link->socket) < 0) {
        connection_close(link);
        return;
    }
    uv_tcp_nodelay(&link->socket, true);
    uv_tcp_keepalive(&link->socket, true, TCP_KEEPALIVE_SECONDS);
    uv_timer_start(&link->timer, on_stalled, HANDSHAKE_MS, 0);
    start_reading(link);
}
