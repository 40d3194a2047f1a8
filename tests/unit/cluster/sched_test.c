/* Which job starts when: backfill, sharing, preemption and the network. */
#include "cluster/sched/state.h"
#include "tests/unit/cluster/accounts.h"

#define T0 RIG_EPOCH_SECONDS
#define MINUTE 60
#define EXPECT(id, status) assert_string_equal(rig_status(rig, id), status)

static struct rig *start(const char *more)
{
    g_autofree char *conf = g_strconcat("ClusterName=test\nSelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=100\n"
                                        "GresTypes=gpu\nLicenses=matlab:2\n"
                                        "NodeName=n[1-4] CPUs=4 RealMemory=4000 Gres=gpu:2\n"
                                        "PartitionName=all Nodes=ALL Default=YES\n",
                                        more, NULL);
    return rig_new(conf);
}

static uint32_t submit(struct rig *rig, const char *fields)
{
    return rig_submit(rig, "ann", fields, NULL);
}

/* As squeue --start gives it: "+10 n[1-2]", in minutes from the rig's beginning, or "unknown". */
static const char *expected(struct rig *rig, uint32_t id)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = rig_filter(rig, "%u", id);
    const JobView *view = ((const JobPage *)rig_ask(rig, "root", VERB__JOB_LIST, &query, NULL))->jobs[0];
    if (!view->has_start_time)
        return "unknown";
    return arena_printf(rig->pool, "+%d %s", (int)(view->start_time - T0) / MINUTE, view->expected_nodes);
}

TEST(a_job_that_ends_in_time_starts_out_of_turn_and_a_longer_one_waits)
{
    static const struct {
        const char *running, *blocked, *filler;
    } scarcities[] = {
        {"tasks=14", "tasks=16", "tasks=1"},
        {"min_nodes=4 mem_per_node=2000", "min_nodes=4 mem_per_node=3500", "mem_per_node=1000"},
        {"min_nodes=4 gres_per_node=gpu:1", "min_nodes=4 gres_per_node=gpu:2", "gres_per_node=gpu:1"},
        {"licenses=matlab", "licenses=matlab:2", "licenses=matlab"},
        {"tasks=12", "tasks=8 : tasks=8", "tasks=2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scarcities); i++) {
        g_autoptr(test_rig) rig = start("");
        submit(rig, arena_printf(rig->pool, "time_limit=10 %s", scarcities[i].running));
        uint32_t blocked = submit(rig, scarcities[i].blocked);
        uint32_t longer = submit(rig, arena_printf(rig->pool, "time_limit=11 %s", scarcities[i].filler));
        uint32_t shorter = submit(rig, arena_printf(rig->pool, "time_limit=10 %s", scarcities[i].filler));

        assert_int_equal(rig_view(rig, longer)->state, JOB_STATE__PENDING);
        assert_true(rig_view(rig, shorter)->backfilled);
        rig_wait(rig, 10 * MINUTE);
        assert_int_equal(rig_view(rig, blocked)->state, JOB_STATE__RUNNING);
    }
}

TEST(a_long_job_takes_what_the_jobs_ahead_will_not_need)
{
    g_autoptr(test_rig) rig = start("");
    submit(rig, "tasks=12 time_limit=10");
    uint32_t blocked = submit(rig, "tasks=14 time_limit=10");

    EXPECT(submit(rig, "tasks=2"), "RUNNING n4");
    EXPECT(submit(rig, "tasks=1"), "PENDING Priority");
    EXPECT(blocked, "PENDING Resources");
}

TEST(backfill_protects_every_job_ahead_and_not_only_the_first)
{
    g_autoptr(test_rig) rig = start("");
    submit(rig, "tasks=12 time_limit=10");
    submit(rig, "tasks=8 time_limit=10");
    submit(rig, "tasks=16 time_limit=10");

    EXPECT(submit(rig, "time_limit=21"), "PENDING Priority");
    EXPECT(submit(rig, "time_limit=20"), "RUNNING n4");
}

TEST(without_backfill_jobs_start_in_order)
{
    g_autoptr(test_rig) rig = start("SchedulerType=sched/builtin\n");
    submit(rig, "tasks=12 time_limit=10");
    submit(rig, "tasks=16 time_limit=10");
    uint32_t small = submit(rig, "time_limit=1");

    EXPECT(small, "PENDING Priority");
    assert_string_equal(expected(rig, small), "+20 n1");
}

TEST(expected_starts_follow_from_the_time_limits_of_the_jobs_ahead)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t running = submit(rig, "tasks=16 time_limit=10");
    submit(rig, "tasks=8 time_limit=5 array=1-3");
    uint32_t wide = submit(rig, "tasks=16 time_limit=30");
    uint32_t filler = submit(rig, "tasks=4 time_limit=5");

    assert_string_equal(expected(rig, wide), "+20 n[1-4]");
    assert_string_equal(expected(rig, filler), "+15 n3");
    rig_exit(rig, running, 0);
    assert_string_equal(expected(rig, wide), "+10 n[1-4]");
    const Forecast *forecast = rig_ask(rig, "bob", VERB__JOB_TEST, rig_submission(rig, "time_limit=6"), NULL);
    assert_int_equal(forecast->start_time, T0 + 40 * MINUTE);
}

