/* Allocations in real cores, leased by dbd's real rules. KillWait is 28 seconds, so that a job of one minute must find
 * 90 billing seconds for each CPU. */
#include "cluster/job/table.h"
#include "cluster/run/loss.h"
#include "cluster/run/resize.h"
#include "tests/unit/cluster/bank.h"
#include "tests/unit/cluster/federation_story.h"

#define assert_seconds(actual, expected) assert_float_equal(actual, expected, 1e-3)

static struct net *start(size_t clusters, const char *more_conf)
{
    g_autofree char *conf = g_strconcat("KillWait=28\nAccountingStorageEnforce=qos\n", more_conf, NULL);
    return net_new(1, clusters, conf);
}

static Allocation *grant(struct net *net, int64_t seconds, const char *fields)
{
    Allocation *allocation = bank_grant(net, seconds, fields);
    net_run(net, 1);
    return allocation;
}

/* For that cluster alone. No time passes. */
static uint32_t submit(struct net *net, size_t cluster, const char *fields)
{
    struct rig *rig = net->rigs[cluster];
    uint32_t id = rig_submit(rig, "ann", arena_printf(rig->pool, "clusters=%s %s", rig->core->name, fields), NULL);
    net_drain(net);
    return id;
}

static const char *status(struct net *net, uint32_t id)
{
    const char *text = rig_status(net_origin(net, id), id);
    return g_str_has_prefix(text, "RUNNING") ? "RUNNING" : text;
}

static void finish(struct net *net, uint32_t id)
{
    rig_exit(net_origin(net, id), id, 0);
    net_drain(net);
}

/* NULL, or why not. */
static const char *set_limit(struct net *net, uint32_t id, uint32_t minutes)
{
    struct rig *rig = net_origin(net, id);
    JobUpdate order = JOB_UPDATE__INIT;
    order.filter = rig_filter(rig, "%u", id);
    order.changes = rig_spec(rig, arena_printf(rig->pool, "time_limit=%u", minutes));
    const Envelope *request = rig_request(rig, "root", VERB__JOB_UPDATE, &order);
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    net_drain(net);
    const JobFailures *reply = rig_reply(rig, request, NULL);
    return reply->n_failures ? reply->failures[0]->failure->message : NULL;
}

TEST(a_job_starts_only_if_its_worst_case_fits_and_gives_the_rest_back)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *allocation = grant(net, 200, "");
    uint32_t first = submit(net, 0, "time_limit=1 tasks=2");
    uint32_t second = submit(net, 0, "time_limit=1");
    uint32_t third = submit(net, 0, "time_limit=3");
    assert_string_equal(status(net, first), "RUNNING");
    assert_string_equal(status(net, second), "PENDING AllocationReserved");
    assert_string_equal(status(net, third), "PENDING AllocationExhausted");

    net_run(net, 10);
    finish(net, first);

    assert_string_equal(status(net, second), "RUNNING");
    assert_seconds(bank_spent(net, allocation), 20);
    assert_seconds(bank_drawn(net, allocation), 90);
}

TEST(the_worst_case_includes_over_time_limit)
{
    g_autoptr(test_net) net = start(1, "OverTimeLimit=2\n");
    Allocation *allocation = grant(net, 209, "");
    uint32_t job = submit(net, 0, "time_limit=1");
    assert_string_equal(status(net, job), "PENDING AllocationExhausted");

    bank_credit(net, allocation, 1);
    net_drain(net);

    assert_string_equal(status(net, job), "RUNNING");
}

TEST(only_a_job_that_an_allocation_pays_for_needs_a_time_limit)
{
    g_autoptr(test_net) net = start(1, "");
    g_autoptr(GError) err = NULL;
    grant(net, 1000, "account=phys");

    assert_int_equal(rig_submit(net->rigs[0], "ann", "", &err), 0);
    assert_string_equal(err->message, "a job that allocation \"b1\" pays for needs a time limit");
    assert_string_equal(status(net, rig_submit(net->rigs[0], "cat", "", NULL)), "RUNNING");
}

