/* Jobs whose nodes change while they run. */
#include "common/policy/tres.h"
#include "proto/cluster.pb-c.h"
#include "tests/unit/cluster/rig.h"

#define NODES "ClusterName=alpha\nNodeName=a[1-4] CPUs=4 RealMemory=4000\nPartitionName=batch Nodes=ALL Default=YES\n"

/* With an epilog, a job has an extern step on each node. */
static const char *const confs[] = {NODES, NODES "Epilog=/bin/true\n"};

static void cancel_component(struct rig *rig, uint32_t id, unsigned component, size_t failures)
{
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = rig_filter(rig, "%u+%u", id, component);
    assert_int_equal(((JobFailures *)rig_ask(rig, "root", VERB__JOB_SIGNAL, &order, NULL))->n_failures, failures);
}

static void set_down(struct rig *rig, const char *nodes)
{
    NodeUpdate update = NODE_UPDATE__INIT;
    update.nodes = nodes;
    update.reason = "broken";
    PB_SET(&update, change, NODE_UPDATE__CHANGE__DOWN);
    assert_non_null(rig_ask(rig, "root", VERB__NODE_UPDATE, &update, NULL));
}

static int64_t charged_cpu_seconds(const struct rig *rig, uint32_t component)
{
    int64_t total = 0;
    EACH_ITEM (const Change, change, rig->outbox) {
        const Segment *segment = change->segment;
        if (segment && segment->component == component && segment->has_end_time)
            total +=
                (segment->end_time - segment->start_time) * (int64_t)tres_count(TRES_LIST(segment, resources), "cpu");
    }
    return total;
}

static void a_cancelled_component_frees_its_nodes_and_is_charged_no_further(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(confs); i++) {
        g_autoptr(test_rig) rig = rig_new(confs[i]);
        uint32_t id = rig_submit(rig, "ann", "tasks=4 : tasks=12", NULL);
        rig_wait(rig, 100);

        cancel_component(rig, id, 1, 0);
        rig_restart(rig, NULL);
        rig_wait(rig, 50);

        assert_string_equal(rig_status(rig, id), "RUNNING a1");
        assert_string_equal(rig_status(rig, id + 1), "CANCELLED");
        assert_string_equal(rig_view(rig, id + 1)->nodes, "a[2-4]");
        assert_int_equal(rig_view(rig, id + 1)->elapsed, 100);
        cancel_component(rig, id, 1, 1);
        rig_exit(rig, id, 0);
        assert_string_equal(rig_status(rig, id), "COMPLETED");
        assert_string_equal(rig_status(rig, id + 1), "CANCELLED");
        assert_int_equal(charged_cpu_seconds(rig, 0), 4 * 150);
        assert_int_equal(charged_cpu_seconds(rig, 1), 12 * 100);
    }
}

static void a_components_nodes_are_held_until_its_steps_have_ended(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(confs[1]);
    uint32_t id = rig_submit(rig, "ann", "tasks=4 : tasks=12", NULL);
    uint32_t next = rig_submit(rig, "bob", "tasks=12", NULL);

    rig->nodes_silent = true;
    cancel_component(rig, id, 1, 0);
    assert_int_equal(rig_view(rig, id + 1)->state, JOB_STATE__COMPLETING);
    assert_int_equal(rig_view(rig, next)->state, JOB_STATE__PENDING);

    rig->nodes_silent = false;
    rig_restart(rig, NULL);
    rig_wait(rig, 10);
    assert_string_equal(rig_status(rig, next), "RUNNING a[2-4]");
    assert_string_equal(rig_status(rig, id), "RUNNING a1");
}

static void a_requeue_brings_a_cancelled_component_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(confs[1]);
    uint32_t id = rig_submit(rig, "ann", "tasks=4 : tasks=4", NULL);
    cancel_component(rig, id, 1, 0);

    rig_control(rig, id, JOB_CONTROL__ACTION__REQUEUE);

    assert_string_equal(rig_status(rig, id + 1), "RUNNING a2");
}

static void a_job_with_no_kill_stops_paying_for_a_failed_node(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(confs); i++) {
        g_autoptr(test_rig) rig = rig_new(confs[i]);
        uint32_t id = rig_submit(rig, "ann", "tasks=12 no_kill=1", NULL);
        rig_wait(rig, 100);

        set_down(rig, "a2");
        rig_restart(rig, NULL);
        rig_wait(rig, 50);

        assert_string_equal(rig_status(rig, id), "RUNNING a[1,3]");
        rig_exit(rig, id, 0);
        const JobView *view = rig_view(rig, id);
        assert_int_equal(charged_cpu_seconds(rig, 0), 12 * 100 + 8 * 50);
        assert_int_equal((int64_t)view->elapsed * view->cpu_count + view->extra_cpu_seconds, 12 * 100 + 8 * 50);
    }
}

static void a_component_that_loses_every_node_fails_alone_even_while_suspended(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(confs[1]);
    uint32_t id = rig_submit(rig, "ann", "tasks=4 no_kill=1 : tasks=8", NULL);
    rig_wait(rig, 100);
    rig_control(rig, id, JOB_CONTROL__ACTION__SUSPEND);

    set_down(rig, "a[2-3]");
    rig_wait(rig, 30);
    rig_control(rig, id, JOB_CONTROL__ACTION__RESUME);
    rig_wait(rig, 10);
    rig_exit(rig, id, 0);

    assert_string_equal(rig_status(rig, id + 1), "NODE_FAIL");
    assert_int_equal(charged_cpu_seconds(rig, 0), 4 * 110);
    assert_int_equal(charged_cpu_seconds(rig, 1), 8 * 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cancelled_component_frees_its_nodes_and_is_charged_no_further),
        cmocka_unit_test(a_components_nodes_are_held_until_its_steps_have_ended),
        cmocka_unit_test(a_requeue_brings_a_cancelled_component_back),
        cmocka_unit_test(a_job_with_no_kill_stops_paying_for_a_failed_node),
        cmocka_unit_test(a_component_that_loses_every_node_fails_alone_even_while_suspended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