TEST(scheduler_parameters_bound_who_is_booked_and_who_is_tried)
{
    static const struct {
        const char *parameters, *filler, *status;
    } cases[] = {
        {"", "time_limit=90", "PENDING Priority"},
        {"bf_window=59", "time_limit=90", "RUNNING n4"},
        {"bf_window=60", "time_limit=90", "PENDING Priority"},
        {"bf_min_prio_reserve=101", "time_limit=90", "RUNNING n4"},
        {"bf_min_prio_reserve=100", "time_limit=90", "PENDING Priority"},
        {"bf_min_age_reserve=1", "time_limit=90", "RUNNING n4"},
        {"bf_max_job_test=1", "time_limit=1", "PENDING Priority"},
        {"bf_max_job_part=1", "time_limit=1", "PENDING Priority"},
        {"bf_max_job_user=1", "time_limit=1", "PENDING Priority"},
        {"bf_max_job_user_part=1", "time_limit=1", "PENDING Priority"},
        {"bf_max_job_assoc=1", "time_limit=1", "PENDING Priority"},
        {"bf_max_job_user=2,default_queue_depth=1", "time_limit=1", "RUNNING n4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strdup_printf("SchedulerParameters=\"%s\"\n", cases[i].parameters);
        g_autoptr(test_rig) rig = start(line);
        submit(rig, "tasks=12 time_limit=60");
        rig_submit(rig, "root", "tasks=16 priority=100", NULL);
        uint32_t filler = rig_submit(rig, "root", arena_printf(rig->pool, "priority=1 %s", cases[i].filler), NULL);
        if (!g_str_equal(rig_status(rig, filler), cases[i].status))
            fail_msg("%s: %s", cases[i].parameters, rig_status(rig, filler));
    }
}

TEST(a_job_with_a_least_time_gets_as_much_as_delays_nobody)
{
    g_autoptr(test_rig) rig = start("");
    submit(rig, "tasks=12 time_limit=37");
    submit(rig, "tasks=16");

    EXPECT(submit(rig, "time_limit=100 time_min=38"), "PENDING Priority");
    assert_int_equal(rig_view(rig, submit(rig, "time_limit=100 time_min=5"))->spec->time_limit, 37);
    assert_int_equal(rig_view(rig, submit(rig, "time_limit=20 time_min=5"))->spec->time_limit, 20);
}

/* The work that one more job's end leads to, behind so many waiting jobs. */
static uint64_t work_behind(size_t count, const char *settings, const char *fields)
{
    g_autoptr(test_rig) rig = accounts_start("", settings);
    uint32_t first = submit(rig, fields);
    Submission *submission = rig_submission(rig, fields);
    for (size_t i = 0; i < count; i++)
        rig_deliver(rig, (struct address){ROLE_FEDD}, rig_request(rig, "ann", VERB__JOB_SUBMIT, submission));
    rig_settle(rig);
    uint64_t before = rig->core->timeline->work;
    rig_exit(rig, first, 0);
    return rig->core->timeline->work - before;
}

