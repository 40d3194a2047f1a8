/* Calls: packing a request, retrying it and unpacking the reply. */
#include "common/client/client.h"

#include <sodium.h>

#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "common/client/private.h"

enum {
    KEY_BYTES = 16,
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    LEAST_SILENCE_SECONDS = 3, /* a few of fedd's keepalives */
};

static client *open_source(struct conf_source source, GError **err)
{
    if (sodium_init() < 0) {
        error_set(err, ERR__SYSTEM, "libsodium could not start");
        return NULL;
    }
    struct conf *conf = conf_load_source(source, err);
    if (!conf)
        return NULL;

    client *link = g_new0(client, 1);
    link->conf = conf;
    link->timeout = conf->message_timeout;
    link->notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    link->pool = arena_new();
    return link;
}

client *client_open(const char *conf_path, GError **err)
{
    return open_source((struct conf_source){conf_path ? conf_path : conf_default_path(), .globals_only = true}, err);
}

client *client_open_text(const char *conf_text, GError **err)
{
    return open_source((struct conf_source){"slurm.conf", conf_text, .globals_only = true}, err);
}

void client_close(client *link)
{
    if (!link)
        return;
    g_clear_pointer(&link->current, session_close);
    g_hash_table_unref(link->notices);
    arena_free(link->pool);
    conf_free(link->conf);
    g_free(link);
}

void client_set_timeout(client *link, unsigned seconds)
{
    link->timeout = seconds;
}

void client_skip_silent_clusters(client *link, bool skips)
{
    link->skips_silent = skips;
    if (!skips)
        link->time_lost = 0;
}

const struct conf *client_conf(const client *link)
{
    return link->conf;
}

const char *client_local_cluster(const client *link)
{
    return link->conf->cluster_name;
}

static Envelope *make_request(const client *link, arena *pool, struct call call, ProtobufCBinaryData cursor)
{
    Envelope *request = PB_NEW(pool, envelope);

    request->verb = call.verb;
    envelope_stamp(request);
    request->cluster = call.cluster ? call.cluster : client_local_cluster(link);
    if (call.request)
        PB_SET(request, body, pb_pack_in(pool, call.request));
    if (link->skips_silent)
        PB_SET(request, dispensable, true);
    if (link->time_lost)
        PB_SET(request, waited_ms, link->time_lost / G_TIME_SPAN_MILLISECOND);
    if (cursor.data)
        PB_SET(request, cursor, cursor);
    if (verb_rule(call.verb)->flags & VERB_MUTATION) {
        PB_SET(request, key, ((ProtobufCBinaryData){KEY_BYTES, arena_alloc(pool, KEY_BYTES)}));
        randombytes_buf(request->key.data, KEY_BYTES);
        if (!(verb_rule(call.verb)->flags & VERB_HELD) && !call.may_stay_unknown)
            PB_SET(request, awaits_outcome, true);
    }
    return request;
}

/* One request, through all of its tries. Times are in microseconds. */
struct tries {
    Envelope *request;
    unsigned flags;
    int64_t deadline;
    int64_t doubted_since; /* the start of the first try that may have been carried out; or 0 */
    bool has_said_so;
};

/* Unlike the monotonic clock, it runs while the host is suspended, as a server's receipts age. */
static int64_t current_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static bool connect_to_fedd(client *link, GError **err)
{
    if (link->current && session_is_closed(link->current))
        g_clear_pointer(&link->current, session_close);
    if (!link->current)
        link->current = session_open(link->conf, link->failures, MAX(link->timeout, LEAST_SILENCE_SECONDS), err);
    link->has_connected |= link->current != NULL;
    return link->current;
}

static bool failed_with(const Envelope *reply, Err code)
{
    return reply->failure && !reply->is_final && reply->failure->code == code;
}

static void explain_wait(const client *link, struct tries *tries, const char *reason)
{
    g_autofree char *text = g_strdup_printf("%s; still waiting to learn the outcome", reason);

    if (link->on_notice && !tries->has_said_so)
        link->on_notice(link->notice_context, text);
    tries->has_said_so = true;
}

static Envelope *attempt(client *link, arena *pool, struct tries *tries, GError **err)
{
    const int64_t began = current_time();

    if (!connect_to_fedd(link, err))
        return NULL;
    if (tries->doubted_since)
        PB_SET(tries->request, doubted_ms, (current_time() - tries->doubted_since) / G_TIME_SPAN_MILLISECOND);

    g_autoptr(GBytes) packed = pb_pack(tries->request);
    Envelope *reply = session_exchange(link->current, pool, packed, err);
    while (reply && reply->is_interim && reply->failure) {
        explain_wait(link, tries, reply->failure->message);
        reply = session_read_reply(link->current, pool, err);
    }
    if (!reply) {
        g_clear_pointer(&link->current, session_close);
        link->failures++;
    }
    const bool may_have_arrived = reply ? failed_with(reply, ERR__TIMED_OUT) : error_code(*err) == ERR__UNREACHABLE;
    if (may_have_arrived && tries->request->awaits_outcome && !tries->doubted_since)
        tries->doubted_since = began;
    return reply;
}

/* fedd does its own waiting for the daemon behind it, so of its answers only a mutation's is worth a retry: dbd
 * gives that one while PostgreSQL restarts.
 *
 * A request that fedd answers only when something happens (VERB_HELD) has no deadline once it may have arrived,
 * because its caller would ask again under a new key. Nor has a mutation, until its server says what became of it. */
