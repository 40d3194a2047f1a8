/* Joins the parts: a connection at home and, if the site has peers, one at the border; the verifier; and the inbox. */
#include "common/bus/bus.h"

#include <string.h>

#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "common/bus/connection.h"
#include "common/bus/inbox.h"
#include "common/bus/peers_watch.h"
#include "common/bus/sealed.h"
#include "common/bus/subject.h"
#include "common/bus/transit.h"
#include "common/bus/user_queues.h"
#include "common/bus/verify.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"

struct bus {
    struct bus_settings settings; /* with interned texts */
    peers_watch *watch;
    caller_cache *callers;
    refusals *refused;
    inbox *box;
    transit *large_messages;
    user_queues *look_ups; /* NULL without a border */
    bool wants_bounces;

    /* Read to send, and written to open or close, because a connection's thread may be sending a refusal. */
    GRWLock lock;
    bus_connection *home;
    bus_connection *border;
};

static int64_t current_time(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static const char *address_name(struct address address, arena *pool)
{
    const char *name = address.instance ? address.instance : address.cluster;
    return arena_printf(pool, "%s %s", role_name(address.role), name ? name : address.site);
}

/* Nobody waits for the answer to a message without an id, so its refusal would otherwise go unseen by the sender. */
static void log_refusal(const struct message *reply)
{
    const Envelope *envelope = reply->envelope;

    if (envelope && envelope->failure && !envelope->has_id)
        log_recurring_error("%s refused %s: %s", address_name(reply->from, reply->pool), verb_name(envelope->verb),
                            envelope->failure->message);
}

static bool is_owed_refusal(const struct message *message, const GError *reason)
{
    const Envelope *envelope = message->envelope;

    if (!envelope || envelope->is_reply)
        return false;
    return envelope->has_id || (error_code(reason) == ERR__INCOMPATIBLE && !message->is_broadcast);
}

/* A refusal shows as well as an answer that the mark has arrived. */
static void take_mark(bus *link, const struct message *message)
{
    g_autoptr(arena) pool G_GNUC_UNUSED = message->pool;
    g_autofree char *subject = subject_of(message->from, link->settings.self);

    if (message->envelope->is_reply)
        transit_clear(link->large_messages, subject, message->envelope->id);
    else
        bus_answer(link, message, NULL);
}

/* Takes the message. There is no reason if it is merely meant for others. */
static void reject(bus *link, struct message *message, const char *subject, const GError *reason)
{
    if (reason)
        log_recurring_error("refused a message to %s: %s", subject, reason->message);
    if (reason && is_owed_refusal(message, reason))
        bus_refuse(link, message, reason);
    if (message->envelope && !envelope_check_protocol(message->envelope, NULL))
        inbox_add(link->box, message);
    else
        arena_free(message->pool);
}

static struct verifier verifier_of(const bus *link, peers *trusted)
{
    return (struct verifier){link->settings.self, trusted, link->callers, bus_keyring(link), link->refused};
}

static void admit(void *context, struct message *message)
{
    bus *link = context;
    g_autoptr(peers) trusted = bus_peers(link);
    const struct verifier verifier = verifier_of(link, trusted);
    g_autoptr(GError) err = NULL;

    if (!verify_content(&verifier, message, &err)) {
        g_autofree char *subject = subject_of(link->settings.self, message->from);
        reject(link, message, subject, err);
        return;
    }
    log_refusal(message);
    if (message->envelope && message->envelope->verb == VERB__BUS_MARK)
        take_mark(link, message);
    else
        inbox_add(link->box, message);
}

static void receive(bus *link, struct arrival arrival)
{
    arena *pool = arena_new();
    struct message *message = ARENA_NEW(pool, struct message, 1);
    g_autoptr(peers) trusted = bus_peers(link);
    const struct verifier verifier = verifier_of(link, trusted);
    g_autoptr(GError) err = NULL;

    message->pool = pool;
    if (!verify_envelope(&verifier, arrival, message, &err)) {
        reject(link, message, arrival.subject, err);
        return;
    }
    const char *user = verifier_name_to_look_up(&verifier, message);
    if (user && (user_queues_is_busy(link->look_ups, user) || !caller_recall_name(link->callers, pool, user)))
        user_queues_add(link->look_ups, user, message);
    else
        admit(link, message);
}

static void on_home_message(void *context, const char *subject, ProtobufCBinaryData data)
{
    receive(context, (struct arrival){subject, data});
}

static void on_border_message(void *context, const char *subject, ProtobufCBinaryData data)
{
    receive(context, (struct arrival){subject, data, .at_border = true, .now = current_time()});
}

static void on_connected(void *context)
{
    inbox_note_connection(((bus *)context)->box);
}

static bool open_home(bus *link, GError **err)
{
    g_autoptr(GRWLockWriterLocker) locked G_GNUC_UNUSED = g_rw_lock_writer_locker_new(&link->lock);
    const struct bus_connection_handler handler = {on_home_message, on_connected, link};

    link->home = bus_connection_open(&link->settings, false, handler, err);
    return link->home;
}

/* With the site's first peer. The lock is not held while it dials, since the daemon may be at work by then. */
static bool open_border(bus *link, GError **err)
{
    g_autoptr(peers) trusted = bus_peers(link);
    const struct bus_connection_handler handler = {on_border_message, on_connected, link};

    if (link->border || peers_all(trusted)->len == 0)
        return true;
    if (!link->look_ups)
        link->look_ups = user_queues_new(admit, link);
    bus_connection *border = bus_connection_open(&link->settings, true, handler, err);
    g_rw_lock_writer_lock(&link->lock);
    link->border = border;
    g_rw_lock_writer_unlock(&link->lock);
    return border;
}

static void on_peers_changed(void *context)
{
    bus *link = context;
    const bool had_border = link->border;
    g_autoptr(GError) err = NULL;

    if (!open_border(link, &err))
        log_error("cannot reach other sites: %s", err->message);
    inbox_note_peers(link->box);
    if (!had_border && link->border)
        inbox_note_connection(link->box);
}

struct bus_settings bus_settings_for(const struct conf *conf, enum role role, const char *instance)
{
    const bool in_cluster = role == ROLE_CTLD || role == ROLE_NODED;

    return (struct bus_settings){
        .host = conf->bus_host,
        .port = conf->bus_port,
        .logins = conf->bus_logins,
        .self = {.role = role,
                 .site = g_intern_string(conf->site_name),
                 .cluster = in_cluster ? g_intern_string(conf->cluster_name) : NULL,
                 .instance = g_intern_string(instance)},
    };
}

bus *bus_open(uv_loop_t *loop, const struct bus_settings *settings, struct bus_listener listener, GError **err)
{
    const bool is_node = settings->self.role == ROLE_NODED;
    peers_watch *watch = peers_watch_new(is_node ? NULL : settings->logins, settings->self.site, err);
    if (!watch)
        return NULL;

    bus *link = g_new0(bus, 1);
    link->settings = *settings;
    link->settings.host = g_intern_string(settings->host);
    link->settings.logins = g_intern_string(settings->logins);
    link->watch = watch;
    link->callers = caller_cache_new();
    link->refused = refusals_new();
    link->box = inbox_new(loop, listener);
    link->large_messages = transit_new();
    link->wants_bounces = listener.absent;
    g_rw_lock_init(&link->lock);
    if (!open_border(link, err) || !open_home(link, err)) {
        bus_close(link);
        return NULL;
    }
    peers_watch_start(watch, on_peers_changed, link);
    return link;
}

void bus_listen(bus *link, struct bus_listener listener)
{
    inbox_set_listener(link->box, listener);
}

void bus_close(bus *link)
{
    inbox_shut(link->box);
    peers_watch_stop(link->watch);
    g_rw_lock_writer_lock(&link->lock);
    bus_connection *home = g_steal_pointer(&link->home);
    bus_connection *border = g_steal_pointer(&link->border);
    g_rw_lock_writer_unlock(&link->lock);

    g_clear_pointer(&home, bus_connection_close);
    g_clear_pointer(&border, bus_connection_close);
    g_clear_pointer(&link->look_ups, user_queues_free);
    inbox_free(link->box);
    transit_free(link->large_messages);
    caller_cache_free(link->callers);
    refusals_free(link->refused);
    peers_watch_free(link->watch);
    g_rw_lock_clear(&link->lock);
    g_free(link);
}

peers *bus_peers(const bus *link)
{
    return peers_watch_current(link->watch);
}

keyring *bus_keyring(const bus *link)
{
    return peers_watch_keyring(link->watch);
}

const char *bus_refusal(const bus *link, arena *pool, const char *site)
{
    return refusals_find(link->refused, pool, site);
}

/* Receivers ignore it. It is there for the server, which uses it when nobody is listening. The message's id takes the
 * place of the instance, so that the sender learns which one did not arrive. */
static char *return_subject_of(const bus *link, struct address to, const Envelope *envelope)
{
    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, envelope->id);

    to.instance = id;
    return subject_of(link->settings.self, to);
}

