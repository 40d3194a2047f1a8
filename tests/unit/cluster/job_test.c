/* The life of jobs, arrays and dependencies in the core, through restarts. */
#include "tests/unit/cluster/rig.h"

#include "cluster/job/array.h"
#include "cluster/job/table.h"

static const char conf[] = "ClusterName=test\n"
                           "MinJobAge=2\n"
                           "SlurmdTimeout=60\n"
                           "NodeName=n[1-2] CPUs=2 RealMemory=4000\n"
                           "PartitionName=all Nodes=ALL Default=YES\n";

static uint32_t submit(struct rig *rig, const char *format, ...) G_GNUC_PRINTF(2, 3);
static uint32_t submit(struct rig *rig, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fields = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return rig_submit(rig, "ann", fields, NULL);
}

static uint32_t task_id(const struct rig *rig, uint32_t array, uint32_t task)
{
    return job_id(array_task_job(array_find(rig->core, array), task));
}

static int64_t charged_cpu_seconds(const struct rig *rig)
{
    double total = 0;
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->segment && change->segment->has_end_time)
            total += change->segment->billing * (double)(change->segment->end_time - change->segment->start_time);
    return (int64_t)total;
}

static Err update(struct rig *rig, const char *user, uint32_t id, const char *fields)
{
    JobUpdate order = JOB_UPDATE__INIT;
    order.filter = rig_filter(rig, "%u", id);
    order.changes = rig_spec(rig, fields);
    const JobFailures *report = rig_ask(rig, user, VERB__JOB_UPDATE, &order, NULL);
    return report->n_failures ? report->failures[0]->failure->code : 0;
}

TEST(a_retried_submission_makes_one_job_even_after_a_restart)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    const Envelope *request = rig_request(rig, "ann", VERB__JOB_SUBMIT, rig_submission(rig, ""));
    for (int attempt = 0; attempt < 3; attempt++) {
        rig_deliver(rig, (struct address){ROLE_FEDD}, request);
        rig_settle(rig);
        assert_int_equal(((const Submitted *)rig_reply(rig, request, NULL))->id, 1);
        rig_restart(rig, NULL);
    }
    assert_int_equal(g_tree_nnodes(rig->core->jobs->by_serial), 1);
    assert_int_equal(rig->launches, 1);
}

TEST(a_launch_that_was_lost_is_sent_again)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    rig->nodes_silent = true;
    uint32_t job = rig_submit(rig, "ann", "", NULL);
    rig->nodes_silent = false;

    rig_wait(rig, 2);

    rig_exit(rig, job, 3);
    assert_string_equal(rig_status(rig, job), "FAILED");
    assert_int_equal(rig->launches, 1);
}

TEST(a_job_ends_when_its_time_is_up_not_counting_suspension)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "time_limit=1 tasks=2");
    rig_wait(rig, 20);
    rig_control(rig, job, JOB_CONTROL__ACTION__SUSPEND);
    rig_wait(rig, 100);
    rig_control(rig, job, JOB_CONTROL__ACTION__RESUME);
    rig_restart(rig, NULL);

    rig_wait(rig, 39);
    assert_string_equal(rig_status(rig, job), "RUNNING n1");
    rig_wait(rig, 1);

    assert_string_equal(rig_status(rig, job), "TIMEOUT");
    assert_int_equal(rig_view(rig, job)->elapsed, 60);
    assert_int_equal(charged_cpu_seconds(rig), 120);
}

TEST(the_node_says_how_long_a_job_ran_however_late_the_news)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "time_limit=1");
    StepResult result = STEP_RESULT__INIT;
    result.key = ((const Launch *)rig->running->pdata[0])->key;
    PB_SET(&result, elapsed_ms, 7000);
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(rig->pool, &results, results, &result);
    rig->nodes_silent = true;
    rig->now_ms += 600000;
    rig_restart(rig, NULL);

    rig_tell(rig, (struct address){ROLE_NODED}, VERB__STEP_RESULTS, &results);

    assert_string_equal(rig_status(rig, job), "COMPLETED");
    assert_int_equal(charged_cpu_seconds(rig), 7);
}

