/* What the controller says of why a job waits, and of how long it has waited for what. */
#include "tests/unit/cluster/accounts.h"

#include "proto/why.pb-c.h"

static const Explanation *ask_why(struct rig *rig, uint32_t id)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = rig_filter(rig, "%u", id)->jobs[0];
    const Envelope *request = rig_request(rig, "root", VERB__JOB_WHY, &query);
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    while (!rig_reply(rig, request, NULL)) {
        rig->now_ms++;
        rig_settle(rig);
    }
    return rig_reply(rig, request, NULL);
}

/* Those of this cluster, a line each. */
static const char *causes(struct rig *rig, uint32_t id)
{
    const Prospect *here = ask_why(rig, id)->prospects[0];
    const char *text = here->hopeless ? "hopeless\n" : "";
    for (size_t i = 0; i < here->n_causes; i++)
        text = arena_printf(rig->pool, "%s%s: %s\n", text, here->causes[i]->reason, here->causes[i]->text);
    return text;
}

static const char *waits(struct rig *rig, uint32_t id)
{
    const JobView *job = ask_why(rig, id)->job;
    const char *text = "";
    for (size_t i = 0; i < job->n_waits; i++)
        text = arena_printf(rig->pool, "%s%s=%u ", text, job->waits[i]->reason, job->waits[i]->seconds);
    return text;
}

TEST(every_obstacle_is_listed_with_its_place_value_and_use)
{
    g_autoptr(test_rig) rig = accounts_start("", "science: group_tres=cpu=6; normal: max_jobs=1; ann: max_wall=50");
    rig_submit(rig, "ann", "tasks=4 licenses=matlab:8", NULL);
    uint32_t job = rig_submit(rig, "ann", "tasks=3 licenses=matlab:2 time_limit=200 hold=1", NULL);
    assert_string_equal(ask_why(rig, job)->causes[0]->reason, "JobHeldUser");
    assert_string_equal(
        causes(rig, job),
        "hopeless\n"
        "Licenses: it needs 2 of licence \"matlab\", and 8 of the 9 are in use\n"
        "PartitionTimeLimit: MaxTime of partition \"batch\" is 01:40:00, and the job asks for 03:20:00\n"
        "AssocMaxWallDurationPerJobLimit: MaxWall of user \"ann\" in account \"phys\" is 50 minutes, and the job asks "
        "for 200\n"
        "QOSMaxJobsPerUserLimit: MaxJobs of QOS \"normal\" for user \"ann\" is 1, with 1 in use, and the job asks for "
        "1\n"
        "AssocGrpCpuLimit: GrpTRES of account \"science\" is cpu=6, with 4 in use, and the job asks for 3\n");
}

TEST(the_jobs_ahead_are_counted_with_the_factor_that_puts_them_there)
{
    g_autoptr(test_rig) rig = accounts_start("PriorityWeightQOS=1000\n", "high! priority=5");
    rig_submit(rig, "cat", "tasks=16 time_limit=10", NULL);
    uint32_t job = rig_submit(rig, "ann", "tasks=16 time_limit=10", NULL);
    rig_submit(rig, "bob", "tasks=16 time_limit=10 qos=high array=1-2", NULL);
    const Prospect *here = ask_why(rig, job)->prospects[0];
    assert_int_equal(here->n_causes, 2);
    assert_string_equal(here->causes[0]->nodes, "n[1-4]");
    assert_int_equal(here->causes[1]->jobs, 2);
    assert_string_equal(here->causes[1]->factor, "QOS");
    assert_in_range(here->expected_start - RIG_EPOCH_SECONDS, 30 * 60, 33 * 60);
}

TEST(nodes_that_are_out_of_service_are_named)
{
    g_autoptr(test_rig) rig = accounts_start("DownNodes=n[2-3] Reason=smoke\n", "");
    assert_string_equal(
        causes(rig, rig_submit(rig, "ann", "min_nodes=3", NULL)),
        "hopeless\nReqNodeNotAvail: it cannot do without nodes that are out of service: n[2-3] (n2: smoke)\n");
}

TEST(a_wait_is_split_by_reason_for_each_job_of_a_lane_and_through_a_restart)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    uint32_t blocker = rig_submit(rig, "cat", "tasks=16", NULL);
    uint32_t early = rig_submit(rig, "ann", "hold=1", NULL);
    rig_wait(rig, 10);
    rig_control(rig, early, JOB_CONTROL__ACTION__RELEASE);
    rig_wait(rig, 20);
    uint32_t late = rig_submit(rig, "ann", "", NULL);
    rig_wait(rig, 40);
    rig_restart(rig, NULL);
    accounts_set(rig, "ann: max_jobs=0");
    rig_exit(rig, blocker, 0);
    rig_wait(rig, 80);
    accounts_set(rig, "");
    rig_wait(rig, 5);
    assert_string_equal(waits(rig, early), "JobHeldUser=10 Resources=60 AssocMaxJobsLimit=80 ");
    assert_string_equal(waits(rig, late), "Resources=40 AssocMaxJobsLimit=80 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_obstacle_is_listed_with_its_place_value_and_use),
        cmocka_unit_test(the_jobs_ahead_are_counted_with_the_factor_that_puts_them_there),
        cmocka_unit_test(nodes_that_are_out_of_service_are_named),
        cmocka_unit_test(a_wait_is_split_by_reason_for_each_job_of_a_lane_and_through_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