TEST(the_allocation_that_expires_first_pays_first_and_the_next_takes_over)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *later = grant(net, 1000, "");
    const Allocation *sooner = grant(net, 30, "account=phys end_time=1900000000");
    uint32_t job = submit(net, 0, "time_limit=1 tasks=2");

    net_run(net, 20);
    const Segment *open = ((const Change *)net->rigs[0]->outbox->pdata[net->rigs[0]->outbox->len - 1])->segment;
    assert_true(open->allocation == later->id && !open->has_end_time);
    finish(net, job);

    assert_seconds(bank_spent(net, sooner), 30);
    assert_seconds(bank_spent(net, later), 10);
}

TEST(jobs_wait_for_a_start_date_and_after_an_end_date_but_run_on)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *allocation = grant(net, 1000, "start_time=1800000010 end_time=1800000020");
    uint32_t early = submit(net, 0, "time_limit=1");
    assert_string_equal(status(net, early), "PENDING AllocationNotStarted");

    net_run(net, 30);

    assert_string_equal(status(net, early), "RUNNING");
    assert_string_equal(status(net, submit(net, 0, "time_limit=1")), "PENDING AllocationExpired");
    finish(net, early);
    assert_seconds(bank_spent(net, allocation), 22);
    assert_int_equal(slice_idle(&net->bank->entries[0][0].slice), 0);
}

TEST(a_job_falls_to_the_named_qos_only_once_the_hours_are_gone)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *allocation = grant(net, 100, "exhausted_qos=gate");
    uint32_t first = submit(net, 0, "time_limit=1");
    uint32_t second = submit(net, 0, "time_limit=1");
    assert_string_equal(status(net, second), "PENDING AllocationReserved");

    net_run(net, 20);
    finish(net, first);

    assert_string_equal(status(net, second), "RUNNING");
    assert_string_equal(rig_view(net->rigs[0], second)->spec->qos, "gate");
    assert_seconds(bank_drawn(net, allocation), 0);
}

TEST(allocations_that_send_a_job_in_a_circle_leave_it_waiting)
{
    g_autoptr(test_net) net = start(1, "");
    grant(net, 0, "qos=normal exhausted_qos=high");
    grant(net, 0, "qos=high exhausted_qos=normal");

    assert_string_equal(status(net, submit(net, 0, "time_limit=1")), "PENDING AllocationExhausted");
}

TEST(more_time_for_a_running_job_must_be_paid_for_and_less_is_given_back)
{
    g_autoptr(test_net) net = start(2, "");
    const Allocation *allocation = grant(net, 630, "");
    uint32_t job = submit(net, 0, "time_limit=1");
    finish(net, submit(net, 1, "time_limit=1"));

    assert_string_equal(strchr(set_limit(net, job, 11), ':'), ": running jobs have reserved the hours");
    assert_non_null(strstr(set_limit(net, job, 0), "is unlimited"));
    assert_null(set_limit(net, job, 10));
    assert_seconds(bank_drawn(net, allocation), 630);
    assert_null(set_limit(net, job, 2));
    assert_seconds(bank_drawn(net, allocation), 150);
}

TEST(suspension_is_free_and_each_run_pays_for_itself)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *first = grant(net, 5, "");
    const Allocation *second = grant(net, 200, "");
    uint32_t job = submit(net, 0, "time_limit=1");
    net_run(net, 10);
    rig_control(net->rigs[0], job, JOB_CONTROL__ACTION__SUSPEND);
    net_run(net, 100);
    rig_restart(net->rigs[0], NULL);
    assert_seconds(bank_drawn(net, second), 80);

    rig_control(net->rigs[0], job, JOB_CONTROL__ACTION__RESUME);
    net_run(net, 10);
    rig_control(net->rigs[0], job, JOB_CONTROL__ACTION__REQUEUE);
    net_drain(net);

    assert_seconds(bank_spent(net, first), 5);
    assert_seconds(bank_spent(net, second), 15);
    assert_seconds(bank_drawn(net, second), 90);
}

TEST(a_job_that_shrinks_gives_back_what_it_no_longer_needs)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *allocation = grant(net, 1000, "");
    uint32_t job = submit(net, 0, "time_limit=1 tasks=4");
    net_run(net, 10);

    resize_drop_node(net->rigs[0]->core, jobs_find(net->rigs[0]->core, job), "n2");
    rig_settle(net->rigs[0]);

    assert_seconds(bank_spent(net, allocation), 40);
    assert_seconds(bank_drawn(net, allocation), 160);
}