static GBytes *seal(const bus *link, struct address to, const char *subject, GBytes *packed)
{
    if (to.role != ROLE_EVERYONE)
        return sealed_for_one(bus_keyring(link), to.site, subject, current_time(), pb_bytes(packed));
    g_autoptr(peers) trusted = bus_peers(link);
    return sealed_for_all(bus_keyring(link), trusted, subject, current_time(), pb_bytes(packed));
}

static bool publish(bus *link, struct address to, bool at_border, const Envelope *envelope, GBytes *packed)
{
    g_autoptr(GRWLockReaderLocker) locked G_GNUC_UNUSED = g_rw_lock_reader_locker_new(&link->lock);
    bus_connection *connection = at_border ? link->border : link->home;
    if (!connection)
        return false;

    const bool may_bounce = link->wants_bounces && to.role != ROLE_EVERYONE;
    g_autofree char *subject = subject_of(to, link->settings.self);
    g_autofree char *return_subject = may_bounce ? return_subject_of(link, to, envelope) : NULL;
    g_autoptr(GBytes) data = at_border ? seal(link, to, subject, packed) : g_bytes_ref(packed);
    return bus_connection_publish(connection, subject, return_subject, data);
}

static bool publish_large(bus *link, struct address to, const Envelope *envelope, GBytes *packed)
{
    g_autofree char *subject = subject_of(to, link->settings.self);
    Envelope mark = ENVELOPE__INIT;

    const bool has_left = transit_admit(link->large_messages, subject, packed, g_get_monotonic_time(), &mark.id) &&
                          publish(link, to, true, envelope, packed);
    mark.verb = VERB__BUS_MARK;
    mark.has_id = true;
    envelope_stamp(&mark);
    g_autoptr(GBytes) packed_mark = pb_pack(&mark);
    publish(link, to, true, &mark, packed_mark);
    return has_left;
}

