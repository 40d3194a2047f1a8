/* The bus may lose a request, and a daemon may restart with one in hand, so each open request is repeated, under the
 * same id and key, whenever there is a sign of that and otherwise at growing intervals. Bodies pass unread. */
#include "federation/route/router.h"

#include <string.h>
#include <unistd.h>

#include "common/auth/roles.h"
#include "common/base/each.h"
#include "common/bus/keyring.h"
#include "common/daemon/daemon.h"
#include "common/daemon/log.h"
#include "common/text/list.h"
#include "federation/route/certificates.h"
#include "federation/route/directory.h"

enum {
    KEY_BYTES = 16,
    TICK_MS = 100,
    BEACON_MS = 1000,
    FIRST_REPEAT_MS = 2000,
    LONGEST_REPEAT_MS = 30000, /* and the only one for a held request, which is answered sooner than this */
    QUERY_GRACE_MS = 700,      /* how long a query waits for a silent daemon: enough for a quick restart */
    DISPENSABLE_MS = 1600,     /* how long a dispensable one waits without a word: more than a beacon takes */
    WARM_UP_MS = 1300,         /* by when every daemon that is up has sent a beacon */
    LONGEST_WAIT_MS = 1800000, /* for a daemon that is heard, but does not answer */
};

struct router {
    uv_loop_t *loop;
    bus *link;
    directory *known;
    struct certificates certificates;
    GHashTable *open; /* id -> struct routed_request */
    uint64_t next_id;
    uint64_t mutation_timeout_ms;
    uint64_t first_connected_at; /* 0 before that */
    bool is_warm;
    uv_timer_t beacon; /* runs only if the site has peers */
    uv_timer_t tick;   /* runs only while something is open */
};

static struct moment current_moment(const router *routes)
{
    return (struct moment){uv_now(routes->loop), g_get_real_time() / G_USEC_PER_SEC};
}

static const struct verb_rule *rule_of(const struct routed_request *routed)
{
    return verb_rule(routed->request->verb);
}

static struct target *target_of(const router *routes, const struct routed_request *routed)
{
    const enum role server = rule_of(routed)->server;
    return server == ROLE_FEDD ? NULL : directory_find(routes->known, server, routed->request->cluster);
}

uint64_t router_epoch_of(const router *routes, const char *cluster)
{
    const struct target *target = directory_find(routes->known, ROLE_CTLD, cluster);
    return target ? target->epoch : 0;
}

static uint64_t silence_of(const router *routes, const struct target *target)
{
    return directory_silent_from(routes->known, target, routes->mutation_timeout_ms, current_moment(routes));
}

void router_cancel(router *routes, struct routed_request *routed)
{
    if (routed->request && g_hash_table_lookup(routes->open, &routed->request->id) == routed)
        g_hash_table_remove(routes->open, &routed->request->id);
}

static void finish(router *routes, struct routed_request *routed, const Envelope *reply)
{
    router_cancel(routes, routed);
    routed->answer(routed->context, reply);
}

static bool must_go_on(const router *routes, const struct routed_request *routed)
{
    return routed->request->awaits_outcome && routed->mutation.copies > 0 &&
           uv_now(routes->loop) < routed->asked_at + LONGEST_WAIT_MS;
}

static void fail(router *routes, struct routed_request *routed, const GError *reason)
{
    Failure failure = FAILURE__INIT;
    Envelope reply = ENVELOPE__INIT;

    failure.code = error_code(reason);
    failure.message = reason->message;
    reply.verb = routed->request->verb;
    reply.failure = &failure;
    envelope_stamp(&reply);
    if (!must_go_on(routes, routed)) {
        finish(routes, routed, &reply);
        return;
    }
    PB_SET(&reply, is_interim, true);
    routed->mutation.was_warned = true;
    routed->answer(routed->context, &reply);
}

Caller *router_own_caller(arena *pool)
{
    Caller *self = PB_NEW(pool, caller);

    self->uid = geteuid();
    self->gid = getegid();
    self->user = g_get_user_name();
    return self;
}

static void ping(router *routes, enum role server, struct address to)
{
    g_autoptr(arena) pool = arena_new();
    Envelope request = ENVELOPE__INIT;

    request.verb = server == ROLE_DBD ? VERB__DBD_PING : VERB__PING;
    request.caller = router_own_caller(pool);
    PB_SET(&request, id, routes->next_id++);
    bus_send(routes->link, to, &request);
}

/* A held one never fails for want of an answer, so nothing need be known of its copies. */
static bool is_timed_mutation(const struct routed_request *routed)
{
    return (rule_of(routed)->flags & (VERB_MUTATION | VERB_HELD)) == VERB_MUTATION;
}

