/* A job of c1 that runs on c2, when the site of one of them leaves. */
#include "cluster/policy/policy.h"
#include "tests/unit/cluster/federation_net.h"

static uint32_t run_away(struct net *net)
{
    rig_submit(net->rigs[0], "bob", "tasks=4 clusters=c1", NULL);
    const uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    assert_string_equal(rig_status(net->rigs[1], job), "RUNNING n1");
    return job;
}

static Policy *next_policy(struct rig *rig)
{
    Policy *policy = pb_copy(rig->pool, policy_current(rig->core));
    policy->version->number++;
    return policy;
}

static void put(struct rig *rig, const Policy *policy)
{
    rig_tell(rig, (struct address){ROLE_DBD}, VERB__POLICY_PUT, policy);
}

TEST(a_holder_finishes_and_then_forgets_the_run_of_an_origin_that_has_left)
{
    g_autoptr(test_net) net = net_new(1, 2, "MinJobAge=5\n");
    const uint32_t job = run_away(net);
    struct rig *holder = net->rigs[1];
    Policy *policy = next_policy(holder);

    net->side[0] = true;
    policy->departed = (const char *[]){"c1"};
    policy->n_departed = 1;
    put(holder, policy);
    rig_restart(holder, NULL);
    net_run(net, 40);
    assert_string_equal(rig_status(holder, job), "RUNNING n1");

    rig_exit(holder, job, 0);
    net_run(net, 15);
    assert_string_equal(rig_status(holder, job), "gone");
}

TEST(an_origin_that_learns_only_on_its_return_that_it_had_left_does_not_run_the_job_again)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    const uint32_t job = run_away(net);
    struct rig *origin = net->rigs[0];
    Policy *policy = next_policy(origin);

    policy->departure = PB_NEW(origin->pool, departure);
    policy->departure->stage = DEPARTURE__STAGE__BACK;
    PB_SET(policy->departure, left_at, RIG_EPOCH_SECONDS);
    PB_ADD(origin->pool, policy->departure, clusters, "c1");
    put(origin, policy);
    net_run(net, 40);
    assert_int_equal(rig_view(origin, job)->state, JOB_STATE__NODE_FAIL);
    assert_int_equal(net->rigs[1]->launches, 1);

    const uint32_t later = rig_submit(origin, "ann", "", NULL);
    net_drain(net);
    put(origin, next_policy(origin));
    assert_int_equal(rig_view(origin, later)->state, JOB_STATE__RUNNING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_holder_finishes_and_then_forgets_the_run_of_an_origin_that_has_left),
        cmocka_unit_test(an_origin_that_learns_only_on_its_return_that_it_had_left_does_not_run_the_job_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