TEST(the_cost_of_a_pass_does_not_grow_with_the_jobs_that_wait_for_room_or_for_a_limit)
{
    assert_int_equal(work_behind(300, "", "tasks=15"), work_behind(30, "", "tasks=15"));
    assert_int_equal(work_behind(300, "ann: max_jobs=2", ""), work_behind(30, "ann: max_jobs=2", ""));
}

TEST(a_long_plan_is_made_in_slices_between_which_requests_are_served)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t last = 0;
    for (unsigned i = 0; i < 150; i++)
        last = submit(rig, arena_printf(rig->pool, "tasks=16 time_limit=%u", 1 + i % 2));
    JobQuery query = JOB_QUERY__INIT;
    query.filter = rig_filter(rig, "%u", last);
    const Envelope *question = rig_request(rig, "ann", VERB__JOB_LIST, &query);
    rig_deliver(rig, (struct address){ROLE_FEDD}, question);
    rig_settle(rig);

    assert_non_null(rig_ask(rig, "ann", VERB__PING, NULL, NULL));
    assert_null(rig_reply(rig, question, NULL));
    rig_wait(rig, 1);
    assert_int_equal(((const JobPage *)rig_reply(rig, question, NULL))->jobs[0]->start_time, T0 + 223 * MINUTE);
}

TEST(jobs_share_cpus_as_far_as_the_partition_and_they_themselves_allow)
{
    g_autoptr(test_rig) rig = start("PartitionName=force Nodes=n[1-2] OverSubscribe=FORCE:2\n"
                                    "PartitionName=yes Nodes=n3 OverSubscribe=YES:2\n");
    static const char *const forced[] = {"RUNNING n1", "RUNNING n2", "RUNNING n1", "RUNNING n2", "PENDING Resources"};
    for (size_t i = 0; i < G_N_ELEMENTS(forced); i++)
        EXPECT(submit(rig, "partition=force tasks=4"), forced[i]);

    EXPECT(submit(rig, "partition=yes tasks=2"), "RUNNING n3");
    EXPECT(submit(rig, "partition=yes tasks=2 sharing=3"), "RUNNING n3");
    assert_int_equal(rig_view(rig, submit(rig, "partition=yes tasks=2 sharing=3"))->shares[0]->cpu_ids[0], 2);
    EXPECT(submit(rig, "partition=yes tasks=1 sharing=3"), "PENDING Resources");
}

TEST(a_gang_takes_turns_in_time_slices_even_across_a_restart)
{
    g_autoptr(test_rig) rig = start("PreemptMode=GANG\nSchedulerTimeSlice=20\nSelectType=select/linear\n"
                                    "PartitionName=gang Nodes=n1 OverSubscribe=FORCE:3\n");
    uint32_t gang[3];
    for (size_t i = 0; i < G_N_ELEMENTS(gang); i++)
        gang[i] = submit(rig, "partition=gang");
    rig_restart(rig, NULL);

    for (size_t slice = 0; slice < 6; slice++) {
        for (size_t i = 0; i < G_N_ELEMENTS(gang); i++)
            EXPECT(gang[i], i == slice % 3 ? "RUNNING n1" : "SUSPENDED n1");
        rig_wait(rig, 20);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(gang); i++)
        assert_int_equal(rig_view(rig, gang[i])->elapsed, 40);
}

TEST(a_job_that_an_operator_suspends_lends_its_cpus_and_keeps_its_memory)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t suspended = submit(rig, "tasks=16 mem_per_node=3000");
    uint32_t small = submit(rig, "tasks=16 mem_per_node=1000");
    rig_control(rig, suspended, JOB_CONTROL__ACTION__SUSPEND);

    EXPECT(small, "RUNNING n[1-4]");
    rig_exit(rig, small, 0);
    EXPECT(submit(rig, "mem_per_node=1001"), "PENDING Resources");
    EXPECT(suspended, "SUSPENDED n[1-4]");
}

#define BY_QOS "PreemptType=preempt/qos\nPreemptMode=REQUEUE\n"