/* It is kept from a daemon that is silent, so that its command can fail and be sure. Any answer to the ping sends it.
 */
static void send_mutation(router *routes, struct routed_request *routed, const struct target *target)
{
    if (silence_of(routes, target) <= uv_now(routes->loop)) {
        ping(routes, target->address.role, target->address);
        return;
    }
    mutation_stamp(&routed->mutation, routed->request, target->clock_ms, uv_now(routes->loop));
    routed->mutation.copies += bus_forward(routes->link, target->address, routed->request);
}

static void send_request(router *routes, struct routed_request *routed)
{
    const struct target *target = target_of(routes, routed);

    routed->repeat_at = uv_now(routes->loop) + routed->repeat_after;
    if (!target || target->mismatch)
        return;
    if (is_timed_mutation(routed))
        send_mutation(routes, routed, target);
    else
        bus_forward(routes->link, target->address, routed->request);
}

/* With no target, to everyone. */
static void repeat_requests(router *routes, const struct target *target)
{
    EACH_VALUE (struct routed_request, routed, routes->open) {
        if (target && target_of(routes, routed) != target)
            continue;
        routed->mutation.may_be_lost = true;
        send_request(routes, routed);
    }
}

/* A fedd that has just started must not say that a cluster does not exist. */
static bool is_warm(router *routes)
{
    if (!routes->is_warm && routes->first_connected_at)
        routes->is_warm =
            directory_is_complete(routes->known) || uv_now(routes->loop) >= routes->first_connected_at + WARM_UP_MS;
    return routes->is_warm;
}

static void note_refusals(router *routes)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(peers) trusted = router_peers(routes);

    EACH_ITEM (const struct peer, peer, peers_all(trusted))
        directory_note_refusal(routes->known, peer->site, bus_refusal(routes->link, pool, peer->site));
}

static void answer_directory(router *routes, struct routed_request *routed)
{
    g_autoptr(arena) pool = arena_new();
    Envelope reply = ENVELOPE__INIT;

    note_refusals(routes);
    reply.verb = routed->request->verb;
    envelope_stamp(&reply);
    Directory *listing = directory_list(routes->known, pool, current_moment(routes));
    certificates_list(&routes->certificates, listing, uv_now(routes->loop));
    PB_SET(&reply, body, pb_pack_in(pool, listing));
    finish(routes, routed, &reply);
}

static uint64_t deadline_of(const router *routes, const struct routed_request *routed, const struct target *target)
{
    const uint64_t silent_from = MAX(routed->asked_at, silence_of(routes, target));
    const uint64_t given_up_at = silent_from + (routes->is_warm ? QUERY_GRACE_MS : WARM_UP_MS);

    if (rule_of(routed)->flags & VERB_MUTATION)
        return MAX(silent_from, routed->asked_at + routes->mutation_timeout_ms);
    if (target && routed->request->dispensable)
        return MIN(given_up_at, MAX(routed->asked_at, target->heard_at) + DISPENSABLE_MS);
    return given_up_at;
}

static bool is_worth_waiting_for(router *routes, const struct routed_request *routed, GError **err)
{
    const struct target *target = target_of(routes, routed);
    const uint64_t now = uv_now(routes->loop);

    if ((rule_of(routed)->flags & VERB_HELD) || (routed->mutation.was_warned && must_go_on(routes, routed)))
        return true;
    if (now >= routed->asked_at + LONGEST_WAIT_MS)
        return error_set(err, ERR__TIMED_OUT, "%s did not answer in %d minutes", role_name(rule_of(routed)->server),
                         LONGEST_WAIT_MS / 60000);
    const bool may_yet_answer =
        now < deadline_of(routes, routed, target) || (routes->first_connected_at && !is_warm(routes));
    if (may_yet_answer && !(target && target->mismatch))
        return true;
    if (!routes->first_connected_at)
        return error_set(err, ERR__UNREACHABLE, "fedd has not been able to connect to the bus");
    note_refusals(routes);
    directory_explain_silence(routes->known, target, routed->request->cluster, current_moment(routes), err);
    if (routed->mutation.copies > 0) {
        g_autoptr(GError) silence = g_steal_pointer(err);
        error_set(err, ERR__TIMED_OUT, "%s, and may still carry out the request", silence->message);
    }
    return false;
}

static void review(router *routes, struct routed_request *routed)
{
    g_autoptr(GError) err = NULL;

    if (rule_of(routed)->server == ROLE_FEDD && is_warm(routes)) {
        answer_directory(routes, routed);
    } else if (!is_worth_waiting_for(routes, routed, &err)) {
        fail(routes, routed, err);
    } else if (uv_now(routes->loop) >= routed->repeat_at) {
        routed->repeat_after = CLAMP(2 * routed->repeat_after, FIRST_REPEAT_MS, LONGEST_REPEAT_MS);
        send_request(routes, routed);
    }
}

