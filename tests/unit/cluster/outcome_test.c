/* How a run ends and what it is charged, when news of it is late or its node is at fault. */
#include "cluster/node/machine.h"
#include "tests/unit/cluster/rig.h"

#define CLUSTER "ClusterName=alpha\nNodeName=n[1-3] CPUs=1\nPartitionName=p Nodes=ALL Default=YES\n"
#define UNKNOWN_USER "elapsed_ms=0 exit_code=1 unknown_user=1 launch_error=unknown"

static const Launch *launch_of(const struct rig *rig, uint32_t id)
{
    EACH_ITEM (const Launch, launch, rig->running)
        if (launch->components[0]->id == id)
            return launch;
    fail_msg("job %u is not running", id);
    return NULL;
}

static void report(struct rig *rig, uint32_t id, const char *fields)
{
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(rig->pool, &results, results, PB_NEW(rig->pool, step_result));
    results.results[0]->key = launch_of(rig, id)->key;
    rig_set_fields(results.results[0], fields, rig->pool);
    g_ptr_array_remove(rig->running, (void *)launch_of(rig, id));
    rig_tell(rig, (struct address){ROLE_NODED, .instance = g_intern_string("emulator")}, VERB__STEP_RESULTS, &results);
}

/* In the ledger, where a segment replaces an earlier one with its index. */
static int64_t charged(const struct rig *rig, uint32_t id)
{
    int64_t lengths[8] = {0}, total = 0;
    EACH_ITEM (const Change, change, rig->outbox) {
        const Segment *segment = change->segment;
        if (segment && segment->has_end_time && segment->serial == jobs_find(rig->core, id)->status.serial)
            lengths[segment->index] = segment->end_time - segment->start_time;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        total += lengths[i];
    return total;
}

static void expect(struct rig *rig, uint32_t id, const char *state, int64_t seconds)
{
    assert_string_equal(rig_status(rig, id), state);
    assert_int_equal(rig_view(rig, id)->elapsed, seconds);
    assert_int_equal(charged(rig, id), seconds);
}

static void let_time_run_out(struct rig *rig)
{
    rig_wait(rig, 70);
}

static void cancel(struct rig *rig)
{
    rig_cancel(rig, 1);
}

static void suspend(struct rig *rig)
{
    rig_control(rig, 1, JOB_CONTROL__ACTION__SUSPEND);
}

static void take_turns(struct rig *rig)
{
    for (int i = 0; i < 3; i++) {
        suspend(rig);
        rig_wait(rig, 5);
        rig_control(rig, 1, JOB_CONTROL__ACTION__RESUME);
        rig_wait(rig, 5);
    }
}

/* As salloc -t1 does. */
static void allocate(struct rig *rig)
{
    Submission *submission = rig_submission(rig, "time_limit=1");
    submission->has_payload = false;
    PB_SET(submission, attended, true);
    assert_non_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, submission, NULL));
}

static struct address fedd(const struct rig *rig)
{
    return (struct address){ROLE_FEDD, g_intern_string(rig->conf->site_name)};
}

static void release(struct rig *rig, uint64_t held_ms)
{
    JobFinish finish = JOB_FINISH__INIT;
    finish.id = 1;
    PB_SET(&finish, held_ms, held_ms);
    rig_deliver(rig, fedd(rig), rig_request(rig, "ann", VERB__JOB_FINISH, &finish));
    rig_settle(rig);
}

static void stay_in_touch(struct rig *rig, int seconds)
{
    while (seconds-- > 0) {
        rig_tell(rig, fedd(rig), VERB__FEDD_ECHO, NULL);
        rig_wait(rig, 1);
    }
}

TEST(a_launch_says_how_long_the_step_may_run)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER "OverTimeLimit=2\n");
    rig_submit(rig, "ann", "time_limit=1", NULL);
    rig_submit(rig, "ann", "", NULL);

    assert_int_equal(launch_of(rig, 1)->terms->allowed_ms / 1000, 180);
    assert_false(launch_of(rig, 2)->terms->has_allowed_ms);
}