TEST(the_mode_of_the_victims_qos_decides_its_fate)
{
    static const struct {
        const char *mode, *victim, *fate;
    } cases[] = {
        {"cluster", "", "PENDING Resources"},
        {"requeue", "requeue=0", "PREEMPTED"},
        {"cancel", "", "PREEMPTED"},
        {"suspend", "", "SUSPENDED n[1-4]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *settings = g_strdup_printf("high! preempts=normal; normal! preempt_mode=%s", cases[i].mode);
        g_autoptr(test_rig) rig = accounts_start(BY_QOS, settings);
        uint32_t victim = submit(rig, arena_printf(rig->pool, "tasks=16 %s", cases[i].victim));
        uint32_t urgent = submit(rig, "qos=high"); /* of no higher priority */

        EXPECT(urgent, "RUNNING n1");
        EXPECT(victim, cases[i].fate);
        rig_exit(rig, urgent, 0);
        EXPECT(victim, g_str_equal(cases[i].fate, "PREEMPTED") ? "PREEMPTED" : "RUNNING n[1-4]");
    }
}

TEST(only_as_many_are_preempted_as_it_takes_and_the_youngest_first)
{
    g_autoptr(test_rig) rig = accounts_start(BY_QOS, "high! preempts=normal");
    uint32_t jobs[7];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        jobs[i] = submit(rig, "tasks=2");
        rig_wait(rig, 1);
    }
    EXPECT(submit(rig, "qos=high tasks=2"), "RUNNING n4");
    EXPECT(submit(rig, "qos=high tasks=1"), "RUNNING n4");
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        assert_int_equal(rig_view(rig, jobs[i])->run, i == 6);
}

TEST(each_task_of_an_array_preempts_for_itself_but_none_that_a_limit_would_stop)
{
    static const char *const limits[] = {"max_submit_jobs=9", "max_jobs=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autofree char *settings =
            g_strdup_printf("high! preempts=normal; normal! grace_seconds=30; bob: %s", limits[i]);
        g_autoptr(test_rig) rig = accounts_start(BY_QOS, settings);
        submit(rig, "tasks=4 array=1-4");
        rig_submit(rig, "bob", "qos=high tasks=4 array=1-3", NULL);
        rig_wait(rig, 30);

        assert_int_equal(rig->core->sched->stats.preempted, i == 0 ? 3 : 1);
        assert_int_equal(rig->core->sched->stats.started, i == 0 ? 7 : 5);
    }
}

TEST(nobody_is_preempted_for_a_job_that_would_still_not_fit)
{
    g_autoptr(test_rig) rig = accounts_start(BY_QOS, "high! preempts=normal");
    uint32_t peer = submit(rig, "qos=high"), victim = submit(rig, "tasks=15");
    uint32_t urgent = submit(rig, "qos=high tasks=16");

    EXPECT(victim, "RUNNING n[1-4]");
    rig_exit(rig, peer, 0);
    EXPECT(urgent, "RUNNING n[1-4]");
}

TEST(a_victim_runs_through_its_exemption_and_then_its_grace)
{
    g_autoptr(test_rig) rig =
        accounts_start(BY_QOS, "high! preempts=normal; normal! preempt_exempt_seconds=100 grace_seconds=30");
    uint32_t victims[] = {submit(rig, "tasks=8"), submit(rig, "tasks=8")};
    uint32_t urgent[] = {submit(rig, "qos=high tasks=8"), submit(rig, "qos=high tasks=8")};
    rig_wait(rig, 120);
    rig_restart(rig, NULL);
    rig_wait(rig, 9);

    EXPECT(victims[0], "RUNNING n[1-2]");
    rig_exit(rig, victims[1], 0);
    assert_int_equal(rig_view(rig, victims[1])->run, 1);
    rig_wait(rig, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(urgent); i++)
        assert_int_equal(rig_view(rig, urgent[i])->state, JOB_STATE__RUNNING);
}

TEST(a_higher_tier_preempts_the_lowest_and_spares_a_partition_that_is_off)
{
    g_autoptr(test_rig) rig = start("PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
                                    "PartitionName=safe Nodes=ALL PreemptMode=OFF\n"
                                    "PartitionName=middle Nodes=ALL PriorityTier=2\n"
                                    "PartitionName=top Nodes=ALL PriorityTier=3\n");
    submit(rig, "partition=safe tasks=8");
    uint32_t middle = submit(rig, "partition=middle tasks=4"), low = submit(rig, "tasks=4");

    EXPECT(submit(rig, "partition=top tasks=4"), "RUNNING n4");
    EXPECT(low, "PREEMPTED");
    EXPECT(middle, "RUNNING n3");
    EXPECT(submit(rig, "partition=top tasks=8"), "PENDING Resources");
    EXPECT(middle, "RUNNING n3");
}

