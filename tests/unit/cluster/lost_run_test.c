/* What a run is charged when its node is given up, and comes back. */
#include "cluster/policy/allocation/slices.h"
#include "tests/unit/cluster/bank.h"

#define assert_seconds(actual, expected) assert_float_equal(actual, expected, 1e-3)

enum {
    LAST_WORD = 100,
    GIVEN_UP = 170, /* the rig's clock moves ten seconds at a time */
};

struct scene {
    struct net *net;
    struct rig *rig;
    Allocation *allocation;
    StepKey *key;
};

/* A job of one CPU, whose node has been given up. */
static struct scene lose_run(const char *fields)
{
    struct net *net = net_new(1, 1, "SlurmdTimeout=60\nMinJobAge=300\nAccountingStorageEnforce=qos\n");
    struct rig *rig = net->rigs[0];
    Allocation *allocation = bank_grant(net, 100000, "");
    net_run(net, 1);
    rig_submit(rig, "ann", arena_printf(rig->pool, "time_limit=10 %s", fields), NULL);
    net_drain(net);
    StepKey *key = ((Launch *)rig->running->pdata[0])->key;
    rig_wait(rig, LAST_WORD);
    rig->nodes_silent = true;
    rig_wait(rig, GIVEN_UP - LAST_WORD);
    net_drain(net);
    return (struct scene){net, rig, allocation, key};
}

static void report(const struct scene *scene, uint64_t seconds)
{
    StepResult result = STEP_RESULT__INIT;
    result.key = scene->key;
    PB_SET(&result, ran_ms, seconds * 1000);
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(scene->rig->pool, &results, results, &result);
    rig_tell(scene->rig, (struct address){ROLE_NODED, .instance = g_intern_string("n1")}, VERB__STEP_RESULTS, &results);
    net_drain(scene->net);
}

static const Slice *slice_of(const struct scene *scene)
{
    return &slices_find(scene->rig->core, scene->allocation->id)->slice;
}

/* The ledger, the slice, and dbd's rows for the first run and its script all say so, and nothing is reserved. */
static void assert_charged(const struct scene *scene, int64_t seconds)
{
    const JobView *job = NULL;
    const StepView *script = NULL;
    EACH_ITEM (const Change, change, scene->rig->outbox) {
        if (change->job && change->job->run == 0)
            job = change->job;
        if (change->step && change->step->run == 0)
            script = change->step;
    }
    assert_non_null(job);
    assert_non_null(script);
    assert_int_equal(job->state, JOB_STATE__NODE_FAIL);
    assert_int_equal(job->elapsed, seconds);
    assert_int_equal(job->end_time - job->start_time, seconds);
    assert_int_equal(script->elapsed, seconds);
    assert_int_equal(script->end_time, job->end_time);
    assert_seconds(bank_spent(scene->net, scene->allocation), seconds);
    assert_int_equal(slice_of(scene)->spent, allocation_cost(1, seconds));
    assert_int_equal(slice_of(scene)->reserved, 0);
}

TEST(the_charge_is_corrected_once_whatever_has_become_of_the_job)
{
    for (int requeues = 0; requeues < 2; requeues++) {
        for (int64_t later = 0; later <= 400; later += 400) {
            const struct scene scene = lose_run(requeues ? "" : "requeue=0");
            assert_seconds(bank_spent(scene.net, scene.allocation), LAST_WORD);
            assert_int_equal(slice_of(&scene)->reserved, allocation_cost(1, GIVEN_UP - LAST_WORD));
            rig_wait(scene.rig, later);
            rig_restart(scene.rig, NULL);

            report(&scene, 130);
            report(&scene, 130);
            rig_restart(scene.rig, NULL);
            report(&scene, 150);

            assert_charged(&scene, 130);
            net_free(scene.net);
        }
    }
}

TEST(nothing_is_charged_after_the_node_was_given_up)
{
    const struct scene scene = lose_run("requeue=0");
    rig_wait(scene.rig, 200);

    report(&scene, 350);

    assert_charged(&scene, GIVEN_UP);
    net_free(scene.net);
}

TEST(the_reserve_returns_if_the_node_has_forgotten_the_run_or_stays_away)
{
    for (int returns = 0; returns < 2; returns++) {
        const struct scene scene = lose_run("requeue=0");
        g_ptr_array_set_size(scene.rig->running, 0);
        scene.rig->nodes_silent = !returns;

        rig_wait(scene.rig, returns ? 10 : 25 * 60 * 60);

        assert_charged(&scene, LAST_WORD);
        net_free(scene.net);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_charge_is_corrected_once_whatever_has_become_of_the_job),
        cmocka_unit_test(nothing_is_charged_after_the_node_was_given_up),
        cmocka_unit_test(the_reserve_returns_if_the_node_has_forgotten_the_run_or_stays_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
