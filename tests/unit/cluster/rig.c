#include "tests/unit/cluster/rig.h"

#include <signal.h>
#include <sodium.h>
#include <string.h>

#include "cluster/core/core.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "common/auth/roles.h"
#include "common/job/outline.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/policy/tres.h"
#include "common/text/list.h"

GChecksum *rig_digest;

static struct address nodes_address(const struct rig *rig)
{
    return (struct address){ROLE_NODED, g_intern_string("local"), rig->core->name, g_intern_string("emulator")};
}

static Envelope *wrap(struct rig *rig, Verb verb, const void *body)
{
    Envelope *envelope = PB_NEW(rig->pool, envelope);
    envelope->verb = verb;
    if (body)
        PB_SET(envelope, body, pb_pack_in(rig->pool, body));
    return envelope;
}

static void say_hello(struct rig *rig)
{
    if (rig->nodes_silent)
        return;
    g_autoptr(arena) pool = arena_new();
    NodeHello hello = NODE_HELLO__INIT;
    hello.spool = rig->spool;
    EACH_ITEM (const struct node_conf, node, rig->conf->nodes) {
        NodeReport *report = PB_NEW(pool, node_report);
        report->name = node->name;
        PB_ADD(pool, &hello, nodes, report);
    }
    EACH_ITEM (const Launch, launch, rig->running)
        PB_ADD(pool, &hello, held, launch->key);
    Envelope envelope = ENVELOPE__INIT;
    envelope.verb = VERB__NODE_HELLO;
    PB_SET(&envelope, body, pb_pack_in(pool, &hello));
    rig_deliver(rig, nodes_address(rig), &envelope);
}

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return g_bytes_compare(left, right);
}

static gboolean restore_record(void *key, void *value, void *core)
{
    ProtobufCBinaryData full = pb_bytes(key);
    enum record_kind kind = full.data[0] << 8 | full.data[1];
    if (kind != RECORD_BLOB)
        assert_true(
            core_restore(core, kind, (ProtobufCBinaryData){full.len - 2, full.data + 2}, pb_bytes(value), NULL));
    return false;
}

void rig_restart(struct rig *rig, const char *conf)
{
    g_autoptr(GError) err = NULL;
    g_clear_pointer(&rig->core, core_free);
    if (conf) {
        g_clear_pointer(&rig->conf, conf_free);
        rig->conf = conf_parse(conf, &err);
    }
    if (!rig->conf || !(rig->core = core_new(rig->conf, rig->now_ms, &err)))
        fail_msg("%s", err->message);
    rig->core->clock_step_ms = rig->clock_step_ms;
    rig->now_ms += rig->clock_step_ms;
    rig->clock_step_ms = 0;
    g_tree_foreach(rig->records, restore_record, rig->core);
    core_start(rig->core);
    say_hello(rig);
    rig_settle(rig);
}

struct rig *rig_new(const char *conf)
{
    assert_true(sodium_init() >= 0);
    struct rig *rig = g_new0(struct rig, 1);
    rig->now_ms = RIG_EPOCH_SECONDS * (int64_t)1000;
    rig->pool = arena_new();
    rig->records = g_tree_new_full(compare_keys, NULL, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_bytes_unref);
    rig->outbox = g_ptr_array_new();
    rig->running = g_ptr_array_new();
    rig->sent = g_ptr_array_new();
    rig->replies = g_ptr_array_new();
    rig->script_calls = g_ptr_array_new();
    rig->buffer_orders = g_ptr_array_new();
    rig->spool = 1;
    rig_restart(rig, conf);
    return rig;
}

void rig_free(struct rig *rig)
{
    core_free(rig->core);
    conf_free(rig->conf);
    g_tree_unref(rig->records);
    g_ptr_array_unref(rig->outbox);
    g_ptr_array_unref(rig->running);
    g_ptr_array_unref(rig->sent);
    g_ptr_array_unref(rig->replies);
    g_ptr_array_unref(rig->script_calls);
    g_ptr_array_unref(rig->buffer_orders);
    g_queue_clear(&rig->inbox);
    arena_free(rig->pool);
    g_free(rig);
}

void rig_deliver(struct rig *rig, struct address from, const Envelope *envelope)
{
    struct message message = {.from = from, .pool = arena_new()};
    message.envelope = pb_copy(message.pool, envelope);
    g_autoptr(GError) err = NULL;
    if (!envelope->is_reply && !verb_unpack_body(message.envelope, message.pool, &message.body, &err)) {
        assert_int_equal(error_code(err), ERR__INCOMPATIBLE);
        arena_free(message.pool);
        return;
    }
    core_handle(rig->core, &message, rig->now_ms);
}