static void on_tick(uv_timer_t *tick)
{
    router *routes = tick->data;
    g_autoptr(GList) requests = g_hash_table_get_values(routes->open);

    for (const GList *item = requests; item; item = item->next)
        review(routes, item->data);
    if (g_hash_table_size(routes->open) == 0)
        uv_timer_stop(tick);
}

static bool check_request(const Envelope *request, GError **err)
{
    const struct verb_rule *rule = verb_rule(request->verb);

    if (!rule || !rule->people || request->is_reply)
        return error_set(err, ERR__DENIED, "%s is not a request that a user can make", verb_name(request->verb));
    if ((rule->flags & VERB_MUTATION) && request->key.len != KEY_BYTES)
        return error_set(err, ERR__BAD_INPUT, "%s lacks an idempotency key", verb_name(request->verb));
    if (rule->server == ROLE_CTLD && !request->cluster)
        return error_set(err, ERR__BAD_INPUT, "%s names no cluster", verb_name(request->verb));
    return true;
}

/* A command asks several clusters in turn, but waits for the silent ones as if it had asked them all at once. */
static uint64_t start_of_wait(const router *routes, const struct routed_request *routed)
{
    const struct target *target = target_of(routes, routed);
    const uint64_t now = uv_now(routes->loop);
    const uint64_t earlier = now - MIN(now, routed->request->waited_ms);

    return target && target->heard_at <= earlier && routes->is_warm ? earlier : now;
}

void router_ask(router *routes, struct routed_request *routed)
{
    g_autoptr(GError) err = NULL;

    PB_SET(routed->request, id, routes->next_id++);
    if (!check_request(routed->request, &err)) {
        fail(routes, routed, err);
        return;
    }
    routed->asked_at = start_of_wait(routes, routed);
    routed->mutation = mutation_begin(routes->mutation_timeout_ms, uv_now(routes->loop));
    routed->repeat_at = uv_now(routes->loop);
    routed->repeat_after = rule_of(routed)->flags & VERB_HELD ? LONGEST_REPEAT_MS : 0;
    g_hash_table_insert(routes->open, &routed->request->id, routed);
    if (!uv_is_active((uv_handle_t *)&routes->tick))
        uv_timer_start(&routes->tick, on_tick, TICK_MS, TICK_MS);
    review(routes, routed);
}

/* A beacon comes by itself, or as the answer to a ping. */
static const void *beacon_in(struct message *message)
{
    const Envelope *envelope = message->envelope;

    if (envelope->verb == VERB__CLUSTER_BEACON || envelope->verb == VERB__DBD_BEACON)
        return message->body;
    if (envelope->failure || (envelope->verb != VERB__PING && envelope->verb != VERB__DBD_PING))
        return NULL;
    return pb_unpack_lenient(message->pool, verb_rule(envelope->verb)->reply, envelope->body, NULL);
}

static bool hear(router *routes, struct message *message)
{
    const struct address from = message->from;
    const struct moment now = current_moment(routes);
    const void *beacon = beacon_in(message);
    struct target *sender = directory_find(routes->known, from.role, from.cluster);

    if (from.role == ROLE_FEDD)
        directory_hear_site(routes->known, from.site, now);
    if (message->envelope->verb == VERB__PEER_ECHO && message->body)
        directory_hear_echo(routes->known, from.site, message->body, now);
    if (!beacon)
        return sender && target_hear(sender, now);
    return from.role == ROLE_DBD ? directory_hear_dbd(routes->known, from, beacon, now)
                                 : directory_hear_cluster(routes->known, from, beacon, now);
}

static void take_reply(router *routes, struct routed_request *routed, const Envelope *reply)
{
    const enum mutation_step next =
        is_timed_mutation(routed) ? mutation_take_reply(&routed->mutation, reply) : MUTATION_ANSWER;

    if (next == MUTATION_ANSWER)
        finish(routes, routed, reply);
    else if (next == MUTATION_REPEAT)
        send_request(routes, routed);
}

static void echo_peer(const router *routes, const struct message *beacon)
{
    PeerEcho echo = PEER_ECHO__INIT;

    echo.refusal = bus_refusal(routes->link, beacon->pool, beacon->from.site);
    bus_tell(routes->link, beacon->from, VERB__PEER_ECHO, &echo);
}

