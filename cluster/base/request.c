#include "cluster/base/request.h"

#include "cluster/base/payload.h"
#include "cluster/core/receipts.h"
#include "cluster/policy/policy.h"
#include "common/auth/roles.h"
#include "common/base/failure.h"

enum {
    MAX_NOTICES = 16
};

struct requests {
    GHashTable *held; /* subject to a GPtrArray of struct request */
    GQueue woken;
};

static void request_free(void *request)
{
    arena_free(((struct request *)request)->pool);
}

struct requests *requests_new(void)
{
    struct requests *requests = g_new0(struct requests, 1);
    requests->held = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return requests;
}

void requests_free(struct requests *requests)
{
    g_hash_table_unref(requests->held);
    g_queue_clear_full(&requests->woken, request_free);
    g_free(requests);
}

bool request_hold(struct core *core, struct request *request, const void *subject, int64_t milliseconds)
{
    request->held_on = subject;
    if (!request->held_until_ms)
        request->held_until_ms = core->now_ms + milliseconds;
    return true;
}

void request_notice(struct request *request, const char *text)
{
    for (size_t i = 0; i < request->n_notices; i++)
        if (g_str_equal(request->notices[i], text))
            return;
    if (request->n_notices < MAX_NOTICES)
        PB_ADD(request->pool, request, notices, text);
}

/* fedd repeats a request that it has had no answer to; one copy is enough. */
static gboolean same_request(const void *left, const void *right)
{
    const struct request *one = left, *other = right;
    return one->envelope->id == other->envelope->id && one->from.site == other->from.site &&
           one->from.cluster == other->from.cluster && one->from.instance == other->from.instance;
}

static void put_aside(struct core *core, struct request *request)
{
    GPtrArray *waiting = g_hash_table_lookup(core->requests->held, request->held_on);
    if (!waiting) {
        waiting = g_ptr_array_new_with_free_func(request_free);
        g_hash_table_insert(core->requests->held, (void *)request->held_on, waiting);
    }
    if (g_ptr_array_find_with_equal_func(waiting, request, same_request, NULL))
        request_free(request);
    else
        g_ptr_array_add(waiting, request);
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
    struct effect *reply = start_reply(core, request, request->reply);
    if (request->cursor.len)
        PB_SET(reply->envelope, cursor, in_batch(core, request->cursor));
    if (request->script) {
        payload_hashes(request->script, core->batch->pool, &reply->blobs);
        reply->blob_count = PAYLOAD_PROGRAM + 1;
    }
    if (has_key(request))
        receipts_add(core, request->envelope, reply->envelope->body);
}

static void send_failure(struct core *core, const struct request *request, const GError *err)
{
    start_reply(core, request, NULL)->envelope->failure = failure_of(err, core->batch->pool);
}

static bool repeat_answer(struct core *core, const struct request *request)
{
    ProtobufCBinaryData earlier;
    if (!has_key(request) || !receipts_find(core, request->envelope, &earlier))
        return false;
    Envelope *reply = start_reply(core, request, NULL)->envelope;
    PB_SET(reply, body, in_batch(core, earlier));
    return true;
}

static bool carry_out(struct core *core, struct request *request, GError **err)
{
    Verb verb = request->envelope->verb;
    request_handler *handler = dispatch_find(verb);
    if (!handler)
        return error_set(err, ERR__UNSUPPORTED, "cluster \"%s\" does not serve request %d", core->name, verb);
    if (request->from.role == ROLE_FEDD && request->caller && !policy_permits_verb(core, request->caller, verb, err))
        return false;
    return handler(core, request, err);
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
    bool done = carry_out(core, request, &err);
    if (done && request->held_on) {
        put_aside(core, request);
        return;
    }
    if (request->envelope->has_id && done)
        send_answer(core, request);
    else if (request->envelope->has_id)
        send_failure(core, request, err);
    request_free(request);
}

void requests_take(struct core *core, struct message *message)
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
        .body = message->body,
        .pool = message->pool,
    };
    serve(core, request);
}

void requests_wake(struct core *core, const void *subject)
{
    GPtrArray *waiting = g_hash_table_lookup(core->requests->held, subject);
    if (!waiting)
        return;
    EACH_ITEM (struct request, request, waiting)
        g_queue_push_tail(&core->requests->woken, request);
    g_ptr_array_set_free_func(waiting, NULL);
    g_hash_table_remove(core->requests->held, subject);
}

void requests_answer(struct core *core, const void *subject, const void *answer)
{
    const GPtrArray *waiting = g_hash_table_lookup(core->requests->held, subject);
    if (!waiting)
        return;
    EACH_ITEM (struct request, request, waiting) {
        request->answer = pb_copy(request->pool, answer);
        request->held_until_ms = 0;
    }
    requests_wake(core, subject);
}

bool requests_resume(struct core *core)
{
    bool any = !g_queue_is_empty(&core->requests->woken);
    for (struct request *request; (request = g_queue_pop_head(&core->requests->woken));)
        serve(core, request);
    return any;
}

static gboolean wake_expired(void *subject G_GNUC_UNUSED, void *list, void *context)
{
    struct core *core = context;
    GPtrArray *waiting = list;
    for (size_t i = 0; i < waiting->len;) {
        struct request *request = waiting->pdata[i];
        request->expired = request->held_until_ms <= core->now_ms;
        if (request->expired)
            g_queue_push_tail(&core->requests->woken, g_ptr_array_steal_index(waiting, i));
        else
            i++;
    }
    return waiting->len == 0;
}

void requests_expire(struct core *core)
{
    g_hash_table_foreach_remove(core->requests->held, wake_expired, core);
}

void requests_take_over(struct core *core, struct core *predecessor)
{
    g_autoptr(GList) subjects = g_hash_table_get_keys(predecessor->requests->held);
    for (const GList *subject = subjects; subject; subject = subject->next)
        requests_wake(predecessor, subject->data);
    core->requests->woken = predecessor->requests->woken;
    g_queue_init(&predecessor->requests->woken);
}