static GBytes *record_key(enum record_kind kind, ProtobufCBinaryData key)
{
    GByteArray *full = g_byte_array_append(g_byte_array_new(), (uint8_t[]){kind >> 8, kind & 0xff}, 2);
    return g_byte_array_free_to_bytes(g_byte_array_append(full, key.data, key.len));
}

static void add_to_digest(ProtobufCBinaryData bytes)
{
    g_checksum_update(rig_digest, (const uint8_t *)&bytes.len, sizeof bytes.len);
    g_checksum_update(rig_digest, bytes.data, (gssize)bytes.len);
}

static void digest(const struct batch *batch)
{
    for (size_t i = 0; i < batch->writes->len; i++) {
        add_to_digest(g_array_index(batch->writes, struct write, i).key);
        add_to_digest(g_array_index(batch->writes, struct write, i).value);
    }
    for (size_t i = 0; i < batch->changes->len; i++)
        add_to_digest(g_array_index(batch->changes, ProtobufCBinaryData, i));
    for (size_t i = 0; i < batch->effects->len; i++) {
        const struct effect *effect = &g_array_index(batch->effects, struct effect, i);
        add_to_digest(batch_name_key(effect->to.cluster ? effect->to.cluster : ""));
        add_to_digest(batch_name_key(effect->to.instance ? effect->to.instance : ""));
        add_to_digest(pb_pack_in(batch->pool, effect->envelope));
    }
    EACH_ITEM (const ScriptCall, call, batch->script_calls)
        add_to_digest(pb_pack_in(batch->pool, call));
}

static void commit(struct rig *rig, const struct batch *batch)
{
    for (size_t i = 0; i < batch->writes->len; i++) {
        const struct write *write = &g_array_index(batch->writes, struct write, i);
        g_autoptr(GBytes) key = record_key(write->kind, write->key);
        if (write->value.data)
            g_tree_insert(rig->records, g_bytes_ref(key), g_bytes_new(write->value.data, write->value.len));
        else
            g_tree_remove(rig->records, key);
    }
    for (size_t i = 0; i < batch->changes->len; i++)
        g_ptr_array_add(rig->outbox, pb_unpack(rig->pool, &change__descriptor,
                                               g_array_index(batch->changes, ProtobufCBinaryData, i), NULL));
}

static Launch *find_running(const struct rig *rig, const StepKey *key)
{
    EACH_ITEM (Launch, launch, rig->running) {
        const StepKey *own = launch->key;
        if (own->serial == key->serial && own->run == key->run && own->step == key->step &&
            own->component == key->component && g_str_equal(own->node, key->node))
            return launch;
    }
    return NULL;
}

static void report(struct rig *rig, StepKey *key, uint32_t exit_code, uint32_t exit_signal)
{
    StepResult result = STEP_RESULT__INIT;
    result.key = key;
    PB_SET(&result, exit_code, exit_code);
    PB_SET(&result, exit_signal, exit_signal);
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(rig->pool, &results, results, &result);
    g_ptr_array_remove(rig->running, find_running(rig, key));
    g_queue_push_tail(&rig->inbox, wrap(rig, VERB__STEP_RESULTS, &results));
}

static void obey(struct rig *rig, const Envelope *order)
{
    if (order->verb == VERB__STEP_LAUNCH) {
        Launch *launch = pb_unpack(rig->pool, &launch__descriptor, order->body, NULL);
        assert_true(outline_unfold(launch, rig->pool, NULL));
        if (!find_running(rig, launch->key)) {
            g_ptr_array_add(rig->running, launch);
            rig->launches++;
            if (rig->launched)
                g_ptr_array_add(rig->launched, launch);
        }
    } else if (order->verb == VERB__BUFFER_ORDER) {
        g_ptr_array_add(rig->buffer_orders, pb_unpack(rig->pool, verb_rule(order->verb)->body, order->body, NULL));
    } else if (order->verb == VERB__STEP_KILL) {
        const Kill *kill = pb_unpack(rig->pool, &kill__descriptor, order->body, NULL);
        for (size_t i = 0; kill->has_end_as && i < kill->n_keys; i++)
            report(rig, kill->keys[i], 0, SIGTERM);
    }
}