static void on_message(void *context, struct message *message)
{
    g_autoptr(arena) pool G_GNUC_UNUSED = message->pool;
    router *routes = context;
    const Envelope *envelope = message->envelope;
    const bool may_have_lost = hear(routes, message);
    const struct target *sender = directory_find(routes->known, message->from.role, message->from.cluster);
    struct routed_request *routed = envelope->is_reply ? g_hash_table_lookup(routes->open, &envelope->id) : NULL;

    directory_note_release(routes->known, message->from, envelope, current_moment(routes));
    if (routed && sender && target_of(routes, routed) == sender && routed->request->verb == envelope->verb)
        take_reply(routes, routed, envelope);
    if (envelope->verb == VERB__CLUSTER_BEACON)
        bus_tell(routes->link, message->from, VERB__FEDD_ECHO, NULL);
    if (envelope->verb == VERB__FEDD_BEACON && strcmp(message->from.site, keyring_site(router_keyring(routes))) != 0)
        echo_peer(routes, message);
    if (may_have_lost) {
        log_info("heard from %s", message->from.cluster ? message->from.cluster : role_name(message->from.role));
        repeat_requests(routes, sender);
    }
}

static void on_mismatched(void *context, const struct message *message)
{
    router *routes = context;
    directory_note_release(routes->known, message->from, message->envelope, current_moment(routes));
}

static void on_absent(void *context, struct address address, uint64_t id)
{
    router *routes = context;
    struct target *target = directory_find(routes->known, address.role, address.cluster);
    struct routed_request *routed = g_hash_table_lookup(routes->open, &id);

    if (!target)
        return;
    target_mark_absent(target, current_moment(routes));
    if (routed && target_of(routes, routed) == target)
        mutation_note_bounce(&routed->mutation);
}

static void on_connected(void *context)
{
    router *routes = context;

    if (!routes->first_connected_at)
        routes->first_connected_at = uv_now(routes->loop);
    ping(routes, ROLE_CTLD, (struct address){ROLE_EVERYONE});
    ping(routes, ROLE_DBD, (struct address){ROLE_EVERYONE});
    repeat_requests(routes, NULL);
}

static void send_beacon(uv_timer_t *beacon)
{
    const router *routes = beacon->data;
    bus_tell(routes->link, (struct address){ROLE_EVERYONE}, VERB__FEDD_BEACON, NULL);
}

static void follow_peers(void *context)
{
    router *routes = context;
    g_autoptr(peers) trusted = router_peers(routes);

    directory_forget_sites(routes->known);
    EACH_ITEM (const struct peer, peer, peers_all(trusted)) {
        g_autoptr(GPtrArray) clusters = list_split(peer->clusters);
        directory_expect_site(routes->known, peer->site);
        EACH_ITEM (const char, cluster, clusters)
            directory_expect(routes->known, peer->site, cluster);
    }
    if (peers_all(trusted)->len > 0)
        uv_timer_start(&routes->beacon, send_beacon, 0, BEACON_MS);
    else
        uv_timer_stop(&routes->beacon);
}

keyring *router_keyring(const router *routes)
{
    return bus_keyring(routes->link);
}

struct peers *router_peers(const router *routes)
{
    return bus_peers(routes->link);
}

router *router_open(uv_loop_t *loop, const struct conf *conf, const char *host, GError **err)
{
    g_autofree char *instance = g_strdup_printf("%s:%s:%u", g_get_host_name(), host ? host : "", conf->fedd_port);
    const struct bus_settings settings = bus_settings_for(conf, ROLE_FEDD, instance);
    router *routes = g_new0(router, 1);
    const struct bus_listener listener = {.receive = on_message,
                                          .connected = on_connected,
                                          .absent = on_absent,
                                          .mismatched = on_mismatched,
                                          .peers_changed = follow_peers,
                                          .context = routes};

    routes->link = bus_open(loop, &settings, listener, err);
    if (!routes->link) {
        g_free(routes);
        return NULL;
    }
    routes->loop = loop;
    routes->certificates.logins = g_intern_string(conf->bus_logins);
    routes->known = directory_new(conf->site_name, current_moment(routes));
    routes->open = g_hash_table_new(g_int64_hash, g_int64_equal);
    routes->next_id = (uint64_t)g_random_int() << 32; /* so that no reply to an earlier fedd matches */
    routes->mutation_timeout_ms = conf->message_timeout * UINT64_C(1000);
    uv_timer_init(loop, &routes->tick);
    uv_timer_init(loop, &routes->beacon);
    routes->tick.data = routes->beacon.data = routes;
    follow_peers(routes);
    directory_expect(routes->known, conf->site_name, conf->cluster_name);
    return routes;
}

void router_close(router *routes)
{
    bus_close(routes->link);
    g_hash_table_unref(routes->open);
    directory_free(routes->known);
    uv_close((uv_handle_t *)&routes->beacon, NULL);
    uv_close((uv_handle_t *)&routes->tick, NULL);
}

void router_free(router *routes)
{
    g_free(routes);
}
