/* What a correction of the controller's clock leaves as it was. */
#include "cluster/job/table.h"
#include "tests/unit/cluster/accounts.h"
#include "tests/unit/unit.h"

static const int64_t steps[] = {-3600, -40, 40, 3600};

static void step_clock(struct rig *rig, int64_t seconds)
{
    rig->clock_step_ms = seconds * 1000;
    rig_restart(rig, NULL);
}

/* By dbd's rule: the last word on each segment stands. */
static int64_t seconds_charged(const struct rig *rig)
{
    int64_t lengths[8] = {0}, sum = 0;
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->segment && change->segment->has_end_time)
            lengths[change->segment->index] = change->segment->end_time - change->segment->start_time;
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        sum += lengths[i];
    return sum;
}

TEST(a_running_job_keeps_the_time_that_it_has_left_and_is_charged_its_limit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(test_rig) rig = accounts_start("", "");
        uint32_t id = rig_submit(rig, "ann", "time_limit=10", NULL);
        rig_wait(rig, 100);
        rig_control(rig, id, JOB_CONTROL__ACTION__SUSPEND);
        rig_wait(rig, 50);
        rig_control(rig, id, JOB_CONTROL__ACTION__RESUME);
        rig_wait(rig, 100);

        step_clock(rig, steps[i]);
        rig_restart(rig, NULL);

        assert_int_equal(rig_view(rig, id)->elapsed, 200);
        assert_int_equal(rig_view(rig, id)->suspended_seconds, 50);
        rig_wait(rig, 399);
        assert_string_equal(rig_status(rig, id), "RUNNING n1");
        rig_wait(rig, 1);
        assert_string_equal(rig_status(rig, id), "TIMEOUT");
        assert_int_equal(seconds_charged(rig), 600);
    }
}

TEST(an_accounts_used_minutes_are_neither_forgotten_nor_run_up)
{
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(test_rig) rig = accounts_start("", "phys: group_tres_minutes=cpu=4");
        uint32_t id = rig_submit(rig, "ann", "time_limit=10", NULL);
        rig_wait(rig, 120);

        step_clock(rig, steps[i]);

        rig_wait(rig, 110);
        assert_string_equal(rig_status(rig, id), "RUNNING n1");
        rig_wait(rig, 20);
        assert_string_equal(rig_status(rig, id), "TIMEOUT");
    }
}

TEST(a_retry_across_the_correction_acts_once)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    const Envelope *request = rig_request(rig, "ann", VERB__JOB_SUBMIT, rig_submission(rig, "hold=1"));
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);

    step_clock(rig, 7200);
    rig_wait(rig, 5);
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);

    assert_int_equal(rig->core->jobs->unfinished, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_running_job_keeps_the_time_that_it_has_left_and_is_charged_its_limit),
        cmocka_unit_test(an_accounts_used_minutes_are_neither_forgotten_nor_run_up),
        cmocka_unit_test(a_retry_across_the_correction_acts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
