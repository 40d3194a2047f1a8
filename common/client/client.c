/* Calls: packing a request, retrying it and unpacking the reply. */
#include "common/client/client.h"

#include <sodium.h>

#include "common/client/private.h"
#include "cli/command/command.h"
#include "common/auth/roles.h"
#include "common/base/limits.h"

enum {
    KEY_BYTES = 16,
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    LEAST_SILENCE_SECONDS = 3, /* a few of fedd's keepalives */
};

client *client_open(GError **err)
{
    return client_open_at(conf_default_path(), err);
}

client *client_open_at(const char *conf_path, GError **err)
{
    struct conf *conf = conf_load_source((struct conf_source){.path = conf_path, .globals_only = true}, err);
    if (!conf)
        return NULL;
    if (sodium_init() < 0)
        g_error("libsodium could not start");

    client *link = g_new0(client, 1);
    link->conf = conf;
    link->patience = conf->message_timeout;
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

void client_set_patience(client *link, unsigned seconds)
{
    link->patience = seconds;
}

void client_expect_gaps(client *link)
{
    link->expects_gaps = true;
}

void client_expect_no_gaps(client *link)
{
    link->expects_gaps = false;
    link->waited_in_vain = 0;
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
    request.cluster = call.cluster ? call.cluster : client_local_cluster(link);
    if (body)
        PB_SET(&request, body, pb_bytes(body));
    if (link->expects_gaps)
        PB_SET(&request, dispensable, true);
    if (link->waited_in_vain)
        PB_SET(&request, waited_ms, link->waited_in_vain / G_TIME_SPAN_MILLISECOND);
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
        link->current = session_open(link->conf, link->failures, MAX(link->patience, LEAST_SILENCE_SECONDS), err);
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
static bool is_passing(unsigned flags, const Envelope *reply, const GError *failure)
{
    if (reply)
        return reply->failure && reply->failure->code == ERR__UNREACHABLE && (flags & VERB_MUTATION);
    return error_code(failure) == ERR__UNREACHABLE || error_code(failure) == ERR__RATE_LIMIT;
}

/* A held request that may have arrived is never given up, because its caller would ask again under a new key. */
static Envelope *persist(client *link, arena *pool, unsigned flags, GBytes *request, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + link->patience * G_TIME_SPAN_SECOND;

    for (int pause = FIRST_PAUSE_MS;; pause = MIN(2 * pause, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) failure = NULL;
        Envelope *reply = attempt(link, pool, request, &failure);
        const int64_t now = g_get_monotonic_time() + (reply ? link->waited_in_vain : 0);
        const bool has_time = now < deadline || ((flags & VERB_HELD) && link->has_connected);
        if (!has_time || !is_passing(flags, reply, failure)) {
            if (!reply)
                g_propagate_error(err, g_steal_pointer(&failure));
            return reply;
        }
        g_usleep(g_random_int_range(pause / 2, pause) * G_TIME_SPAN_MILLISECOND);
    }
}

static void show_notices(client *link, const Envelope *reply)
{
    for (size_t i = 0; i < reply->n_notices; i++)
        if (g_hash_table_add(link->notices, g_strdup(reply->notices[i])) && !link->hides_notices)
            command_note("%s", reply->notices[i]);
}

void client_hide_notices(client *link)
{
    link->hides_notices = true;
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
    Envelope *reply = persist(link, pool, rule->flags, request, err);
    if (!reply)
        return NULL;
    show_notices(link, reply);
    if (!reply->failure)
        return reply;
    if (link->expects_gaps && reply->failure->code == ERR__UNREACHABLE)
        link->waited_in_vain += g_get_monotonic_time() - began;
    error_set(err, reply->failure->code, "%s", reply->failure->message);
    return NULL;
}

static void *unpack_reply(arena *pool, Verb verb, Envelope *reply, GError **err)
{
    const ProtobufCMessageDescriptor *type = verb_rule(verb)->reply;
    return reply && type ? pb_unpack(pool, type, reply->body, err) : reply;
}

void *client_call_once(client *link, arena *pool, struct call call, GError **err)
{
    if (!abroad_adapt(link, pool, &call, err))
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
            session_ask_ahead(link->current, next);
        }
        const void *page = unpack_reply(pool ? pool : envelopes, call.verb, reply, err);
        if (!page || !visit(context, page, err))
            return false;
        cursor = reply->cursor;
    } while (cursor.len > 0);
    return true;
}
