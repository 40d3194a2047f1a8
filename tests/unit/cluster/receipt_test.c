/* A mutation acts once, and never after it has been refused. */
#include "tests/unit/cluster/rig.h"

static const char conf[] = "ClusterName=solo\nNodeName=n1 CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n";

static const Submitted *deliver(struct rig *rig, const Envelope *request, Err expected)
{
    g_autoptr(GError) err = NULL;
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    const Submitted *reply = rig_reply(rig, request, &err);
    assert_int_equal(err ? error_code(err) : 0, expected);
    return reply;
}

static Envelope *held_submission(struct rig *rig)
{
    return rig_request(rig, "ann", VERB__JOB_SUBMIT, rig_submission(rig, "hold=1"));
}

static void an_immediate_submission_that_was_refused_stays_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    const uint32_t first = rig_submit(rig, "bob", "tasks=1", NULL);
    Submission *submission = rig_submission(rig, "tasks=1");
    PB_SET(submission, immediate, true);
    const Envelope *request = rig_request(rig, "ann", VERB__JOB_SUBMIT, submission);

    deliver(rig, request, ERR__NODES_BUSY);
    deliver(rig, request, ERR__NODES_BUSY);
    rig_exit(rig, first, 0);
    rig_restart(rig, NULL);
    deliver(rig, request, ERR__NODES_BUSY);

    assert_int_equal(rig_submit(rig, "bob", "tasks=1", NULL), first + 2);
}

static void little_is_kept_of_a_long_refusal(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    g_autofree char *name = g_strnfill(1000, 'x');
    Submission *submission = rig_submission(rig, "tasks=1");
    submission->components[0]->partition = name;
    const Envelope *request = rig_request(rig, "ann", VERB__JOB_SUBMIT, submission);
    g_autoptr(GError) err = NULL;

    deliver(rig, request, ERR__INVALID_PARTITION);
    deliver(rig, request, ERR__INVALID_PARTITION);

    assert_null(rig_reply(rig, request, &err));
    assert_in_range(strlen(err->message), 1, 200);
}

static void a_late_copy_does_nothing_but_learns_of_an_earlier_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    Envelope *request = held_submission(rig);

    PB_SET(request, expires_ms, rig->now_ms - 1);
    deliver(rig, request, ERR__EXPIRED);
    assert_string_equal(rig_status(rig, 1), "gone");

    PB_SET(request, expires_ms, rig->now_ms);
    assert_int_equal(deliver(rig, request, 0)->id, 1);
    rig_wait(rig, 60);
    assert_int_equal(deliver(rig, request, 0)->id, 1);
}

static void a_receipt_outlasts_a_long_outage_or_a_jump_of_the_clock(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    const Envelope *request = held_submission(rig);
    deliver(rig, request, 0);

    rig->now_ms += INT64_C(2) * 3600 * 1000;
    rig_restart(rig, NULL);
    rig_wait(rig, 1800);

    assert_int_equal(deliver(rig, request, 0)->id, 1);
}

static void a_request_that_has_outlived_its_receipt_does_not_act_again(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    Envelope *request = held_submission(rig);
    deliver(rig, request, 0);

    rig_wait(rig, 4000);
    PB_SET(request, doubted_ms, 4000 * 1000);
    deliver(rig, request, ERR__TIMED_OUT);

    assert_string_equal(rig_status(rig, 2), "gone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_immediate_submission_that_was_refused_stays_refused),
        cmocka_unit_test(little_is_kept_of_a_long_refusal),
        cmocka_unit_test(a_late_copy_does_nothing_but_learns_of_an_earlier_one),
        cmocka_unit_test(a_receipt_outlasts_a_long_outage_or_a_jump_of_the_clock),
        cmocka_unit_test(a_request_that_has_outlived_its_receipt_does_not_act_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
