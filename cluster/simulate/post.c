/* Stands in for the bus, fedd and dbd. */
#include "cluster/simulate/world.h"

#include "common/auth/roles.h"

#define FIRST_UID 100000

static void deliver(struct world *world, struct host *to, struct address from, const Envelope *envelope)
{
    struct message message = {.from = from, .pool = arena_new()};
    const ProtobufCMessageDescriptor *type = verb_rule(envelope->verb)->body;
    message.from.site = g_intern_string(to->conf->site_name);
    message.envelope = pb_copy(message.pool, envelope);
    if (type && !envelope->is_reply)
        message.body = pb_unpack(message.pool, type, message.envelope->body, NULL);
    core_handle(to->core, &message, world->now_ms);
    to->has_input = true;
}

static void deliver_body(struct world *world, struct host *to, enum role from, Envelope envelope, const void *body)
{
    g_autoptr(GBytes) packed = pb_pack(body);
    PB_SET(&envelope, body, pb_bytes(packed));
    deliver(world, to, (struct address){.role = from, .instance = g_intern_static_string("simulator")}, &envelope);
}

void post_tell(struct world *world, struct host *to, enum role from, Verb verb, const void *body)
{
    Envelope envelope = ENVELOPE__INIT;
    envelope.verb = verb;
    deliver_body(world, to, from, envelope, body);
}

void post_submit(struct world *world, struct actor *actor)
{
    Caller caller = CALLER__INIT;
    caller.user = caller.group = actor->job->user;
    caller.uid = caller.gid = FIRST_UID + g_quark_from_string(caller.user);
    caller.home = "/";
    PB_SET(&caller, is_site_admin, true);

    Submission submission = SUBMISSION__INIT;
    submission.components = (JobSpec *[]){actor->job->spec};
    submission.n_components = 1;
    PB_SET(&submission, payload, world->payload);

    Envelope request = ENVELOPE__INIT;
    request.verb = VERB__JOB_SUBMIT;
    request.caller = &caller;
    PB_SET(&request, id, actor - world->actors);
    struct host *entry_host = &world->hosts[(actor->job->home + actor->refusals) % world->host_count];
    deliver_body(world, entry_host, ROLE_FEDD, request, &submission);
}

static void take_answer(struct world *world, struct host *host, const Envelope *reply, arena *scratch)
{
    struct actor *actor = &world->actors[reply->id];
    if (!reply->failure) {
        actor->origin = host;
        actor->id = ((const Submitted *)pb_unpack(scratch, &submitted__descriptor, reply->body, NULL))->id;
        actor->fate->skipped = NULL;
        g_hash_table_insert(host->by_id, GUINT_TO_POINTER(actor->id), actor);
        world->waiting++;
        return;
    }
    if (actor->refusals++ == 0)
        actor->fate->skipped = arena_printf(world->pool, "refused: %s", reply->failure->message);
    if (actor->refusals < world->host_count)
        post_submit(world, actor);
    else
        world->done++;
}

/* As the writer does, this adds the payload by putting one more field after the message. */
static void pass_on(struct world *world, const struct host *from, const struct effect *effect, arena *scratch)
{
    Envelope envelope = *effect->envelope;
    g_autoptr(GByteArray) joined = g_byte_array_new();
    if (effect->blob_count) {
        LaunchPayload rest = LAUNCH_PAYLOAD__INIT;
        rest.payload = world->payload;
        ProtobufCBinaryData packed = pb_pack_in(scratch, &rest);
        g_byte_array_append(g_byte_array_append(joined, envelope.body.data, envelope.body.len), packed.data,
                            packed.len);
        envelope.body = (ProtobufCBinaryData){joined->len, joined->data};
    }
    for (struct host *to = world->hosts; to < world->hosts + world->host_count; to++)
        if (to != from && (effect->to.role == ROLE_EVERYONE || effect->to.cluster == to->core->name))
            deliver(world, to, (struct address){.role = ROLE_CTLD, .cluster = from->core->name}, &envelope);
}

static void release(struct world *world, struct host *from, const struct effect *effect, arena *scratch)
{
    if (effect->to.role == ROLE_NODED)
        nodes_obey(world, from, effect->envelope, scratch);
    else if (effect->to.role == ROLE_FEDD)
        take_answer(world, from, effect->envelope, scratch);
    else if (effect->to.role != ROLE_DBD)
        pass_on(world, from, effect, scratch);
}

/* A controller keeps its own counters up to date. What it stores of them is what dbd would tell the others. */
static void share_usage(struct world *world, const struct host *from, const struct write *write, arena *scratch)
{
    if (world->host_count == 1 || write->kind != RECORD_USAGE)
        return;
    const UsageCounters *counters = pb_unpack(scratch, &usage_counters__descriptor, write->value, NULL);
    for (struct host *to = world->hosts; to < world->hosts + world->host_count; to++)
        if (to != from && g_str_equal(counters->cluster, from->core->name))
            post_tell(world, to, ROLE_DBD, VERB__USAGE_PUT, counters);
}

static void flush(struct world *world, struct host *host)
{
    host->has_input = false;
    struct batch *batch = core_flush(host->core, world->now_ms);
    for (size_t i = 0; i < batch->effects->len; i++)
        release(world, host, &g_array_index(batch->effects, struct effect, i), batch->pool);
    for (size_t i = 0; i < batch->writes->len; i++)
        share_usage(world, host, &g_array_index(batch->writes, struct write, i), batch->pool);
    for (size_t i = 0; i < batch->changes->len; i++) {
        const Change *change =
            pb_unpack(batch->pool, &change__descriptor, g_array_index(batch->changes, ProtobufCBinaryData, i), NULL);
        if (change->segment)
            nodes_follow(world, host, change->segment);
    }
    batch_free(batch);
}

void post_settle(struct world *world)
{
    for (bool busy = true; busy;) {
        busy = false;
        for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
            busy |= host->has_input;
            if (host->has_input)
                flush(world, host);
        }
    }
}
