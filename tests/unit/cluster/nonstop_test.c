/* Nodes that fail, and jobs that carry on. */
#include <string.h>

#include "cluster/node/machine.h"
#include "tests/unit/cluster/rig.h"

#define MACHINE \
    "ClusterName=alpha\nSlurmdTimeout=30\nReturnToService=1\nNodeName=n[1-7] CPUs=2\n" \
    "PartitionName=batch Nodes=ALL Default=YES\n"
#define FOUR_NODES "min_nodes=4 tasks=8 no_kill=1 time_limit=10"

#define DRAIN NONSTOP_ORDER__ACTION__DRAIN
#define REPLACE NONSTOP_ORDER__ACTION__REPLACE
#define DROP NONSTOP_ORDER__ACTION__DROP
#define EXTEND NONSTOP_ORDER__ACTION__EXTEND

static struct rig *nonstop_rig(const char *conf, const char *nonstop)
{
    struct rig *rig = rig_new(conf);
    assert_true(nonstop_conf_load(rig->conf, nonstop, NULL));
    rig_restart(rig, NULL);
    return rig;
}

static void set_nodes(struct rig *rig, const char *nodes, NodeUpdate__Change change)
{
    NodeUpdate update = NODE_UPDATE__INIT;
    update.nodes = nodes;
    update.reason = "smoke";
    PB_SET(&update, change, change);
    assert_non_null(rig_ask(rig, "root", VERB__NODE_UPDATE, &update, NULL));
}

static void fail_nodes(struct rig *rig, const char *nodes)
{
    set_nodes(rig, nodes, NODE_UPDATE__CHANGE__DOWN);
}

/* For job 1. Gives the refusal, or "". */
static const char *order_as(struct rig *rig, const char *user, NonstopOrder__Action action, const char *fields)
{
    g_autoptr(GError) err = NULL;
    NonstopOrder order = NONSTOP_ORDER__INIT;
    order.job = rig_filter(rig, "1")->jobs[0];
    order.action = action;
    rig_set_fields(&order, fields, rig->pool);
    return rig_ask(rig, user, VERB__NONSTOP_ORDER, &order, &err) ? "" : arena_strdup(rig->pool, err->message);
}

static void order(struct rig *rig, NonstopOrder__Action action, const char *fields)
{
    assert_string_equal(order_as(rig, "ann", action, fields), "");
}

static void expect_refusal(const char *refusal, const char *reason)
{
    if (!strstr(refusal, reason))
        fail_msg("\"%s\" does not say \"%s\"", refusal, reason);
}

static uint32_t extended_limit(struct rig *rig)
{
    order(rig, EXTEND, "");
    return rig_view(rig, 1)->spec->time_limit;
}

static const char *spares(struct rig *rig)
{
    return machine_fold_nodes(rig->core->machine, rig->core->machine->spare, rig->pool);
}

static int64_t charged_cpu_seconds(const struct rig *rig)
{
    int64_t total = 0;
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->segment && change->segment->has_end_time)
            total += (change->segment->end_time - change->segment->start_time) *
                     (int64_t)tres_count(TRES_LIST(change->segment, resources), "cpu");
    return total;
}

static const char *finding_text(const struct conf *conf, size_t index)
{
    return ((const struct finding *)conf->findings->items->pdata[index])->text;
}