TEST(a_job_that_its_node_has_ended_is_a_timeout_whatever_the_controller_thought)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig_submit(rig, "ann", "time_limit=5", NULL);
    rig_wait(rig, 100);

    report(rig, 1, "elapsed_ms=61000 ran_ms=61000 interrupted=1 out_of_time=1");

    expect(rig, 1, "TIMEOUT", 61);
}

TEST(a_script_that_had_ended_keeps_its_outcome_and_its_time)
{
    static void (*const latecomers[])(struct rig * rig) = {let_time_run_out, cancel, suspend, take_turns};
    for (size_t i = 0; i < G_N_ELEMENTS(latecomers); i++) {
        g_autoptr(test_rig) rig = rig_new(CLUSTER);
        rig_submit(rig, "ann", "time_limit=1", NULL);
        rig->nodes_silent = true;
        rig_wait(rig, 30);
        latecomers[i](rig);
        rig_restart(rig, NULL);

        report(rig, 1, "elapsed_ms=3000 ran_ms=3000 interrupted=0");

        expect(rig, 1, "COMPLETED", 3);
    }
}

TEST(a_script_that_cancels_its_own_job_and_exits_is_cancelled)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig_submit(rig, "ann", "", NULL);
    rig->nodes_silent = true;
    rig_wait(rig, 3);
    cancel(rig);

    report(rig, 1, "elapsed_ms=3000 ran_ms=3000 interrupted=0");

    expect(rig, 1, "CANCELLED", 3);
}

TEST(the_node_says_how_much_of_a_suspension_took_effect)
{
    static const uint32_t seconds[] = {12, 38};
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        g_autoptr(test_rig) rig = rig_new(CLUSTER);
        rig_submit(rig, "ann", "", NULL);
        rig_wait(rig, 10);
        suspend(rig);
        rig_wait(rig, 10);
        if (i == 0)
            rig_control(rig, 1, JOB_CONTROL__ACTION__RESUME);
        rig_wait(rig, 20);

        report(rig, 1, arena_printf(rig->pool, "elapsed_ms=38000 ran_ms=%u000 interrupted=0", seconds[i]));

        expect(rig, 1, "COMPLETED", seconds[i]);
    }
}

TEST(a_job_whose_launch_was_lost_for_a_while_has_all_of_its_time)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig->nodes_silent = true;
    rig_submit(rig, "ann", "time_limit=1", NULL);
    rig->nodes_silent = false;
    rig->now_ms += 50000;
    rig_restart(rig, NULL);

    rig_wait(rig, 59);
    assert_string_equal(rig_status(rig, 1), "RUNNING n1");
    report(rig, 1, "elapsed_ms=59000 ran_ms=59000 interrupted=0");

    expect(rig, 1, "COMPLETED", 59);
}

TEST(a_script_that_was_lost_did_not_end_by_itself)
{
    for (int is_cancelled = 0; is_cancelled <= 1; is_cancelled++) {
        g_autoptr(test_rig) rig = rig_new(CLUSTER "JobRequeue=0\n");
        rig_submit(rig, "ann", "time_limit=1", NULL);
        rig->nodes_silent = true;
        rig_wait(rig, 30);
        (is_cancelled ? cancel : let_time_run_out)(rig);

        report(rig, 1, "elapsed_ms=3000 ran_ms=3000 lost=1");

        expect(rig, 1, is_cancelled ? "CANCELLED" : "NODE_FAIL", 3);
    }
}

TEST(a_job_whose_time_went_by_before_its_launch_arrived_runs_again)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig_submit(rig, "ann", "time_limit=1", NULL);
    rig->nodes_silent = true;
    let_time_run_out(rig);

    report(rig, 1, "elapsed_ms=0 interrupted=1 never_launched=1");

    assert_int_equal(jobs_find(rig->core, 1)->status.run, 1);
    assert_int_equal(charged(rig, 1), 0);
}