/* As the shell does. */
static void add_payload(struct rig *rig, const struct effect *effect, Envelope *envelope)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();
    for (size_t i = 0; i < effect->blob_count; i++) {
        g_autoptr(GBytes) key = record_key(RECORD_BLOB, effect->blobs[i]);
        ProtobufCBinaryData blob = pb_bytes(g_tree_lookup(rig->records, key));
        g_byte_array_append(payload, blob.data, blob.len);
    }
    Grant *grant = pb_unpack(rig->pool, &grant__descriptor, envelope->body, NULL);
    PB_SET(grant, payload, ((ProtobufCBinaryData){payload->len, payload->data}));
    envelope->body = pb_pack_in(rig->pool, grant);
}

static void release(struct rig *rig, const struct effect *effect)
{
    if (effect->to.role == ROLE_NODED) {
        if (!rig->nodes_silent)
            obey(rig, effect->envelope);
    } else if (effect->to.role == ROLE_FEDD && effect->envelope->is_reply) {
        g_ptr_array_add(rig->replies, pb_copy(rig->pool, effect->envelope));
    } else if (effect->envelope->verb != VERB__CLUSTER_BEACON || rig->keeps_beacons) {
        struct effect kept = {effect->to, pb_copy(rig->pool, effect->envelope)};
        if (effect->blob_count)
            add_payload(rig, effect, kept.envelope);
        g_ptr_array_add(rig->sent, arena_copy(rig->pool, &kept, sizeof kept));
    }
}

void rig_settle(struct rig *rig)
{
    do {
        for (const Envelope *news; (news = g_queue_pop_head(&rig->inbox));)
            rig_deliver(rig, nodes_address(rig), news);
        struct batch *batch = core_flush(rig->core, rig->now_ms);
        if (rig_digest)
            digest(batch);
        commit(rig, batch);
        for (size_t i = 0; i < batch->effects->len && !rig->effects_lost; i++)
            release(rig, &g_array_index(batch->effects, struct effect, i));
        EACH_ITEM (const ScriptCall, script_call, batch->script_calls)
            g_ptr_array_add(rig->script_calls, pb_copy(rig->pool, script_call));
        batch_free(batch);
    } while (!g_queue_is_empty(&rig->inbox));
}

void rig_tell(struct rig *rig, struct address from, Verb verb, const void *body)
{
    rig_deliver(rig, from, wrap(rig, verb, body));
    rig_settle(rig);
}

void rig_wait(struct rig *rig, int64_t seconds)
{
    for (int64_t end_ms = rig->now_ms + seconds * 1000; rig->now_ms < end_ms;) {
        int64_t next_ms = MIN(end_ms, MIN(rig->now_ms + 10000, core_next_work(rig->core)));
        rig->now_ms = MAX(rig->now_ms + 1, next_ms);
        say_hello(rig);
        rig_settle(rig);
    }
}

Envelope *rig_request(struct rig *rig, const char *user, Verb verb, const void *body)
{
    Envelope *request = wrap(rig, verb, body);
    PB_SET(request, id, ++rig->last_request);
    if (verb_rule(verb)->flags & VERB_MUTATION)
        PB_SET(request, key,
               ((ProtobufCBinaryData){sizeof request->id, arena_copy(rig->pool, &request->id, sizeof request->id)}));
    Caller *caller = request->caller = PB_NEW(rig->pool, caller);
    caller->user = caller->group = user;
    caller->home = "/home";
    PB_SET(caller, is_site_admin, g_str_equal(user, "root"));
    caller->uid = caller->gid = caller->is_site_admin ? 0 : 1000 + g_str_hash(user) % 1000000;
    return request;
}

void *rig_reply(struct rig *rig, const Envelope *request, GError **err)
{
    for (size_t i = rig->replies->len; i-- > 0;) {
        Envelope *reply = rig->replies->pdata[i];
        if (reply->id != request->id)
            continue;
        if (reply->failure) {
            error_set(err, reply->failure->code, "%s", reply->failure->message);
            return NULL;
        }
        const ProtobufCMessageDescriptor *type = verb_rule(request->verb)->reply;
        return type ? pb_unpack(rig->pool, type, reply->body, err) : reply;
    }
    error_set(err, ERR__TIMED_OUT, "no answer yet");
    return NULL;
}

void *rig_ask(struct rig *rig, const char *user, Verb verb, const void *body, GError **err)
{
    const Envelope *request = rig_request(rig, user, verb, body);
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    return rig_reply(rig, request, err);
}