TEST(a_requeued_job_is_charged_for_each_run)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "tasks=2");
    rig_wait(rig, 60);
    rig_control(rig, job, JOB_CONTROL__ACTION__REQUEUE);
    rig_wait(rig, 120);

    rig_exit(rig, job, 0);

    assert_int_equal(rig_view(rig, job)->run, 1);
    assert_int_equal(charged_cpu_seconds(rig), 360);
}

TEST(a_silent_node_goes_down_and_its_jobs_are_requeued_or_fail)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t patient = submit(rig, "requeue=1"), fragile = submit(rig, "requeue=0");
    rig_wait(rig, 10);
    rig->nodes_silent = true;

    rig_wait(rig, 61);

    assert_string_equal(rig_status(rig, patient), "PENDING ReqNodeNotAvail");
    assert_string_equal(rig_status(rig, fragile), "NODE_FAIL");
    assert_int_equal(charged_cpu_seconds(rig), 20);
}

TEST(a_run_that_a_node_has_lost_is_never_launched_again)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "requeue=0");
    g_ptr_array_set_size(rig->running, 0);
    rig->spool++;

    rig_wait(rig, 1);

    assert_string_equal(rig_status(rig, job), "NODE_FAIL");
    assert_int_equal(rig->launches, 1);
}

TEST(a_job_that_keeps_losing_its_node_waits_longer_each_time)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "requeue=1");
    for (int second = 0; second < 40; second++) {
        g_ptr_array_set_size(rig->running, 0);
        rig->spool++;
        rig_wait(rig, 1);
    }

    assert_string_equal(rig_status(rig, job), "PENDING BeginTime");
    assert_int_equal(rig->launches, 5);
}

TEST(jobs_survive_a_configuration_that_has_lost_their_nodes)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t running = submit(rig, "required_nodes=n2 requeue=0"),
             waiting = submit(rig, "required_nodes=n2 tasks=2 max_nodes=1");

    rig_restart(rig, "ClusterName=test\nNodeName=n1 CPUs=2\nPartitionName=all Nodes=n1 Default=YES\n");

    assert_string_equal(rig_status(rig, running), "NODE_FAIL");
    assert_string_equal(rig_status(rig, waiting), "PENDING BadConstraints");
    assert_int_equal(update(rig, "ann", waiting, "required_nodes="), 0);
    assert_string_equal(rig_status(rig, waiting), "RUNNING n1");
}

TEST(each_kind_of_dependency_gives_its_answer_even_after_the_parents_are_purged)
{
    static const char *const cases[][2] = {
        {"afterok:1", "RUNNING n1"},           {"afterok:2", "PENDING DependencyNeverSatisfied"},
        {"afternotok:2", "RUNNING n1"},        {"afternotok:1", "PENDING DependencyNeverSatisfied"},
        {"afterany:1:2", "RUNNING n1"},        {"afterok:1,afterok:2", "PENDING DependencyNeverSatisfied"},
        {"afterok:2?afterok:1", "RUNNING n1"}, {"after:1", "RUNNING n1"},
        {"after:1+30", "PENDING Dependency"},  {"afterok:2 kill_on_invalid_dependency=1", "CANCELLED"},
    };
    g_autoptr(test_rig) rig = rig_new(conf);
    rig_exit(rig, submit(rig, "name=good"), 0);
    rig_exit(rig, submit(rig, "name=bad"), 1);
    rig_wait(rig, 5);
    rig_restart(rig, NULL);
    assert_string_equal(rig_status(rig, 1), "gone");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t job = submit(rig, "dependency=%s", cases[i][0]);
        assert_string_equal(rig_status(rig, job), cases[i][1]);
        if (g_str_has_prefix(cases[i][1], "RUNNING"))
            rig_exit(rig, job, 0);
    }
}

TEST(a_dependency_on_nothing_or_on_itself_is_refused)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t first = submit(rig, "hold=1"), second = submit(rig, "dependency=afterok:%u", first);
    g_autoptr(GError) err = NULL;

    assert_int_equal(rig_submit(rig, "ann", "dependency=afterok:99", &err), 0);
    assert_int_equal(error_code(err), ERR__INVALID_DEPENDENCY);
    assert_int_equal(update(rig, "ann", first, arena_printf(rig->pool, "dependency=afterany:%u", second)),
                     ERR__CIRCULAR_DEPENDENCY);
}