static const char tree[] = "ClusterName=test\nNodeName=n[1-9]\nPartitionName=all Nodes=ALL Default=YES\n"
                           "TopologyPlugin=topology/tree\nSwitchName=top Switches=s[1-3]\n"
                           "SwitchName=s1 Nodes=n[1-3]\nSwitchName=s2 Nodes=n[4-6]\nSwitchName=s3 Nodes=n[7-9]\n";

TEST(a_job_stays_under_the_fullest_switch_that_can_hold_it)
{
    g_autoptr(test_rig) rig = rig_new(tree);
    submit(rig, "required_nodes=n[1-2],n7");

    EXPECT(submit(rig, "min_nodes=2"), "RUNNING n[8-9]");
    EXPECT(submit(rig, "tasks=3"), "RUNNING n[4-6]");
}

TEST(a_job_waits_for_its_switches_only_as_long_as_it_said)
{
    g_autoptr(test_rig) rig = rig_new(tree);
    submit(rig, "required_nodes=n[1-2],n[4-5],n7");
    uint32_t choosy = submit(rig, "min_nodes=3 switches=1 switch_wait=120");

    assert_string_equal(expected(rig, choosy), "+2 n[3,8-9]");
    rig_wait(rig, 119);
    EXPECT(choosy, "PENDING Resources");
    rig_wait(rig, 1);
    EXPECT(choosy, "RUNNING n[3,8-9]");
}

TEST(on_a_grid_a_job_gets_a_compact_box)
{
    g_autoptr(test_rig) rig = rig_new("ClusterName=test\nTopologyPlugin=topology/3d_torus\nNodeName=b[0-1][0-3][0-3]\n"
                                      "PartitionName=all Nodes=ALL Default=YES\n");

    EXPECT(submit(rig, "min_nodes=8"), "RUNNING b[000-001,010-011,100-101,110-111]");
    EXPECT(submit(rig, "min_nodes=4"), "RUNNING b[002-003,012-013]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_that_ends_in_time_starts_out_of_turn_and_a_longer_one_waits),
        cmocka_unit_test(a_long_job_takes_what_the_jobs_ahead_will_not_need),
        cmocka_unit_test(backfill_protects_every_job_ahead_and_not_only_the_first),
        cmocka_unit_test(without_backfill_jobs_start_in_order),
        cmocka_unit_test(expected_starts_follow_from_the_time_limits_of_the_jobs_ahead),
        cmocka_unit_test(scheduler_parameters_bound_who_is_booked_and_who_is_tried),
        cmocka_unit_test(a_job_with_a_least_time_gets_as_much_as_delays_nobody),
        cmocka_unit_test(the_cost_of_a_pass_does_not_grow_with_the_jobs_that_wait_for_room_or_for_a_limit),
        cmocka_unit_test(a_long_plan_is_made_in_slices_between_which_requests_are_served),
        cmocka_unit_test(jobs_share_cpus_as_far_as_the_partition_and_they_themselves_allow),
        cmocka_unit_test(a_gang_takes_turns_in_time_slices_even_across_a_restart),
        cmocka_unit_test(a_job_that_an_operator_suspends_lends_its_cpus_and_keeps_its_memory),
        cmocka_unit_test(the_mode_of_the_victims_qos_decides_its_fate),
        cmocka_unit_test(only_as_many_are_preempted_as_it_takes_and_the_youngest_first),
        cmocka_unit_test(each_task_of_an_array_preempts_for_itself_but_none_that_a_limit_would_stop),
        cmocka_unit_test(nobody_is_preempted_for_a_job_that_would_still_not_fit),
        cmocka_unit_test(a_victim_runs_through_its_exemption_and_then_its_grace),
        cmocka_unit_test(a_higher_tier_preempts_the_lowest_and_spares_a_partition_that_is_off),
        cmocka_unit_test(a_job_stays_under_the_fullest_switch_that_can_hold_it),
        cmocka_unit_test(a_job_waits_for_its_switches_only_as_long_as_it_said),
        cmocka_unit_test(on_a_grid_a_job_gets_a_compact_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