TEST(a_command_that_is_heard_late_is_charged_for_as_long_as_it_held_its_job)
{
    static const struct {
        uint64_t held_ms;
        const char *state;
        int64_t seconds;
    } cases[] = {{3000, "COMPLETED", 3}, {90000, "TIMEOUT", 60}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_rig) rig = rig_new(CLUSTER "PrologFlags=Contain\n");
        allocate(rig);
        rig->now_ms += 100000;
        rig_restart(rig, NULL);
        assert_string_equal(rig_status(rig, 1), "COMPLETING n1");

        release(rig, cases[i].held_ms);

        expect(rig, 1, cases[i].state, cases[i].seconds);
        EACH_ITEM (const Change, change, rig->outbox)
            if (change->step && change->step->has_end_time)
                assert_int_equal(change->step->elapsed, cases[i].seconds);
    }
}

TEST(a_command_that_is_never_heard_again_is_charged_up_to_its_limit)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    allocate(rig);
    rig->now_ms += 100000;
    rig_restart(rig, NULL);

    stay_in_touch(rig, 7);

    expect(rig, 1, "TIMEOUT", 60);
}

TEST(without_an_outage_a_command_cannot_talk_its_charge_down)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER "MessageTimeout=10\n");
    stay_in_touch(rig, 1);
    allocate(rig);
    stay_in_touch(rig, 50);

    release(rig, 0);

    expect(rig, 1, "COMPLETED", 40);
}

TEST(a_node_that_does_not_know_a_user_whom_another_knows_stays_drained)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig_submit(rig, "ann", "", NULL);

    report(rig, 1, UNKNOWN_USER);
    assert_string_equal(rig_status(rig, 1), "RUNNING n2");
    rig_exit(rig, 1, 0);
    rig_submit(rig, "ann", "", NULL);
    report(rig, 2, UNKNOWN_USER);

    assert_string_equal(rig_status(rig, 2), "RUNNING n3");
    assert_int_equal(bitmap_count(rig->core->machine->usable), 1);
}

TEST(a_user_whom_no_node_knows_drains_none_and_the_job_fails)
{
    g_autoptr(test_rig) rig = rig_new(CLUSTER);
    rig_submit(rig, "ghost", "", NULL);

    report(rig, 1, UNKNOWN_USER);
    rig_restart(rig, NULL);
    report(rig, 1, UNKNOWN_USER);

    assert_string_equal(rig_status(rig, 1), "FAILED");
    assert_string_equal(rig_view(rig, 1)->system_comment, "unknown");
    assert_int_equal(bitmap_count(rig->core->machine->usable), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_says_how_long_the_step_may_run),
        cmocka_unit_test(a_job_that_its_node_has_ended_is_a_timeout_whatever_the_controller_thought),
        cmocka_unit_test(a_script_that_had_ended_keeps_its_outcome_and_its_time),
        cmocka_unit_test(a_script_that_cancels_its_own_job_and_exits_is_cancelled),
        cmocka_unit_test(the_node_says_how_much_of_a_suspension_took_effect),
        cmocka_unit_test(a_job_whose_launch_was_lost_for_a_while_has_all_of_its_time),
        cmocka_unit_test(a_script_that_was_lost_did_not_end_by_itself),
        cmocka_unit_test(a_job_whose_time_went_by_before_its_launch_arrived_runs_again),
        cmocka_unit_test(a_command_that_is_heard_late_is_charged_for_as_long_as_it_held_its_job),
        cmocka_unit_test(a_command_that_is_never_heard_again_is_charged_up_to_its_limit),
        cmocka_unit_test(without_an_outage_a_command_cannot_talk_its_charge_down),
        cmocka_unit_test(a_node_that_does_not_know_a_user_whom_another_knows_stays_drained),
        cmocka_unit_test(a_user_whom_no_node_knows_drains_none_and_the_job_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
