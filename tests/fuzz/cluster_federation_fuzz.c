/* Messages between controllers: whatever a member says, in among what the others truly say. */
#include "cluster/federation/fed.h"
#include "common/auth/roles.h"
#include "common/base/limits.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/invent.h"
#include "tests/unit/cluster/federation_net.h"

enum {
    CLUSTERS = 3,
    MAX_MOVES = 12,
    MAX_WAIT_SECONDS = 20,
    LIKELY_STAMPS = 24,
    LIKELY_IDS = 8,
};

static const char *const words[] = {"", "c1", "c2", "c1,c3", "all", "ann", "only", "n1", "singleton", "1-3%2", "END"};

/* c1 is full. Its other jobs are on offer, and some are on their way to c2 and c3. */
static struct net *busy_net(void)
{
    static const char *const jobs[] = {"tasks=4",
                                       "tasks=3",
                                       "tasks=3",
                                       "tasks=3",
                                       "tasks=1 : tasks=1",
                                       "array=1-3%2 tasks=2",
                                       "name=only dependency=singleton"};
    struct net *net = net_new(1, CLUSTERS, "MinJobAge=5\n");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        rig_submit(net->rigs[0], "ann", jobs[i], NULL);
        net_step(net);
        net_step(net);
    }
    return net;
}

static struct rig *any_rig(struct net *net, struct inventor *source)
{
    return net->rigs[invent_choice(source, CLUSTERS)];
}

/* Chance would never hit on a number that a controller has given out, nor on a packed spec. */
static void aim(void *message, struct inventor *source, uint64_t epoch);

static void aim_value(void *value, const ProtobufCFieldDescriptor *field, struct inventor *source, uint64_t epoch)
{
    bool is_id = g_str_equal(field->name, "id") || g_str_equal(field->name, "job");
    if (field->type == PROTOBUF_C_TYPE_MESSAGE && *(void **)value)
        aim(*(void **)value, source, epoch);
    else if (field->type == PROTOBUF_C_TYPE_UINT64 && *(uint64_t *)value < LIKELY_STAMPS)
        *(uint64_t *)value = epoch << 32 | invent_choice(source, LIKELY_STAMPS);
    else if (field->type == PROTOBUF_C_TYPE_UINT32 && is_id && *(uint32_t *)value < LIKELY_IDS)
        *(uint32_t *)value += (1 + invent_choice(source, CLUSTERS)) << JOB_ID_LOCAL_BITS;
    else if (g_str_equal(field->name, "specs") && invent_choice(source, 4) < 3)
        *(ProtobufCBinaryData *)value = pb_pack_in(source->pool, invent_message(source, &job_spec__descriptor));
}

static size_t size_of_item(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_BYTES    ? sizeof(ProtobufCBinaryData)
           : field->type == PROTOBUF_C_TYPE_UINT32 ? sizeof(uint32_t)
                                                   : sizeof(uint64_t);
}

static void aim(void *message, struct inventor *source, uint64_t epoch)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        void *member = G_STRUCT_MEMBER_P(message, field->offset);
        if (field->label != PROTOBUF_C_LABEL_REPEATED)
            aim_value(member, field, source, epoch);
        else
            for (size_t i = 0; i < G_STRUCT_MEMBER(size_t, message, field->quantifier_offset); i++)
                aim_value(*(char **)member + i * size_of_item(field), field, source, epoch);
    }
}

static void say_anything(struct net *net, struct inventor *source)
{
    static const Verb verbs[] = {VERB__FED_POST, VERB__FED_OFFERS, VERB__FED_GRANT, VERB__CLUSTER_BEACON};
    size_t to = invent_choice(source, CLUSTERS), from = (to + 1 + invent_choice(source, CLUSTERS - 1)) % CLUSTERS;
    struct rig *rig = net->rigs[to];
    Verb verb = verbs[invent_choice(source, G_N_ELEMENTS(verbs))];
    void *body = invent_message(source, verb_rule(verb)->body);
    aim(body, source, rig->core->record.epoch);
    Envelope *envelope = rig_request(rig, "ann", verb, body);
    envelope->has_id = false;
    if (verb != VERB__FED_OFFERS)
        envelope->caller = NULL;
    const char *site = g_intern_string(invent_choice(source, 2) ? "abroad" : "local");
    rig_deliver(rig, (struct address){ROLE_CTLD, site, net->rigs[from]->core->name}, envelope);
    rig_settle(rig);
}

static void deliver_some(struct net *net, struct inventor *source)
{
    for (size_t count = invent_choice(source, 16); count > 0 && net_step(net);)
        count--;
}

static void finish_a_job(struct net *net, struct inventor *source)
{
    struct rig *rig = any_rig(net, source);
    if (rig->running->len)
        rig_exit(rig, ((const Launch *)rig->running->pdata[0])->components[0]->id, 0);
}

static void let_time_pass(struct net *net, struct inventor *source)
{
    net_advance(net, (int64_t)invent_choice(source, MAX_WAIT_SECONDS));
}

static void restart(struct net *net, struct inventor *source)
{
    rig_restart(any_rig(net, source), NULL);
}

/* Whatever was said, the talk must die down, each store must open, and its jobs must be fit to list. */
static void check(struct net *net)
{
    net_drain(net);
    for (size_t i = 0; i < CLUSTERS; i++) {
        struct rig *rig = net->rigs[i];
        JobQuery query = JOB_QUERY__INIT;
        query.filter = PB_NEW(rig->pool, job_filter);
        PB_SET(query.filter, scope, JOB_FILTER__SCOPE__WITH_OFFERS);
        g_assert(rig_ask(rig, "root", VERB__JOB_LIST, &query, NULL));
        rig_restart(rig, NULL);
    }
}

static void fuzz_federation(struct fuzz_input input)
{
    static void (*const moves[])(struct net *, struct inventor *) = {
        say_anything, say_anything, say_anything, deliver_some, finish_a_job, let_time_pass, restart,
    };
    g_autoptr(test_net) net = busy_net();
    struct inventor source = {input.bytes, words, G_N_ELEMENTS(words), input.pool};
    for (size_t i = 0; i < MAX_MOVES && source.bytes.len > 0; i++)
        moves[invent_choice(&source, G_N_ELEMENTS(moves))](net, &source);
    check(net);
}

const struct fuzz_target fuzz_targets[] = {
    {"federation",
     fuzz_federation,
     {"\x03\x0f\x04\x01", "\x01\x03\x02\x04\x07\x01\x01", "\x01\x01\x01\x01\x01\x01\x02"}},
    {0},
};