TEST(a_replacement_node_waits_until_the_allocation_can_pay_for_it)
{
    g_autoptr(test_net) net = start(1, "NodeName=n3 CPUs=2\n");
    struct rig *rig = net->rigs[0];
    Allocation *allocation = grant(net, 360, "");
    uint32_t job = submit(net, 0, "time_limit=1 tasks=4 min_nodes=2 no_kill=1");
    loss_suffer(rig->core, jobs_find(rig->core, job), "n2");
    assert_string_equal(status(net, submit(net, 0, "time_limit=1 required_nodes=n2")), "RUNNING");

    NonstopOrder order = NONSTOP_ORDER__INIT;
    order.job = rig_filter(rig, "%u", job)->jobs[0];
    order.action = NONSTOP_ORDER__ACTION__REPLACE;
    assert_non_null(rig_ask(rig, "ann", VERB__NONSTOP_ORDER, &order, NULL));
    net_run(net, 2);
    assert_string_equal(rig_status(rig, job), "RUNNING n1");

    bank_credit(net, allocation, 90);
    net_run(net, 2);
    assert_string_equal(rig_status(rig, job), "RUNNING n[1,3]");
    assert_null(bank_audit(net));
}

TEST(components_are_paid_for_together_and_tasks_one_by_one)
{
    g_autoptr(test_net) net = start(1, "");
    const Allocation *allocation = grant(net, 269, "");

    assert_string_equal(status(net, submit(net, 0, "time_limit=1 tasks=2 : time_limit=1")),
                        "PENDING AllocationExhausted");
    submit(net, 0, "time_limit=1 array=1-4");
    assert_int_equal(net->rigs[0]->running->len, 2);
    assert_seconds(bank_drawn(net, allocation), 180);
}

TEST(idle_slices_are_recalled_for_a_large_job_without_any_time_passing)
{
    g_autoptr(test_net) net = start(3, "");
    grant(net, 1050, "");
    for (size_t i = 0; i < 2; i++)
        finish(net, submit(net, i, "time_limit=1"));

    assert_string_equal(status(net, submit(net, 2, "time_limit=17")), "RUNNING");
}

TEST(a_cluster_that_is_cut_off_keeps_its_slice_and_no_more)
{
    g_autoptr(test_net) net = start(2, "");
    grant(net, 400, "exhausted_qos=gate");
    finish(net, submit(net, 1, "time_limit=1"));
    net->side[1] = true;
    net_run(net, 5);

    uint32_t within = submit(net, 1, "time_limit=2");
    uint32_t beyond = submit(net, 1, "time_limit=1");
    uint32_t large = submit(net, 0, "time_limit=5");
    net_run(net, 5);
    assert_string_equal(status(net, within), "RUNNING");
    assert_string_equal(status(net, beyond), "PENDING AllocationOutOfReach");
    assert_string_equal(status(net, large), "PENDING AllocationOutOfReach");
    uint32_t small = submit(net, 0, "time_limit=2");
    assert_string_equal(status(net, small), "RUNNING");

    rig_cancel(net->rigs[1], beyond);
    finish(net, within);
    finish(net, small);
    net_heal(net);
    net_run(net, 2);
    assert_string_equal(status(net, large), "RUNNING");
}

TEST(hours_that_are_taken_away_cannot_be_spent_and_end_no_job)
{
    g_autoptr(test_net) net = start(1, "");
    Allocation *allocation = grant(net, 1000, "");
    uint32_t running = submit(net, 0, "time_limit=1");
    net->side[NET_DBD] = true;

    bank_credit(net, allocation, -1000);
    uint32_t next = submit(net, 0, "time_limit=1");
    net_run(net, 5);

    assert_string_equal(status(net, running), "RUNNING");
    assert_string_equal(status(net, next), "PENDING AllocationExhausted");
}

