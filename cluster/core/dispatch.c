#include "cluster/core/dispatch.h"

#include "cluster/base/part.h"
#include "cluster/base/payload.h"
#include "cluster/core/receipts.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/policy.h"
#include "common/auth/roles.h"
#include "common/base/envelope.h"

request_handler *dispatch_find(const struct core *core, Verb verb)
{
    EACH_PART (part, core, verbs)
        for (const struct verb_row *row = part->verbs; row->handle; row++)
            if (row->verb == verb)
                return row->handle;
    return NULL;
}

/* Only what a command asks is put in its site's names. */
static struct naming naming_of(const struct core *core, const struct request *request)
{
    return request->caller && request->from.role == ROLE_FEDD ? identity_naming(core, request->caller, request->pool)
                                                              : (struct naming){0};
}

static struct effect *start_reply(struct core *core, const struct request *request, const void *body)
{
    struct effect *reply = batch_send(core->batch, request->from, request->envelope->verb, body);
    PB_SET(reply->envelope, id, request->envelope->id);
    PB_SET(reply->envelope, is_reply, true);
    for (size_t i = 0; i < request->n_notices; i++)
        PB_ADD(core->batch->pool, reply->envelope, notices, arena_strdup(core->batch->pool, request->notices[i]));
    return reply;
}

static ProtobufCBinaryData in_batch(struct core *core, ProtobufCBinaryData bytes)
{
    return (ProtobufCBinaryData){bytes.len, arena_copy(core->batch->pool, bytes.data, bytes.len)};
}

/* A key on a query is ignored, or anyone could fill the store with pages of listings. */
static bool has_key(const struct request *request)
{
    return request->caller && request->envelope->key.len > 0 &&
           verb_rule(request->envelope->verb)->flags & VERB_MUTATION;
}

static void send_answer(struct core *core, const struct request *request)
{
    const struct naming names = naming_of(core, request);
    struct effect *reply = start_reply(core, request, naming_show_reply(&names, request->reply));
    if (request->cursor.len)
        PB_SET(reply->envelope, cursor, in_batch(core, request->cursor));
    if (request->script) {
        payload_hashes(request->script, core->batch->pool, &reply->blobs);
        reply->blob_count = PAYLOAD_PROGRAM + 1;
    }
    if (has_key(request))
        receipts_add(core, request->envelope, reply->envelope);
}

static void send_failure(struct core *core, const struct request *request, const GError *err)
{
    Envelope *reply = start_reply(core, request, NULL)->envelope;
    const struct naming names = naming_of(core, request);
    reply->failure = failure_of(err, core->batch->pool);
    reply->failure->message = arena_strdup(core->batch->pool, naming_show_text(&names, reply->failure->message));
    if (!has_key(request) || reply->failure->code == ERR__EXPIRED)
        return;
    PB_SET(reply, is_final, true);
    receipts_add(core, request->envelope, reply);
}

static bool repeat_answer(struct core *core, const struct request *request)
{
    const Envelope *earlier = has_key(request) ? receipts_find(core, request->envelope) : NULL;
    if (!earlier)
        return false;
    Envelope *reply = start_reply(core, request, NULL)->envelope;
    reply->has_body = earlier->has_body;
    reply->body = earlier->body;
    reply->failure = earlier->failure;
    reply->has_is_final = reply->is_final = earlier->failure != NULL;
    return true;
}

/* One that has been held was in time when it came. */
static bool is_in_time(const struct core *core, const struct request *request, GError **err)
{
    return !has_key(request) || request->number ||
           (envelope_check_expiry(request->envelope, core->now_ms, err) && receipts_reach_back(request->envelope, err));
}

static bool carry_out(struct core *core, struct request *request, GError **err)
{
    Verb verb = request->envelope->verb;
    request_handler *handler = dispatch_find(core, verb);
    if (!handler)
        return error_set(err, ERR__UNSUPPORTED, "cluster \"%s\" does not serve request %d", core->name, verb);
    if (request->from.role == ROLE_FEDD && request->caller && !policy_permits_verb(core, request->caller, verb, err))
        return false;
    return is_in_time(core, request, err) && handler(core, request, err);
}

/* Each time that it is served, since the map may change while it is held. */
static void identify(const struct core *core, struct request *request)
{
    identity_note(core, request->envelope->caller, request->pool);
    const struct naming names = naming_of(core, request);
    request->body = naming_read_request(&names, request->sent_body);
}

/* Takes the request. */
static void serve(struct core *core, struct request *request)
{
    if (repeat_answer(core, request)) {
        request_free(request);
        return;
    }
    g_autoptr(GError) err = NULL;
    request->held_on = NULL;
    identify(core, request);
    bool done = carry_out(core, request, &err) || envelope_name_sender(request->envelope, &err);
    if (done && request->held_on) {
        request_put_aside(core, request);
        return;
    }
    if (request->envelope->has_id && done)
        send_answer(core, request);
    else if (request->envelope->has_id)
        send_failure(core, request, err);
    request_free(request);
}

void dispatch_message(struct core *core, struct message *message)
{
    if (message->envelope->is_reply) {
        arena_free(message->pool);
        return;
    }
    struct request *request = ARENA_NEW(message->pool, struct request, 1);
    *request = (struct request){
        .from = message->from,
        .envelope = message->envelope,
        .caller = message->envelope->caller,
        .sent_body = message->body,
        .pool = message->pool,
    };
    serve(core, request);
}

static bool serve_woken(struct core *core)
{
    bool any = false;
    for (struct request *request; (request = requests_next_woken(core)); any = true)
        serve(core, request);
    return any;
}

const struct part dispatch_part = {
    .settle = serve_woken,
};