static bool is_worth_retrying(const client *link, const struct tries *tries, const Envelope *reply,
                              const GError *failure)
{
    if (tries->doubted_since)
        return !reply || failed_with(reply, ERR__UNREACHABLE) || failed_with(reply, ERR__TIMED_OUT);
    if (current_time() + (reply ? link->time_lost : 0) >= tries->deadline &&
        !((tries->flags & VERB_HELD) && link->has_connected))
        return false;
    if (reply)
        return failed_with(reply, ERR__UNREACHABLE) && (tries->flags & VERB_MUTATION);
    return error_code(failure) == ERR__UNREACHABLE || error_code(failure) == ERR__RATE_LIMIT;
}

static Envelope *send_with_retries(client *link, arena *pool, Envelope *request, GError **err)
{
    struct tries tries = {request, verb_rule(request->verb)->flags,
                          .deadline = current_time() + link->timeout * G_TIME_SPAN_SECOND};

    for (int pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        g_autoptr(arena) scratch = tries.doubted_since ? arena_new() : NULL; /* so that a long wait does not grow */
        g_autoptr(GError) failure = NULL;
        Envelope *reply = attempt(link, scratch ? scratch : pool, &tries, &failure);
        if (!is_worth_retrying(link, &tries, reply, failure)) {
            if (!reply)
                g_propagate_error(err, g_steal_pointer(&failure));
            return reply && scratch ? pb_copy(pool, reply) : reply;
        }
        if (tries.doubted_since && current_time() >= tries.deadline)
            explain_wait(link, &tries, reply ? reply->failure->message : failure->message);
        g_usleep(g_random_int_range(pause / 2, pause) * G_TIME_SPAN_MILLISECOND);
    }
}

static void pass_on_notices(client *link, const Envelope *reply)
{
    for (size_t i = 0; i < reply->n_notices; i++)
        if (g_hash_table_add(link->notices, g_strdup(reply->notices[i])) && link->on_notice)
            link->on_notice(link->notice_context, reply->notices[i]);
}

void client_on_notice(client *link, notice_handler handler, void *context)
{
    link->on_notice = handler;
    link->notice_context = context;
}

bool client_had_notices(const client *link)
{
    return g_hash_table_size(link->notices) > 0;
}

static Envelope *exchange(client *link, arena *pool, struct call call, ProtobufCBinaryData cursor, GError **err)
{
    const struct verb_rule *rule = verb_rule(call.verb);
    if (!rule) {
        error_set(err, ERR__INTERNAL, "the role table has no row for %s", verb_name(call.verb));
        return NULL;
    }
    g_autoptr(arena) scratch = arena_new();
    Envelope *request = make_request(link, scratch, call, cursor);
    if (envelope__get_packed_size(request) > MAX_MESSAGE_BYTES) {
        error_set(err, ERR__TOO_LARGE, "a request of %zu bytes exceeds the limit of %d",
                  envelope__get_packed_size(request), MAX_MESSAGE_BYTES);
        return NULL;
    }
    const int64_t began = g_get_monotonic_time();
    Envelope *reply = send_with_retries(link, pool, request, err);
    if (!reply)
        return NULL;
    pass_on_notices(link, reply);
    if (!reply->failure)
        return envelope_check_protocol(reply, err) ? reply : NULL;
    if (link->skips_silent && reply->failure->code == ERR__UNREACHABLE)
        link->time_lost += g_get_monotonic_time() - began;
    error_set(err, reply->failure->code, "%s", reply->failure->message);
    return NULL;
}

static void *unpack_reply(arena *pool, Verb verb, Envelope *reply, GError **err)
{
    const ProtobufCMessageDescriptor *type = verb_rule(verb)->reply;
    return reply && type ? pb_unpack_lenient(pool, type, reply->body, err) : reply;
}

void *client_call_once(client *link, arena *pool, struct call call, GError **err)
{
    if (!other_site_adapt(link, pool, &call, err))
        return NULL;
    return unpack_reply(pool, call.verb, exchange(link, pool, call, (ProtobufCBinaryData){0}, err), err);
}

void *client_page(client *link, arena *pool, struct call call, ProtobufCBinaryData *cursor, GError **err)
{
    Envelope *reply = exchange(link, pool, call, *cursor, err);
    if (reply)
        *cursor = reply->cursor;
    return unpack_reply(pool, call.verb, reply, err);
}

bool client_list(client *link, arena *pool, struct call call, page_visitor visit, void *context, GError **err)
{
    g_autoptr(arena) envelopes = NULL;
    ProtobufCBinaryData cursor = {0};

    do {
        g_autoptr(arena) previous G_GNUC_UNUSED = envelopes; /* holds the cursor */
        envelopes = arena_new();
        Envelope *reply = exchange(link, envelopes, call, cursor, err);
        if (reply && reply->cursor.len > 0) {
            g_autoptr(GBytes) next = pb_pack(make_request(link, envelopes, call, reply->cursor));
            session_prefetch(link->current, next);
        }
        const void *page = unpack_reply(pool ? pool : envelopes, call.verb, reply, err);
        if (!page || !visit(context, page, err))
            return false;
        cursor = reply->cursor;
    } while (cursor.len > 0);
    return true;
}

bool client_is_outage(const GError *err)
{
    Err code = error_code(err);
    return code == ERR__UNREACHABLE || code == ERR__TIMED_OUT || code == ERR__RATE_LIMIT;
}

void *client_call_until(client *link, arena *pool, struct call call, reply_test *is_final, GError **err)
{
    for (;;) {
        g_autoptr(arena) scratch = arena_new();
        g_autoptr(GError) failure = NULL;
        const void *reply = client_call(link, scratch, call, &failure);
        if (reply && (!is_final || is_final(reply)))
            return pb_copy(pool, reply);
        if (!reply && !client_is_outage(failure)) {
            g_propagate_error(err, g_steal_pointer(&failure));
            return NULL;
        }
        if (!reply)
            g_usleep(G_USEC_PER_SEC / 4);
    }
}
