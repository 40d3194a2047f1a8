/* Two controllers, of which one is a later release and adds a field to some of its messages, or otherwise says
 * what this one would not. */
#include "common/auth/roles.h"
#include "proto/federation.pb-c.h"
#include "proto/why.pb-c.h"
#include "tests/unit/cluster/federation_net.h"

static ProtobufCMessageUnknownField later_field = {999, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t[]){1}};

/* Adds the field to a body of its own verb's type. */
typedef void extension(void *body, arena *pool);

static void add_later_field(ProtobufCMessage *message)
{
    message->unknown_fields = &later_field;
    message->n_unknown_fields = 1;
}

static void add_within_bytes(ProtobufCBinaryData *packed, const ProtobufCMessageDescriptor *type, arena *pool)
{
    ProtobufCMessage *message = pb_unpack(pool, type, *packed, NULL);
    add_later_field(message);
    *packed = pb_pack_in(pool, message);
}

static void extend_offer(void *body, arena *pool G_GNUC_UNUSED)
{
    add_later_field(&((Offers *)body)->offers[0]->base);
}

static void extend_spec(void *body, arena *pool)
{
    add_within_bytes(&((Offers *)body)->offers[0]->specs[0], &job_spec__descriptor, pool);
}

static void extend_grant(void *body, arena *pool G_GNUC_UNUSED)
{
    add_later_field(body);
}

static void extend_payload(void *body, arena *pool)
{
    add_within_bytes(&((Grant *)body)->payload, &payload__descriptor, pool);
}

static void extend_reports(void *body, arena *pool G_GNUC_UNUSED)
{
    Post *post = body;
    add_later_field(&post->base);
    for (size_t i = 0; i < post->n_reports; i++)
        add_later_field(&post->reports[i]->components[0]->base);
}

static void extend_sent(struct rig *sender, Verb verb, extension *extend)
{
    EACH_ITEM (const struct effect, effect, sender->sent) {
        Envelope *envelope = effect->envelope;
        if (envelope->verb != verb)
            continue;
        void *body = pb_unpack(sender->pool, verb_rule(verb)->body, envelope->body, NULL);
        extend(body, sender->pool);
        envelope->body = pb_pack_in(sender->pool, body);
        envelope->release = "9.9.0";
    }
}

static void drain_extending(struct net *net, struct rig *sender, Verb verb, extension *extend)
{
    for (bool is_busy = true; is_busy;) {
        extend_sent(sender, verb, extend);
        is_busy = net_step(net);
        assert_in_range(net->delivered, 0, 100);
    }
}

/* A job at c1, for which only c2 has room. */
static uint32_t submit_overflow(struct net *net)
{
    rig_submit(net->rigs[0], "bob", "tasks=4 clusters=c1", NULL);
    return rig_submit(net->rigs[0], "ann", "", NULL);
}

static void assert_explained(struct rig *origin, uint32_t job, const char *words)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = rig_filter(origin, "%u", job)->jobs[0];
    const ProtobufCBinaryData said = pb_pack_in(origin->pool, rig_ask(origin, "ann", VERB__JOB_WHY, &query, NULL));
    assert_non_null(memmem(said.data, said.len, words, strlen(words)));
}

TEST(a_job_runs_on_a_member_only_once_that_understands_its_offer_and_its_grant)
{
    static const struct {
        Verb verb;
        extension *extend;
        const char *reason;
    } cases[] = {
        {VERB__FED_OFFERS, extend_offer, "does not know field 999 of Offer, which release 9.9.0 sent"},
        {VERB__FED_OFFERS, extend_spec, "does not know field 999 of JobSpec, which release 9.9.0 sent"},
        {VERB__FED_GRANT, extend_grant, "does not know field 999 of Grant"},
        {VERB__FED_GRANT, extend_payload, "does not know field 999 of Payload"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_net) net = net_new(1, 2, "");
        const uint32_t job = submit_overflow(net);

        drain_extending(net, net->rigs[0], cases[i].verb, cases[i].extend);
        assert_int_equal(net->rigs[1]->launches, 0);
        assert_int_equal(rig_view(net->rigs[0], job)->state, JOB_STATE__PENDING);
        assert_explained(net->rigs[0], job, cases[i].reason);

        net_run(net, 70);
        assert_int_equal(net->rigs[1]->launches, 1);
    }
}

TEST(a_holder_may_report_more_than_the_origin_knows)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    const uint32_t job = submit_overflow(net);

    drain_extending(net, net->rigs[1], VERB__FED_POST, extend_reports);
    rig_restart(net->rigs[0], NULL);
    assert_string_equal(rig_status(net->rigs[0], job), "RUNNING n1");
}

static void name_another_job(void *body, arena *pool G_GNUC_UNUSED)
{
    Post *post = body;
    for (size_t i = 0; i < post->n_reports; i++) {
        JobView *view = post->reports[i]->components[0];
        view->id--;
        view->serial--;
        PB_SET(view, run, 7);
        PB_SET(view, component, 1);
        PB_SET(view, het_id, view->id);
        view->user = "bob";
    }
}

TEST(a_holder_has_no_say_in_which_job_its_report_is_about)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    const uint32_t job = submit_overflow(net);
    const JobView *recorded = NULL;

    drain_extending(net, net->rigs[1], VERB__FED_POST, name_another_job);
    EACH_ITEM (const Change, change, net->rigs[0]->outbox)
        recorded = change->job ? change->job : recorded;
    assert_non_null(recorded);
    assert_int_equal(recorded->state, JOB_STATE__RUNNING);
    assert_int_equal(recorded->id, job);
    assert_int_equal(recorded->run, 0);
    assert_int_equal(recorded->component, 0);
    assert_false(recorded->has_het_id);
    assert_string_equal(recorded->user, "ann");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_runs_on_a_member_only_once_that_understands_its_offer_and_its_grant),
        cmocka_unit_test(a_holder_may_report_more_than_the_origin_knows),
        cmocka_unit_test(a_holder_has_no_say_in_which_job_its_report_is_about),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
