/* The table of handlers, and the steps of every request: catch up with the controllers, run the handler in a
 * transaction, reply. */
#include "dbd/dispatch/dispatch.h"

#include <inttypes.h>

#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "common/conf/dbd.h"
#include "common/daemon/log.h"
#include "dbd/admin/handlers.h"
#include "dbd/allocation/listing.h"
#include "dbd/dispatch/admission.h"
#include "dbd/dispatch/beacon.h"
#include "dbd/import/import.h"
#include "dbd/ingest/feeds.h"
#include "dbd/leave/leave.h"
#include "dbd/policy/people_map.h"
#include "dbd/policy/policy.h"
#include "dbd/report/handlers.h"
#include "dbd/review/handlers.h"
#include "dbd/server/access.h"
#include "dbd/share/listing.h"

/* What dbd does for a verb. common/auth/roles.c says who may send each. */
struct handler {
    Verb verb;

    /* On a reader's thread or, for a mutation, the writer's. */
    bool (*run)(struct request *request, GError **err);

    /* A mutation's reply is stored with its idempotency key in the same transaction, and a retry gets that reply. */
    bool mutates;

    /* Before the first page, dbd stores all that each reachable controller has committed. */
    bool catches_up;

    /* It checks the caller's level on the cluster that it is about, so a level for one site is enough to reach it. */
    bool checks_cluster;

    /* If set, it takes the request on the loop's thread once that has committed (or, in a retry, was found to have),
     * and calls server_reply when it is ready. It may add notices. */
    void (*reply_later)(struct server *server, struct request *request);
};

static const struct handler handlers[] = {
    {VERB__DBD_PING, beacon_handle_ping},

    /* History and reports. */
    {VERB__HISTORY_LIST, report_list_history, .catches_up = true},
    {VERB__USAGE_LIST, report_list_usage, .catches_up = true},

    /* Shares. */
    {VERB__SHARE_LIST, shares_handle_list, .catches_up = true},

    /* skerry review, whatif and import. */
    {VERB__REVIEW_FIGURES, review_handle_figures, .catches_up = true},
    {VERB__REVIEW_SCENARIO, review_handle_scenario, .checks_cluster = true},
    {VERB__IMPORT_BATCH, import_handle_batch, .mutates = true, .catches_up = true},
    {VERB__IMPORT_END, import_handle_end, .mutates = true, .reply_later = import_reply_to_end},
    /* Allocations. */
    {VERB__ALLOCATION_LIST, allocations_handle_list, .catches_up = true},
    {VERB__ALLOCATION_SHOW, admin_handle_show, .catches_up = true},

    /* Administration. */
    {VERB__ADMIN_SHOW, admin_handle_show},
    {VERB__ADMIN_EDIT, admin_handle_edit, .mutates = true, .catches_up = true, .reply_later = admin_reply_to_edit},
    {VERB__ADMIN_DUMP, admin_handle_dump, .checks_cluster = true},
    {VERB__ADMIN_ROLL, admin_handle_rollup, .mutates = true},
    {VERB__ADMIN_CONFIG, admin_handle_config},
    {VERB__SITE_LEAVE, leave_handle_order, .mutates = true, .catches_up = true, .reply_later = leave_reply},
};

/* NULL for a verb that dbd does not serve. */
static const struct handler *handler_find(Verb verb)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        if (handlers[i].verb == verb)
            return &handlers[i];
    return NULL;
}

enum {
    REPLY_KEPT_SECONDS = 86400,
    LONGEST_GAP_SECONDS = 3600,
    BRIEF_WAIT_MS = 150,
    FULL_WAIT_MS = 5000,
};

struct exchange {
    struct request request;
    struct server *server;
    const struct handler *handler;
    struct message message;
    bool has_waited_fully;

    /* Of a mutation. */
    unsigned repeats; /* copies that came while this one was in hand */
    Failure *refusal; /* its handler's, which is stored by a second transaction, since the first was rolled back */
    bool may_commit;
};

static void catch_up(struct exchange *exchange, bool fully);
static void start_request(void *context, GPtrArray *caught_up);

static bool run_handler(const struct exchange *exchange, struct request *request, GError **err)
{
    if (!exchange->handler->run(request, err))
        return false;
    if (request->reply)
        PB_SET(request->answer, body, pb_pack_in(request->pool, naming_show_reply(&request->names, request->reply)));
    if (request->next_cursor.len > 0)
        PB_SET(request->answer, cursor, request->next_cursor);
    return request->answer->body.len < MAX_MESSAGE_BYTES ||
           error_set(err, ERR__TOO_LARGE, "the answer exceeds %d bytes: ask for less at once", MAX_MESSAGE_BYTES);
}