static bool route_packed(bus *link, struct address to, const Envelope *envelope, GBytes *packed)
{
    if (to.role == ROLE_EVERYONE) {
        const struct address everyone = {.role = ROLE_EVERYONE};
        const bool has_left = publish(link, everyone, false, envelope, packed);
        if (!verb_rule(envelope->verb)->people)
            publish(link, everyone, true, envelope, packed);
        return has_left;
    }
    g_autoptr(peers) trusted = bus_peers(link);
    const struct verifier verifier = verifier_of(link, trusted);
    const struct peer *peer = verifier_find_peer(&verifier, to);
    if (!peer && to.role == ROLE_FEDD && to.site && strcmp(to.site, link->settings.self.site) != 0)
        return false;
    to.site = peer ? peer->site : link->settings.self.site;
    if (to.role == ROLE_DBD)
        to.cluster = NULL;
    if (peer && g_bytes_get_size(packed) >= LARGE_MESSAGE_BYTES)
        return publish_large(link, to, envelope, packed);
    return publish(link, to, peer != NULL, envelope, packed);
}

static Envelope reply_to(const Envelope *request)
{
    Envelope reply = ENVELOPE__INIT;

    reply.verb = request->verb;
    reply.has_id = request->has_id;
    reply.id = request->id;
    PB_SET(&reply, is_reply, true);
    return reply;
}

static void send_failure(bus *link, struct address to, const Envelope *request, Err code, const char *text)
{
    Envelope reply = reply_to(request);
    Failure failure = FAILURE__INIT;

    failure.code = code;
    failure.message = text;
    reply.failure = &failure;
    envelope_stamp(&reply);
    g_autoptr(GBytes) packed = pb_pack(&reply);
    route_packed(link, to, &reply, packed);
}

bool bus_forward(bus *link, struct address to, const Envelope *envelope)
{
    g_autoptr(GBytes) packed = pb_pack(envelope);

    if (g_bytes_get_size(packed) <= MAX_MESSAGE_BYTES + MESSAGE_HEADROOM / 2)
        return route_packed(link, to, envelope, packed);
    g_autofree char *reason = g_strdup_printf("a %s message of %zu bytes exceeds the limit of %d",
                                              verb_name(envelope->verb), g_bytes_get_size(packed), MAX_MESSAGE_BYTES);
    log_error("%s", reason);
    if (envelope->is_reply)
        send_failure(link, to, envelope, ERR__TOO_LARGE, reason);
    return false;
}

void bus_send(bus *link, struct address to, const Envelope *envelope)
{
    Envelope stamped = *envelope;

    envelope_stamp(&stamped);
    bus_forward(link, to, &stamped);
}

static void send_with_body(bus *link, struct address to, Envelope envelope, const void *body)
{
    g_autoptr(GBytes) packed = body ? pb_pack(body) : NULL;

    if (packed)
        PB_SET(&envelope, body, pb_bytes(packed));
    bus_send(link, to, &envelope);
}

void bus_flush(bus *link)
{
    g_autoptr(GRWLockReaderLocker) locked G_GNUC_UNUSED = g_rw_lock_reader_locker_new(&link->lock);

    if (link->home)
        bus_connection_flush(link->home);
    if (link->border)
        bus_connection_flush(link->border);
}

void bus_tell(bus *link, struct address to, Verb verb, const void *body)
{
    Envelope envelope = ENVELOPE__INIT;

    envelope.verb = verb;
    send_with_body(link, to, envelope, body);
}

void bus_answer(bus *link, const struct message *request, const void *body)
{
    send_with_body(link, request->from, reply_to(request->envelope), body);
}

void bus_refuse(bus *link, const struct message *request, const GError *reason)
{
    send_failure(link, request->from, request->envelope, error_code(reason), reason->message);
}