static void set_field(void *message, const char *name, const char *value, arena *pool)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(type, name);
    if (!field)
        fail_msg("%s has no %s", type->name, name);
    void *member = G_STRUCT_MEMBER_P(message, field->offset);
    void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);

    if (field->descriptor == &tres__descriptor) {
        struct tres_list resources = {0};
        assert_true(tres_parse(pool, value, &resources, NULL));
        *(Tres ***)member = resources.items;
        *(size_t *)quantifier = resources.count;
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *(const char ***)member = list_split_in(pool, value, quantifier);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(const char **)member = value;
    } else {
        if (field->label == PROTOBUF_C_LABEL_OPTIONAL)
            *(protobuf_c_boolean *)quantifier = true;
        if (field->type == PROTOBUF_C_TYPE_DOUBLE)
            *(double *)member = g_ascii_strtod(value, NULL);
        else if (field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64)
            *(int64_t *)member = g_ascii_strtoll(value, NULL, 10);
        else
            *(uint32_t *)member = g_ascii_strtoll(value, NULL, 10);
    }
}

void rig_set_fields(void *message, const char *fields, arena *pool)
{
    char *rest = arena_strdup(pool, fields);
    for (char *word; (word = strsep(&rest, " "));) {
        const char *name = strsep(&word, "=");
        if (*name)
            set_field(message, name, word, pool);
    }
}

JobSpec *rig_spec(struct rig *rig, const char *fields)
{
    JobSpec *spec = PB_NEW(rig->pool, job_spec);
    rig_set_fields(spec, fields, rig->pool);
    return spec;
}

Submission *rig_submission(struct rig *rig, const char *fields)
{
    Submission *submission = PB_NEW(rig->pool, submission);
    g_auto(GStrv) components = g_strsplit(*fields ? fields : " ", " : ", -1);
    for (char **component = components; *component; component++)
        PB_ADD(rig->pool, submission, components, rig_spec(rig, *component));
    Payload payload = PAYLOAD__INIT;
    PB_SET(&payload, script, batch_name_key("#!/bin/sh\n"));
    PB_SET(submission, payload, pb_pack_in(rig->pool, &payload));
    return submission;
}

uint32_t rig_submit(struct rig *rig, const char *user, const char *fields, GError **err)
{
    g_autoptr(GError) refusal = NULL;
    const Submitted *reply = rig_ask(rig, user, VERB__JOB_SUBMIT, rig_submission(rig, fields), err ? err : &refusal);
    if (refusal)
        fail_msg("\"%s\" was refused: %s", fields, refusal->message);
    return reply ? reply->id : 0;
}

JobFilter *rig_filter(struct rig *rig, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *refs = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    JobFilter *filter = PB_NEW(rig->pool, job_filter);
    assert_true(job_ref_parse_list(refs, filter, rig->pool, NULL));
    return filter;
}

static void expect_done(const JobFailures *report)
{
    assert_non_null(report);
    if (report->n_failures)
        fail_msg("%s", report->failures[0]->failure->message);
}

void rig_cancel(struct rig *rig, uint32_t id)
{
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = rig_filter(rig, "%u", id);
    expect_done(rig_ask(rig, "root", VERB__JOB_SIGNAL, &order, NULL));
}

void rig_control(struct rig *rig, uint32_t id, JobControl__Action action)
{
    JobControl order = JOB_CONTROL__INIT;
    order.filter = rig_filter(rig, "%u", id);
    order.action = action;
    expect_done(rig_ask(rig, "root", VERB__JOB_CONTROL, &order, NULL));
}

void rig_exit(struct rig *rig, uint32_t id, uint32_t exit_code)
{
    EACH_ITEM (const Launch, launch, rig->running) {
        if (launch->components[0]->id == id && launch->key->step == SPECIAL_STEP__BATCH) {
            report(rig, launch->key, exit_code, 0);
            rig_settle(rig);
            return;
        }
    }
    fail_msg("job %u is not running", id);
}

const JobView *rig_view(struct rig *rig, uint32_t id)
{
    const struct job *job = jobs_find(rig->core, id);
    return job ? pb_copy(rig->pool, job_view(rig->core, job, id - job_id(job), VIEW_ALL, rig->pool)) : NULL;
}

const char *rig_status(struct rig *rig, uint32_t id)
{
    const JobView *view = rig_view(rig, id);
    if (!view)
        return "gone";
    if (job_state_is_final(view->state))
        return job_state_name(view->state);
    return arena_printf(rig->pool, "%s %s", job_state_name(view->state), view->nodes ? view->nodes : view->reason);
}