static bool recall_answer(struct request *request, const db_rows *stored, GError **err)
{
    const Envelope *answer =
        pb_unpack_lenient(request->pool, &envelope__descriptor, db_bytes_in(request->pool, stored, 0), err);

    if (!answer)
        return false;
    request->answer->failure = answer->failure;
    request->answer->has_body = answer->has_body;
    request->answer->body = answer->body;
    for (size_t i = 0; i < answer->n_notices; i++)
        request_notice(request, "%s", answer->notices[i]);

    const ProtobufCMessageDescriptor *type = answer->failure ? NULL : verb_rule(request->answer->verb)->reply;
    request->reply = type ? pb_unpack_lenient(request->pool, type, answer->body, err) : NULL;
    return !type || request->reply;
}

static bool is_permitted(const struct exchange *exchange, GError **err)
{
    struct privileges person = *exchange->request.person;

    if (exchange->handler->checks_cluster)
        person.level = access_highest_level(&exchange->request);
    return verb_permits(exchange->message.envelope, &person, err);
}

static bool run_mutation(const struct exchange *exchange, struct request *request, GError **err)
{
    const Envelope *envelope = exchange->message.envelope;

    request->answer->failure = exchange->refusal;
    return exchange->refusal || (envelope_check_expiry(envelope, beacon_clock_ms(), err) &&
                                 envelope_check_age(envelope, REPLY_KEPT_SECONDS, err) && is_permitted(exchange, err) &&
                                 run_handler(exchange, request, err));
}

/* Replies have a clock of their own, which no step of the host's can move: each is dated from the one before. Little is
 * counted for a long gap, since another dbd may have been counting meanwhile. */
static void store_answer(const struct exchange *exchange, struct request *request)
{
    const int64_t now = g_get_monotonic_time() / G_USEC_PER_SEC;
    const int64_t last = exchange->server->stored_answer_at;
    const int64_t gap = last ? MIN(now - last, LONGEST_GAP_SECONDS) : 0;

    exchange->server->stored_answer_at = now;
    db_queue(request->conn, SQL("INSERT INTO replies (key, uid, at, answer)"
                                " VALUES ($1, $2, coalesce((SELECT max(at) FROM replies) + $3, 0), $4)",
                                DB_BYTES(exchange->message.envelope->key), DB_INT(request->caller->uid), DB_INT(gap),
                                DB_BYTES(pb_pack_in(request->pool, request->answer))));
    db_queue(request->conn,
             SQL("DELETE FROM replies WHERE at < (SELECT max(at) FROM replies) - $1", DB_INT(REPLY_KEPT_SECONDS)));
}

static bool run_once(const struct exchange *exchange, struct request *request, GError **err)
{
    const Envelope *envelope = exchange->message.envelope;

    if (!envelope->has_key)
        return error_set(err, ERR__BAD_INPUT, "%s lacks an idempotency key", verb_name(envelope->verb));
    g_autoptr(db_rows) stored = db_query(request->conn,
                                         SQL("SELECT answer FROM replies WHERE key = $1 AND uid = $2",
                                             DB_BYTES(envelope->key), DB_INT(request->caller->uid)),
                                         err);
    if (!stored)
        return false;
    if (db_next(stored))
        return recall_answer(request, stored, err);
    if (!run_mutation(exchange, request, err))
        return false;
    store_answer(exchange, request);
    return true;
}

static bool run_as_person(struct exchange *exchange, db *conn, GError **err)
{
    struct request *request = &exchange->request;
    g_autoptr(privileges) person = privileges_new(request->caller);

    request->conn = conn;
    request->conf = exchange->server->conf;
    request->now = g_get_real_time() / G_USEC_PER_SEC;
    request->person = person;
    request->policy_user = policy_load_caller(conn, request->pool, request->caller, err);
    if (!request->policy_user || !access_load(request, err))
        return false;
    privileges_grant(person, request->policy_user, NULL);
    if (!exchange->handler->mutates)
        return is_permitted(exchange, err) && run_handler(exchange, request, err);
    exchange->may_commit = run_once(exchange, request, err);
    return exchange->may_commit;
}

static bool run_request(void *context, db *conn, GError **err)
{
    struct exchange *exchange = context;
    struct request *request = &exchange->request;
    const char *site = exchange->server->conf->site_name;
    Caller *caller = exchange->message.envelope->caller;
    PeopleMap *map;

    if (!people_map_load(conn, request->pool, &map, err))
        return false;
    g_autoptr(people) known = people_new(map);
    g_autoptr(GError) failure = NULL;

    caller->person = people_identify(known, site, caller, request->pool);
    request->names = naming_for(known, site, caller, request->pool);
    request->body = naming_read_request(&request->names, exchange->message.body);
    return run_as_person(exchange, conn, &failure) ||
           error_set(err, error_code(failure), "%s", naming_show_text(&request->names, failure->message));
}

static void discard_answer(struct request *request)
{
    request->reply = NULL;
    request->next_cursor.len = request->answer->n_notices = 0;
    request->answer->has_body = request->answer->has_cursor = false;
}

static void start_again(struct exchange *exchange)
{
    g_clear_pointer(&exchange->request.caught_up, g_ptr_array_unref);
    discard_answer(&exchange->request);
    catch_up(exchange, true);
}

static void start_with_admissions(void *context)
{
    struct exchange *exchange = context;

    discard_answer(&exchange->request);
    start_request(exchange, exchange->request.caught_up);
}