TEST(an_array_is_one_record_until_its_tasks_start_and_keeps_to_its_throttle)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t array = submit(rig, "array=0-999%%3");
    assert_int_equal(g_tree_nnodes(rig->core->jobs->by_serial), 4);
    assert_string_equal(rig_status(rig, array), "PENDING JobArrayTaskLimit");
    rig_restart(rig, NULL);

    rig_exit(rig, task_id(rig, array, 1), 0);

    assert_int_equal(rig->running->len, 3);
    assert_string_equal(rig_view(rig, array)->array->pending, "4-999");
}

TEST(dependencies_on_an_array_wait_for_all_of_it_or_task_by_task)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t parent = submit(rig, "array=1-2");
    uint32_t every = submit(rig, "dependency=afterok:%u", parent), any = submit(rig, "dependency=afterany:%u", parent);
    uint32_t each = submit(rig, "array=1-2 dependency=aftercorr:%u", parent);

    rig_exit(rig, task_id(rig, parent, 1), 1);
    rig_wait(rig, 5);
    rig_restart(rig, NULL);
    assert_string_equal(rig_status(rig, any), "PENDING Dependency");
    rig_exit(rig, task_id(rig, parent, 2), 0);

    assert_string_equal(rig_status(rig, any), "RUNNING n1");
    assert_string_equal(rig_status(rig, every), "PENDING DependencyNeverSatisfied");
    assert_string_equal(rig_status(rig, task_id(rig, each, 1)), "PENDING DependencyNeverSatisfied");
    assert_string_equal(rig_status(rig, task_id(rig, each, 2)), "RUNNING n1");
}

TEST(an_update_applies_whole_or_not_at_all_and_only_by_right)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t held = submit(rig, "hold=1 name=old"), running = submit(rig, "time_limit=10");

    assert_int_equal(update(rig, "ann", held, "name=new cpus_per_task=9"), ERR__NODE_CONFIGURATION);
    assert_int_equal(update(rig, "bob", held, "name=new"), ERR__DENIED);
    assert_int_equal(update(rig, "ann", held, "name=new priority=999"), ERR__DENIED);
    assert_int_equal(update(rig, "ann", running, "time_limit=11"), ERR__DENIED);
    assert_int_equal(update(rig, "root", running, "tasks=2"), ERR__JOB_NOT_PENDING);

    assert_string_equal(rig_view(rig, held)->spec->name, "old");
    assert_int_equal(rig_view(rig, running)->spec->time_limit, 10);
}

TEST(a_time_that_no_calendar_has_is_refused)
{
    static const char *const times[] = {"begin_time=-1", "begin_time=9223372036854775807", "deadline=253402300800"};
    g_autoptr(test_rig) rig = rig_new(conf);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autoptr(GError) err = NULL;
        assert_int_equal(rig_submit(rig, "ann", arena_printf(rig->pool, "time_limit=10 %s", times[i]), &err), 0);
        assert_non_null(strstr(err->message, "between the years 1970 and 9999"));
    }
}

TEST(a_job_gets_the_time_that_its_deadline_leaves_or_ends_unstarted)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t trimmed = submit(rig, "tasks=4 time_limit=60 time_min=5 deadline=%d", RIG_EPOCH_SECONDS + 1800);
    uint32_t late = submit(rig, "time_limit=10 deadline=%d", RIG_EPOCH_SECONDS + 660);

    rig_wait(rig, 61);

    assert_int_equal(rig_view(rig, trimmed)->spec->time_limit, 30);
    assert_string_equal(rig_status(rig, late), "DEADLINE");
}

TEST(a_forecast_counts_the_jobs_that_are_running_and_ahead)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    submit(rig, "tasks=4 time_limit=10");
    submit(rig, "tasks=4 time_limit=5");

    const Forecast *forecast = rig_ask(rig, "ann", VERB__JOB_TEST, rig_submission(rig, "time_limit=1"), NULL);

    assert_int_equal(forecast->start_time, RIG_EPOCH_SECONDS + 15 * 60);
    assert_int_equal(g_tree_nnodes(rig->core->jobs->by_serial), 2);
}