TEST(the_documented_example_loads_and_its_addresses_are_reported)
{
    g_autoptr(slurm_conf) conf = conf_parse(MACHINE, NULL);
    assert_true(nonstop_conf_load(conf,
                                  "#\nControlAddr=192.0.2.78\nBackupAddr=192.0.2.79\nPort=1234\n#\n"
                                  "HotSpareCount=batch:6,interactive:0\nMaxSpareNodesCount=4\nTimeLimitDelay=30\n"
                                  "TimeLimitExtend=20\nTimeLimitExtend=10\nUserDrainAllow=adam,brenda\n",
                                  NULL));
    assert_int_equal(conf->nonstop.hot_spares.items[0].nodes, 6);
    assert_int_equal(conf->nonstop.max_replacements, 4);
    assert_int_equal(conf->nonstop.extend_minutes, 10);
    assert_int_equal(conf->findings->items->len, 4);
    expect_refusal(finding_text(conf, 2), "nonstop.conf:4: Port: 1234 is not needed");
    expect_refusal(finding_text(conf, 3), "no partition \"interactive\"");

    g_autoptr(GError) err = NULL;
    assert_false(nonstop_conf_load(conf, "\nTimeLimitDrop=65534", &err) &&
                 findings_check(conf->findings, FINDING_INVALID, &err));
    expect_refusal(err->message, "nonstop.conf:2: TimeLimitDrop");
}

TEST(denying_some_users_the_right_to_drain_allows_the_rest)
{
    assert_false(nonstop_conf_lets_drain(&(struct nonstop_conf){0}, "ann", 1000));
    assert_true(nonstop_conf_lets_drain(&(struct nonstop_conf){.drain_allow = "all"}, "ann", 1000));
    assert_true(nonstop_conf_lets_drain(&(struct nonstop_conf){.drain_allow = "bob,1000"}, "ann", 1000));
    assert_true(nonstop_conf_lets_drain(&(struct nonstop_conf){.drain_deny = "bob"}, "ann", 1000));
    assert_false(
        nonstop_conf_lets_drain(&(struct nonstop_conf){.drain_allow = "ann", .drain_deny = "ann"}, "ann", 1000));
}

TEST(spares_are_kept_from_the_queue_and_refilled_ahead_of_it)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE, "HotSpareCount=batch:2");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    rig_submit(rig, "bob", "tasks=2", NULL);
    rig_submit(rig, "bob", "tasks=2", NULL);
    assert_string_equal(spares(rig), "n[6-7]");

    fail_nodes(rig, "n7");
    assert_string_equal(spares(rig), "n6");
    rig_exit(rig, 2, 0);

    assert_string_equal(spares(rig), "n[5-6]");
    assert_int_equal(rig_view(rig, 3)->state, JOB_STATE__PENDING);
}

TEST(a_replacement_comes_from_the_spares_and_is_charged_from_then_on)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE "Prolog=/bin/true\n", "HotSpareCount=batch:1 TimeLimitExtend=5");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    rig_wait(rig, 100);
    fail_nodes(rig, "n3");
    rig_wait(rig, 10);
    rig_restart(rig, NULL);

    order(rig, REPLACE, "");
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1-2,4,7]");
    assert_string_equal(spares(rig), "n6");
    assert_string_equal(((const Launch *)rig->running->pdata[rig->running->len - 1])->key->node, "n7");
    expect_refusal(order_as(rig, "ann", REPLACE, "nodes=n3"), "already been replaced");
    expect_refusal(order_as(rig, "ann", EXTEND, "minutes=6"), "has earned 5 more minutes");
    assert_int_equal(extended_limit(rig), 15);
    assert_int_equal(extended_limit(rig), 15);

    rig_restart(rig, NULL);
    rig_wait(rig, 700);
    rig_exit(rig, 1, 0);
    assert_string_equal(rig_status(rig, 1), "COMPLETED");
    assert_int_equal(charged_cpu_seconds(rig), 8 * 100 + 6 * 10 + 8 * 700);
}

TEST(max_spare_node_count_holds_over_all_of_a_jobs_runs)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE, "MaxSpareNodeCount=1");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    fail_nodes(rig, "n[2-3]");
    expect_refusal(order_as(rig, "ann", REPLACE, ""), "MaxSpareNodeCount lets a job replace 1 nodes");
    order(rig, REPLACE, "nodes=n2,n2");
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1,4-5]");

    rig_control(rig, 1, JOB_CONTROL__ACTION__REQUEUE);
    fail_nodes(rig, "n4");
    expect_refusal(order_as(rig, "ann", REPLACE, ""), "job 1 has replaced 1");
}

