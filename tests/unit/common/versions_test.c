/* What a release makes of messages from a later one. */
#include "tests/unit/unit.h"

#include "common/auth/roles.h"
#include "common/base/version.h"
#include "proto/cluster.pb-c.h"
#include "proto/job.pb-c.h"

#define OWN "release " SKERRY_VERSION " does not know "

static ProtobufCMessageUnknownField later_field = {999, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t[]){1}};

static void add_later_field(ProtobufCMessage *message)
{
    message->unknown_fields = &later_field;
    message->n_unknown_fields = 1;
}

static JobControl *holding_two_jobs(arena *pool)
{
    JobControl *control = PB_NEW(pool, job_control);
    control->filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, control->filter, jobs, PB_NEW(pool, job_ref));
    PB_ADD(pool, control->filter, jobs, PB_NEW(pool, job_ref));
    PB_ADD(pool, control->filter, states, JOB_STATE__PENDING);
    return control;
}

static void assert_refused(const JobControl *control, const char *reason)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;

    assert_null(pb_unpack(pool, &job_control__descriptor, pb_pack_in(pool, control), &err));
    assert_int_equal(error_code(err), ERR__INCOMPATIBLE);
    assert_string_equal(err->message, reason);
    assert_non_null(pb_unpack_lenient(pool, &job_control__descriptor, pb_pack_in(pool, control), NULL));
}

static Envelope *from_later_release(arena *pool, Verb verb, const void *body)
{
    Envelope *envelope = PB_NEW(pool, envelope);
    envelope->verb = verb;
    envelope->release = "9.9.0";
    PB_SET(envelope, body, pb_pack_in(pool, body));
    return envelope;
}

TEST(an_unknown_field_is_refused_at_any_depth)
{
    g_autoptr(arena) pool = arena_new();
    JobControl *control = holding_two_jobs(pool);

    assert_non_null(pb_unpack(pool, &job_control__descriptor, pb_pack_in(pool, control), NULL));
    add_later_field(&control->filter->jobs[1]->base);
    assert_refused(control, OWN "field 999 of JobRef");
    add_later_field(&control->base);
    assert_refused(control, OWN "field 999 of JobControl");
}

TEST(an_unknown_value_is_refused_whether_required_optional_or_repeated)
{
    g_autoptr(arena) pool = arena_new();
    JobControl *control = holding_two_jobs(pool);

    control->action = 70;
    assert_refused(control, OWN "value 70 in field 2 (action) of JobControl");
    PB_SET(control->filter, scope, 71);
    assert_refused(control, OWN "value 71 in field 20 (scope) of JobFilter");
    PB_ADD(pool, control->filter, states, 72);
    assert_refused(control, OWN "value 72 in field 7 (states) of JobFilter");
}

TEST(a_refusal_names_the_senders_release_too)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    JobControl *control = holding_two_jobs(pool);
    const void *body = NULL;

    add_later_field(&control->filter->base);
    assert_false(verb_unpack_body(from_later_release(pool, VERB__JOB_CONTROL, control), pool, &body, &err));
    assert_string_equal(err->message, OWN "field 999 of JobFilter, which release 9.9.0 sent");
}

/* Kept, they could reach a record, which this release would then refuse to read back. */
TEST(a_statement_loses_its_unknown_fields)
{
    g_autoptr(arena) pool = arena_new();
    ClusterBeacon *beacon = PB_NEW(pool, cluster_beacon);
    const void *body = NULL;

    beacon->cluster = "alpha";
    beacon->settings = PB_NEW(pool, cluster_settings);
    const size_t known_size = cluster_beacon__get_packed_size(beacon);
    add_later_field(&beacon->settings->base);
    assert_true(verb_unpack_body(from_later_release(pool, VERB__CLUSTER_BEACON, beacon), pool, &body, NULL));
    assert_int_equal(cluster_beacon__get_packed_size(body), known_size);
}

TEST(an_envelope_without_versions_is_from_the_first_release)
{
    g_autoptr(arena) pool = arena_new();
    Envelope *envelope = pb_unpack(pool, &envelope__descriptor, (ProtobufCBinaryData){2, (uint8_t[]){8, 100}}, NULL);

    assert_int_equal(envelope->protocol, 1);
    assert_string_equal(envelope->release, "0.1.0");
    envelope_stamp(envelope);
    envelope = pb_copy(pool, envelope);
    assert_true(envelope->has_protocol && envelope->protocol == SKERRY_PROTOCOL);
    assert_string_equal(envelope->release, SKERRY_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_field_is_refused_at_any_depth),
        cmocka_unit_test(an_unknown_value_is_refused_whether_required_optional_or_repeated),
        cmocka_unit_test(a_refusal_names_the_senders_release_too),
        cmocka_unit_test(a_statement_loses_its_unknown_fields),
        cmocka_unit_test(an_envelope_without_versions_is_from_the_first_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