TEST(nothing_of_a_purged_job_stays_in_the_store_but_its_outcome)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    int before = g_tree_nnodes(rig->records);
    rig_exit(rig, submit(rig, "name=brief"), 0);

    rig_wait(rig, 2 * 3600);

    assert_int_equal(g_tree_nnodes(rig->records), before + 1);
}

TEST(a_step_is_not_timed_while_its_job_is_suspended)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t job = submit(rig, "tasks=2");
    rig_wait(rig, 20);
    rig_control(rig, job, JOB_CONTROL__ACTION__SUSPEND);
    rig_wait(rig, 100);
    rig_control(rig, job, JOB_CONTROL__ACTION__RESUME);
    rig_wait(rig, 5);
    rig_exit(rig, job, 0);

    uint32_t elapsed = 0;
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->step && change->step->id == SPECIAL_STEP__BATCH)
            elapsed = change->step->elapsed;
    assert_int_equal(elapsed, 25);
}

TEST(a_query_leaves_nothing_in_the_store_even_if_it_has_a_key)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    int before = g_tree_nnodes(rig->records);
    Envelope *query = rig_request(rig, "ann", VERB__PARTITION_LIST, NULL);
    PB_SET(query, key, ((ProtobufCBinaryData){3, (uint8_t *)"key"}));

    rig_deliver(rig, (struct address){ROLE_FEDD}, query);
    rig_settle(rig);

    assert_non_null(rig_reply(rig, query, NULL));
    assert_int_equal(g_tree_nnodes(rig->records), before);
}

TEST(a_new_dbd_is_greeted_at_once_and_only_once)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    DbdBeacon beacon = DBD_BEACON__INIT;
    beacon.epoch = 7;
    Envelope envelope = ENVELOPE__INIT;
    envelope.verb = VERB__DBD_BEACON;
    PB_SET(&envelope, body, pb_pack_in(rig->pool, &beacon));

    rig_deliver(rig, (struct address){ROLE_DBD}, &envelope);
    rig_deliver(rig, (struct address){ROLE_DBD}, &envelope);

    assert_int_equal(rig->core->batch->effects->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_retried_submission_makes_one_job_even_after_a_restart),
        cmocka_unit_test(a_launch_that_was_lost_is_sent_again),
        cmocka_unit_test(a_job_ends_when_its_time_is_up_not_counting_suspension),
        cmocka_unit_test(the_node_says_how_long_a_job_ran_however_late_the_news),
        cmocka_unit_test(a_requeued_job_is_charged_for_each_run),
        cmocka_unit_test(a_silent_node_goes_down_and_its_jobs_are_requeued_or_fail),
        cmocka_unit_test(a_run_that_a_node_has_lost_is_never_launched_again),
        cmocka_unit_test(a_job_that_keeps_losing_its_node_waits_longer_each_time),
        cmocka_unit_test(jobs_survive_a_configuration_that_has_lost_their_nodes),
        cmocka_unit_test(each_kind_of_dependency_gives_its_answer_even_after_the_parents_are_purged),
        cmocka_unit_test(a_dependency_on_nothing_or_on_itself_is_refused),
        cmocka_unit_test(an_array_is_one_record_until_its_tasks_start_and_keeps_to_its_throttle),
        cmocka_unit_test(dependencies_on_an_array_wait_for_all_of_it_or_task_by_task),
        cmocka_unit_test(an_update_applies_whole_or_not_at_all_and_only_by_right),
        cmocka_unit_test(a_time_that_no_calendar_has_is_refused),
        cmocka_unit_test(a_job_gets_the_time_that_its_deadline_leaves_or_ends_unstarted),
        cmocka_unit_test(a_forecast_counts_the_jobs_that_are_running_and_ahead),
        cmocka_unit_test(nothing_of_a_purged_job_stays_in_the_store_but_its_outcome),
        cmocka_unit_test(a_step_is_not_timed_while_its_job_is_suspended),
        cmocka_unit_test(a_query_leaves_nothing_in_the_store_even_if_it_has_a_key),
        cmocka_unit_test(a_new_dbd_is_greeted_at_once_and_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