static uint32_t limit_after_waiting(int64_t seconds)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE, "TimeLimitDelay=4 TimeLimitExtend=20");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    rig_submit(rig, "bob", "tasks=6", NULL);
    rig_submit(rig, "bob", "tasks=6", NULL);
    fail_nodes(rig, "n2");
    order(rig, REPLACE, "");
    rig_restart(rig, NULL);
    rig_wait(rig, seconds);
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1,3-4]");
    rig_exit(rig, 2, 0);
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1,3-5]");
    return extended_limit(rig);
}

TEST(the_wait_for_a_replacement_is_earned_up_to_time_limit_delay)
{
    assert_int_equal(limit_after_waiting(0), 30);
    assert_int_equal(limit_after_waiting(150), 33);
    assert_int_equal(limit_after_waiting(500), 34);
}

TEST(each_dropped_node_earns_time_limit_drop)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE, "TimeLimitDrop=7 UserDrainAllow=ann");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    fail_nodes(rig, "n2");
    order(rig, DRAIN, "nodes=n4 reason=slow");
    order(rig, DROP, "nodes=n2,n4");
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1,3]");
    assert_int_equal(extended_limit(rig), 24);
}

TEST(a_job_gives_up_only_its_own_troubled_nodes_and_never_its_first)
{
    g_autoptr(test_rig) rig = nonstop_rig(MACHINE, "UserDrainDeny=ann");
    rig_submit(rig, "ann", FOUR_NODES, NULL);
    set_nodes(rig, "n[1-2]", NODE_UPDATE__CHANGE__DRAIN);
    expect_refusal(order_as(rig, "ann", DRAIN, "nodes=n3 reason=slow"), "do not let user \"ann\"");
    expect_refusal(order_as(rig, "root", DRAIN, "nodes=n5 reason=slow"), "does not hold node \"n5\"");
    expect_refusal(order_as(rig, "ann", DROP, "nodes=n[2-3]"), "\"n3\" has not failed");
    expect_refusal(order_as(rig, "ann", REPLACE, "nodes=n1"), "its first node");
    expect_refusal(order_as(rig, "bob", DROP, "nodes=n2"), "job");
    assert_string_equal(rig_status(rig, 1), "RUNNING n[1-4]");
}

TEST(a_silent_node_fails_its_jobs_and_what_it_comes_back_with_is_killed)
{
    g_autoptr(test_rig) rig = rig_new(MACHINE);
    rig_submit(rig, "ann", "requeue=0", NULL);
    rig_submit(rig, "ann", "no_kill=1", NULL);
    rig->nodes_silent = true;
    rig_wait(rig, 50);
    assert_string_equal(rig_status(rig, 1), "NODE_FAIL");
    assert_int_equal(rig_view(rig, 2)->state, JOB_STATE__PENDING);

    rig->nodes_silent = false;
    rig_wait(rig, 10);
    assert_int_equal(rig->running->len, 1);
    assert_int_equal(((const Launch *)rig->running->pdata[0])->key->run, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_example_loads_and_its_addresses_are_reported),
        cmocka_unit_test(denying_some_users_the_right_to_drain_allows_the_rest),
        cmocka_unit_test(spares_are_kept_from_the_queue_and_refilled_ahead_of_it),
        cmocka_unit_test(a_replacement_comes_from_the_spares_and_is_charged_from_then_on),
        cmocka_unit_test(max_spare_node_count_holds_over_all_of_a_jobs_runs),
        cmocka_unit_test(the_wait_for_a_replacement_is_earned_up_to_time_limit_delay),
        cmocka_unit_test(each_dropped_node_earns_time_limit_drop),
        cmocka_unit_test(a_job_gives_up_only_its_own_troubled_nodes_and_never_its_first),
        cmocka_unit_test(a_silent_node_fails_its_jobs_and_what_it_comes_back_with_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