/* fedd counts the copies that were turned away, so each gets the answer. */
static void refuse(struct exchange *exchange, const GError *err)
{
    for (unsigned i = 0; i <= exchange->repeats; i++)
        bus_refuse(exchange->server->bus, &exchange->message, err);
    server_drop(exchange->server, &exchange->request);
}

/* Or another copy could succeed after the command had reported the failure. */
static void store_refusal(struct exchange *exchange, const GError *err)
{
    struct request *request = &exchange->request;

    exchange->refusal = failure_of(err, request->pool);
    exchange->may_commit = false;
    discard_answer(request);
    start_request(exchange, request->caught_up);
}

static void fail_request(struct exchange *exchange, const GError *err)
{
    const Err code = error_code(err);
    const bool mutates = exchange->handler && exchange->handler->mutates && exchange->request.caller;

    if (code == ERR__STORAGE)
        log_error("%s failed: %s", verb_name(exchange->handler->verb), err->message);
    /* It may have committed, here or in the dbd that has taken over. The next copy finds out. */
    if (mutates && (code == ERR__DISABLED || (code == ERR__UNREACHABLE && exchange->may_commit)))
        server_drop(exchange->server, &exchange->request);
    else if (mutates && code != ERR__UNREACHABLE && code != ERR__EXPIRED && !exchange->refusal)
        store_refusal(exchange, err);
    else
        refuse(exchange, err);
}

static void finish_request(void *context, const GError *err)
{
    struct exchange *exchange = context;
    struct server *server = exchange->server;

    if (*access_unasked(&exchange->request)) {
        admissions_ask(server->admissions, &exchange->request, start_with_admissions, exchange);
        return;
    }
    if (err) {
        fail_request(exchange, err);
        return;
    }
    if (exchange->request.answer->failure) {
        PB_SET(exchange->request.answer, is_final, true);
        server_reply(server, &exchange->request);
        return;
    }
    if (exchange->request.lacks_history && !exchange->has_waited_fully) {
        start_again(exchange);
        return;
    }
    if (exchange->handler->mutates)
        feeds_note_edit(server->feeds);
    (exchange->handler->reply_later ? exchange->handler->reply_later : server_reply)(server, &exchange->request);
}

/* A ping asks for the beacon. */
static db_workers *workers_for(const struct server *server, const struct handler *handler)
{
    if (handler->verb == VERB__DBD_PING)
        return server->own_readers;
    return handler->mutates ? server->writer : server->readers;
}

static void start_request(void *context, GPtrArray *caught_up)
{
    struct exchange *exchange = context;
    const char *user = g_intern_string(exchange->request.caller->user);

    exchange->request.caught_up = caught_up;
    db_workers_submit(workers_for(exchange->server, exchange->handler),
                      (struct db_task){run_request, finish_request, exchange, user});
}

/* Only its handler knows which clusters a query draws on. So that no other can hold it up, it first waits briefly, and
 * is run again after a full wait if one that it needed was late. */
static void catch_up(struct exchange *exchange, bool fully)
{
    exchange->has_waited_fully = fully;
    feeds_catch_up(exchange->server->feeds, fully ? FULL_WAIT_MS : BRIEF_WAIT_MS, start_request, exchange);
}

static struct exchange *exchange_new(struct server *server, const struct message *message)
{
    arena *pool = message->pool;
    const Envelope *envelope = message->envelope;
    struct exchange *exchange = ARENA_NEW(pool, struct exchange, 1);
    Envelope *answer = PB_NEW(pool, envelope);

    answer->verb = envelope->verb;
    PB_SET(answer, id, envelope->id);
    PB_SET(answer, is_reply, true);
    *exchange = (struct exchange){
        .request = {.pool = pool,
                    .caller = envelope->caller,
                    .body = message->body,
                    .cursor = envelope->cursor,
                    .answer = answer,
                    .sender = message->from,
                    .name =
                        arena_printf(pool, "%s %s %" PRIu64, message->from.site, message->from.instance, envelope->id)},
        .server = server,
        .handler = handler_find(envelope->verb),
        .message = *message,
    };
    return exchange;
}

void dispatch_request(struct server *server, struct message *message)
{
    struct exchange *exchange = exchange_new(server, message);

    struct exchange *in_hand = g_hash_table_lookup(server->requests, exchange->request.name);
    if (in_hand) {
        in_hand->repeats += message->envelope->has_key;
        arena_free(message->pool);
        return;
    }
    g_hash_table_insert(server->requests, (void *)exchange->request.name, exchange);
    if (!exchange->handler || !exchange->request.caller) {
        g_autoptr(GError) err = NULL;

        error_set(&err, ERR__UNSUPPORTED, "skerry-dbd does not serve %s", verb_name(message->envelope->verb));
        finish_request(exchange, err);
    } else if (exchange->handler->catches_up && exchange->request.cursor.len == 0) {
        catch_up(exchange, exchange->handler->mutates);
    } else {
        start_request(exchange, NULL);
    }
}
