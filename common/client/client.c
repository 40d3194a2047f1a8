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

client *client_open(const char *conf_path, GError **err)
{
    if (sodium_init() < 0) {
        error_set(err, ERR__SYSTEM, "libsodium could not start");
        return NULL;
    }
    const struct conf_source source = {.path = conf_path ? conf_path : conf_default_path(), .globals_only = true};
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

static GBytes *pack_request(const client *link, struct call call, ProtobufCBinaryData cursor)
{
    g_autoptr(GBytes) body = call.request ? pb_pack(call.request) : NULL;
    uint8_t key[KEY_BYTES];
    Envelope request = ENVELOPE__INIT;

    request.verb = call.verb;
    envelope_stamp(&request);
    request.cluster = call.cluster ? call.cluster : client_local_cluster(link);
    if (body)
        PB_SET(&request, body, pb_bytes(body));
    if (link->skips_silent)
        PB_SET(&request, dispensable, true);
    if (link->time_lost)
        PB_SET(&request, waited_ms, link->time_lost / G_TIME_SPAN_MILLISECOND);
    if (cursor.data)
        PB_SET(&request, cursor, cursor);
    if (verb_rule(call.verb)->flags & VERB_MUTATION) {
        randombytes_buf(key, sizeof key);
        PB_SET(&request, key, ((ProtobufCBinaryData){.len = sizeof key, .data = key}));
    }
    return pb_pack(&request);
}

static Envelope *attempt(client *link, arena *pool, GBytes *request, GError **err)
{
    if (!link->current)
        link->current = session_open(link->conf, link->failures, MAX(link->timeout, LEAST_SILENCE_SECONDS), err);
    if (!link->current)
        return NULL;
    link->has_connected = true;

    Envelope *reply = session_exchange(link->current, pool, request, err);
    if (!reply) {
        g_clear_pointer(&link->current, session_close);
        link->failures++;
    }
    return reply;
}

/* fedd does its own waiting for the daemon behind it, so of its answers only a mutation's is worth a retry: dbd
 * gives that one while PostgreSQL restarts. */
static bool is_worth_retrying(unsigned flags, const Envelope *reply, const GError *failure)
{
    if (reply)
        return reply->failure && reply->failure->code == ERR__UNREACHABLE && (flags & VERB_MUTATION);
    return error_code(failure) == ERR__UNREACHABLE || error_code(failure) == ERR__RATE_LIMIT;
}

/* A request that fedd answers only when something happens (VERB_HELD) has no deadline once it may have arrived,
 * because its caller would ask again under a new key. */
static Envelope *send_with_retries(client *link, arena *pool, unsigned flags, GBytes *request, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + link->timeout * G_TIME_SPAN_SECOND;

    for (int pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) failure = NULL;
        Envelope *reply = attempt(link, pool, request, &failure);
        const int64_t now = g_get_monotonic_time() + (reply ? link->time_lost : 0);
        const bool has_time = now < deadline || ((flags & VERB_HELD) && link->has_connected);
        if (!has_time || !is_worth_retrying(flags, reply, failure)) {
            if (!reply)
                g_propagate_error(err, g_steal_pointer(&failure));
            return reply;
        }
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
    g_autoptr(GBytes) request = pack_request(link, call, cursor);
    if (g_bytes_get_size(request) > MAX_MESSAGE_BYTES) {
        error_set(err, ERR__TOO_LARGE, "a request of %zu bytes exceeds the limit of %d", g_bytes_get_size(request),
                  MAX_MESSAGE_BYTES);
        return NULL;
    }
    const int64_t began = g_get_monotonic_time();
    Envelope *reply = send_with_retries(link, pool, rule->flags, request, err);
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
            g_autoptr(GBytes) next = pack_request(link, call, reply->cursor);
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