TEST(a_controller_that_lost_its_store_does_not_spend_the_same_hours_again)
{
    g_autoptr(test_net) net = start(1, "");
    grant(net, 200, "");
    uint32_t job = submit(net, 0, "time_limit=1");
    net_run(net, 55);
    finish(net, job);
    net_run(net, 1);

    g_tree_remove_all(net->rigs[0]->records);
    rig_restart(net->rigs[0], NULL);
    net_publish(net);

    assert_string_equal(status(net, submit(net, 0, "time_limit=2")), "PENDING AllocationExhausted");
    assert_string_equal(status(net, submit(net, 0, "time_limit=1")), "RUNNING");
}

TEST(a_controller_reports_again_if_dbd_kept_another_report_with_the_same_serial)
{
    const size_t fields[] = {offsetof(Slice, reserved), offsetof(Slice, wanted), offsetof(Slice, spent),
                             offsetof(Slice, returned)};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        struct local_slice local_slice;
        local_slice_init(&local_slice, 1, 100000);
        local_slice.slice.granted = 500;
        G_STRUCT_MEMBER(int64_t, &local_slice.slice, fields[i]) = 100;
        Slice kept = *local_slice_report(&local_slice, 100000);
        Lease lease = LEASE__INIT;
        lease.slice = &kept;
        G_STRUCT_MEMBER(int64_t, &kept, fields[i]) = 50;

        local_slice_take_lease(&local_slice, &lease, 100000);

        assert_non_null(local_slice_report(&local_slice, 100000));
    }
}

TEST(without_allocations_nothing_is_sent_to_dbd)
{
    g_autoptr(test_net) net = net_new(1, 1, "");
    rig_submit(net->rigs[0], "ann", "time_limit=1", NULL);
    rig_wait(net->rigs[0], 120);

    EACH_ITEM (const struct effect, effect, net->rigs[0]->sent)
        assert_int_equal(effect->envelope->verb, VERB__CLUSTER_BEACON);
}

TEST(no_story_overspends_an_allocation_or_strands_any_of_it)
{
    story_play_seeds(STORY_WITH_ALLOCATIONS, 40);
}

TEST(the_stories_catch_a_slice_that_is_reissued_by_timeout)
{
    assert_true(story_catches(STORY_SLICES_TIME_OUT, "overspent"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_starts_only_if_its_worst_case_fits_and_gives_the_rest_back),
        cmocka_unit_test(the_worst_case_includes_over_time_limit),
        cmocka_unit_test(only_a_job_that_an_allocation_pays_for_needs_a_time_limit),
        cmocka_unit_test(the_allocation_that_expires_first_pays_first_and_the_next_takes_over),
        cmocka_unit_test(jobs_wait_for_a_start_date_and_after_an_end_date_but_run_on),
        cmocka_unit_test(a_job_falls_to_the_named_qos_only_once_the_hours_are_gone),
        cmocka_unit_test(allocations_that_send_a_job_in_a_circle_leave_it_waiting),
        cmocka_unit_test(more_time_for_a_running_job_must_be_paid_for_and_less_is_given_back),
        cmocka_unit_test(suspension_is_free_and_each_run_pays_for_itself),
        cmocka_unit_test(a_job_that_shrinks_gives_back_what_it_no_longer_needs),
        cmocka_unit_test(a_replacement_node_waits_until_the_allocation_can_pay_for_it),
        cmocka_unit_test(components_are_paid_for_together_and_tasks_one_by_one),
        cmocka_unit_test(idle_slices_are_recalled_for_a_large_job_without_any_time_passing),
        cmocka_unit_test(a_cluster_that_is_cut_off_keeps_its_slice_and_no_more),
        cmocka_unit_test(hours_that_are_taken_away_cannot_be_spent_and_end_no_job),
        cmocka_unit_test(a_controller_that_lost_its_store_does_not_spend_the_same_hours_again),
        cmocka_unit_test(a_controller_reports_again_if_dbd_kept_another_report_with_the_same_serial),
        cmocka_unit_test(without_allocations_nothing_is_sent_to_dbd),
        cmocka_unit_test(no_story_overspends_an_allocation_or_strands_any_of_it),
        cmocka_unit_test(the_stories_catch_a_slice_that_is_reissued_by_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
