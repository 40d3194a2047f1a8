/* What a run is charged when its node is given up, and comes back. */
#include "cluster/core/core.h"
#include "cluster/policy/allocation/slices.h"
#include "cluster/policy/policy.h"
#include "cluster/run/step.h"
#include "tests/unit/cluster/accounts.h"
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

/* A job of one CPU, which has run until its node's last word. */
static struct scene start_run(const char *more_conf, const char *fields)
{
    g_autofree char *conf =
        g_strconcat("SlurmdTimeout=60\nMinJobAge=300\nAccountingStorageEnforce=qos\n", more_conf, NULL);
    struct net *net = net_new(1, 1, conf);
    struct rig *rig = net->rigs[0];
    rig->core->runs_scripts = true;
    Allocation *allocation = bank_grant(net, 100000, "");
    net_run(net, 1);
    rig_submit(rig, "ann", arena_printf(rig->pool, "time_limit=10 %s", fields), NULL);
    net_drain(net);
    StepKey *key = ((Launch *)rig->running->pdata[rig->running->len - 1])->key;
    rig_wait(rig, LAST_WORD);
    return (struct scene){net, rig, allocation, key};
}

static struct scene give_node_up(struct scene scene)
{
    scene.rig->nodes_silent = true;
    rig_wait(scene.rig, GIVEN_UP - LAST_WORD);
    net_drain(scene.net);
    return scene;
}

static struct scene lose_run(const char *fields)
{
    return give_node_up(start_run("", fields));
}

static void report(const struct scene *scene, double seconds)
{
    StepResult result = STEP_RESULT__INIT;
    result.key = scene->key;
    PB_SET(&result, ran_ms, (uint64_t)(seconds * 1000));
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(scene->rig->pool, &results, results, &result);
    rig_tell(scene->rig, (struct address){ROLE_NODED, .instance = g_intern_string("n1")}, VERB__STEP_RESULTS, &results);
    net_drain(scene->net);
}

static const Slice *slice_of(const struct scene *scene)
{
    return &slices_find(scene->rig->core, scene->allocation->id)->slice;
}

/* dbd's row for the first run, like the next. */
static const JobView *job_row(const struct scene *scene)
{
    const JobView *job = NULL;
    EACH_ITEM (const Change, change, scene->rig->outbox)
        if (change->job && change->job->run == 0)
            job = change->job;
    assert_non_null(job);
    return job;
}

static const StepView *step_row(const struct scene *scene, uint32_t id)
{
    const StepView *step = NULL;
    EACH_ITEM (const Change, change, scene->rig->outbox)
        if (change->step && change->step->run == 0 && change->step->id == id)
            step = change->step;
    assert_non_null(step);
    return step;
}

/* The ledger, the slice, and dbd's rows for the first run and its script all say so, and nothing is reserved. */
static void assert_charged(const struct scene *scene, int64_t seconds)
{
    const JobView *job = job_row(scene);
    const StepView *script = step_row(scene, SPECIAL_STEP__BATCH);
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

TEST(a_corrected_row_keeps_its_reason_and_the_person_who_paid)
{
    const struct scene scene = start_run("", "");
    struct rig *rig = scene.rig;
    Policy *policy = pb_copy(rig->pool, policy_current(rig->core));
    policy->version->number++;
    policy->people = PB_NEW(rig->pool, people_map);
    policy->people->dbd_site = "north"; /* which takes ann for someone else from now on */
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, policy);
    assert_string_not_equal(rig_view(rig, job_row(&scene)->id)->user, "ann");
    give_node_up(scene);

    report(&scene, 130);

    assert_int_equal(job_row(&scene)->elapsed, 130);
    assert_string_equal(job_row(&scene)->reason, "NodeDown");
    assert_string_equal(job_row(&scene)->user, "ann");
    net_free(scene.net);
}

TEST(the_extern_step_is_corrected_with_its_job)
{
    const struct scene scene = give_node_up(start_run("PrologFlags=Contain\n", "requeue=0"));

    report(&scene, 130);

    assert_charged(&scene, 130);
    assert_int_equal(step_row(&scene, SPECIAL_STEP__EXTERN)->elapsed, 130);
    assert_int_equal(step_row(&scene, SPECIAL_STEP__EXTERN)->end_time, job_row(&scene)->end_time);
    net_free(scene.net);
}

TEST(a_step_of_the_clock_before_the_run_is_over_changes_no_correction)
{
    for (int64_t step = -3600; step <= 3600; step += 7200) {
        const struct scene scene = give_node_up(start_run("EpilogSlurmctld=/after\n", "requeue=0"));
        struct rig *rig = scene.rig;
        const ScriptCall *epilog = rig->script_calls->pdata[0];
        rig->clock_step_ms = step * 1000;
        rig_restart(rig, NULL);
        core_finish_script_call(rig->core, epilog->number, NULL, rig->now_ms);
        rig_settle(rig);

        report(&scene, 350);

        assert_charged(&scene, GIVEN_UP);
        net_free(scene.net);
    }
}

TEST(nothing_stays_reserved_for_a_job_whose_script_was_heard_to_end)
{
    struct scene scene = start_run("", "");
    struct rig *rig = scene.rig;
    const uint32_t id = job_row(&scene)->id;
    struct job *job = jobs_find(rig->core, id);
    StepView *view = pb_copy(rig->pool, step_find(job, SPECIAL_STEP__BATCH)->record->views[0]);
    view->spec = PB_NEW(rig->pool, step_spec);
    step_start(rig->core, job, 0, &view, 1, (struct payload){0}, (ProtobufCBinaryData){0});
    rig->nodes_silent = true;
    report(&scene, LAST_WORD);

    give_node_up(scene);

    assert_string_equal(rig_status(rig, id), "COMPLETED");
    assert_int_equal(slice_of(&scene)->reserved, 0);
    net_free(scene.net);
}

TEST(a_launch_that_is_killed_as_it_arrives_is_charged_nothing)
{
    struct scene scene = start_run("", "requeue=0");
    struct rig *rig = scene.rig;
    rig_exit(rig, ((Launch *)rig->running->pdata[0])->components[0]->id, 0);
    rig->now_ms += 900 - rig->now_ms % 1000 + 1000;
    rig_submit(rig, "ann", "time_limit=10 requeue=0", NULL);
    net_drain(scene.net);
    scene.key = ((Launch *)rig->running->pdata[0])->key;
    scene = give_node_up(scene);

    report(&scene, 0.2);

    assert_seconds(bank_spent(scene.net, scene.allocation), LAST_WORD);
    assert_int_equal(slice_of(&scene)->reserved, 0);
    net_free(scene.net);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_charge_is_corrected_once_whatever_has_become_of_the_job),
        cmocka_unit_test(nothing_is_charged_after_the_node_was_given_up),
        cmocka_unit_test(the_reserve_returns_if_the_node_has_forgotten_the_run_or_stays_away),
        cmocka_unit_test(a_corrected_row_keeps_its_reason_and_the_person_who_paid),
        cmocka_unit_test(the_extern_step_is_corrected_with_its_job),
        cmocka_unit_test(a_step_of_the_clock_before_the_run_is_over_changes_no_correction),
        cmocka_unit_test(nothing_stays_reserved_for_a_job_whose_script_was_heard_to_end),
        cmocka_unit_test(a_launch_that_is_killed_as_it_arrives_is_charged_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
