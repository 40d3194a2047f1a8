/* Burst buffers: their directives, and who gets space when. */
#include "cluster/feature/burst_buffer/directives.h"
#include "cluster/request/recovery.h"
#include "common/text/size.h"
#include "proto/buffer.pb-c.h"
#include "tests/unit/cluster/rig.h"

#define OWN(size) "#DW jobdw capacity=" size "\n"
#define OUT "#DW stage_out source=$DW_JOB_STRIPED/x destination=%u/%j type=file\n"

static struct rig *start(void)
{
    struct rig *rig = rig_new("ClusterName=alpha\nMinJobAge=10\nNodeName=a1 CPUs=4 RealMemory=4000\n"
                              "PartitionName=batch Nodes=ALL Default=YES\n");
    rig->conf->buffers.directory = "/bb";
    rig->conf->buffers.capacity = 10;
    rig->conf->buffers.flags = BUFFERS_ENABLE_PERSISTENT;
    return rig;
}

static uint32_t submit(struct rig *rig, const char *user, const char *fields, const char *lines, GError **err)
{
    Submission *submission = rig_submission(rig, fields);
    submission->components[0]->burst_buffer = lines;
    const Submitted *job = rig_ask(rig, user, VERB__JOB_SUBMIT, submission, err);
    assert_true(job || err);
    return job ? job->id : 0;
}

static const BufferOrder *answer(struct rig *rig, const char *failure)
{
    assert_int_not_equal(rig->buffer_orders->len, 0);
    const BufferOrder *order = g_ptr_array_steal_index(rig->buffer_orders, 0);
    BufferResult result = {PROTOBUF_C_MESSAGE_INIT(&buffer_result__descriptor), order->serial, order->number, failure};
    rig_tell(rig, (struct address){ROLE_NODED}, VERB__BUFFER_RESULT, &result);
    return order;
}

static void answer_all(struct rig *rig)
{
    while (rig->buffer_orders->len > 0)
        answer(rig, NULL);
}

static uint64_t used(struct rig *rig)
{
    return ((const BufferPage *)rig_ask(rig, "root", VERB__BUFFER_LIST, NULL, NULL))->used;
}

TEST(sizes_of_storage_are_decimal_only_with_a_bare_b)
{
    static const struct {
        const char *text;
        uint64_t megabytes;
    } sizes[] = {{"1G", 1024}, {"1GiB", 1024}, {"1gb", 954}, {"10TB", 9536744}, {"1.5M", 2}, {"2097152", 2}, {"1K", 1}};
    uint64_t megabytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        assert_true(size_parse_storage(sizes[i].text, &megabytes, NULL));
        assert_int_equal(megabytes, sizes[i].megabytes);
    }
    assert_false(size_parse_storage("2nodes", &megabytes, NULL) || size_parse_storage("GiB", &megabytes, NULL));
}

TEST(a_directive_that_could_not_be_honoured_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"#DW swap size=1G", "\"swap\" is not supported"},
        {"#DW jobdw type=scratch", "it needs capacity="},
        {"#DW jobdw capacity=0", "the capacity is zero"},
        {"#DW jobdw capacity=1M access_mode=private", "access_mode=private is not supported"},
        {"#DW jobdw capacity=1M pfs=/x", "\"pfs\" is not supported"},
        {"#DW jobdw capacity='1M", "a quote is not closed"},
        {"#BB create_persistent name=../x capacity=1M", "a name is a letter"},
        {"#DW persistentdw name=a\n#BB destroy_persistent name=a", "that job cannot use it"},
        {OUT, "needs a #DW jobdw line"},
        {OWN("1M") "#DW stage_in source=/a destination=/b type=file", "must begin with $DW_JOB_STRIPED"},
        {OWN("1M") "#DW stage_in source=$HOME destination=$DW_JOB_STRIPED type=file", "no shell reads the source"},
        {OWN("1M") "#DW stage_in source=/a destination=$DW_JOB_STRIPED type=list", "type=list is not supported"},
        {"#DW stage_in source=/a destination=$DW_PERSISTENT_STRIPED_a type=file", "needs a #DW persistentdw line"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(GError) err = NULL;
        assert_null(directives_parse(cases[i][0], pool, &err));
        if (!strstr(err->message, cases[i][1]))
            fail_msg("%s", err->message);
    }
}

TEST(a_large_job_is_not_overtaken_for_space_that_is_coming)
{
    g_autoptr(test_rig) rig = start();
    uint32_t first = submit(rig, "ann", "name=x", OWN("6M"), NULL),
             large = submit(rig, "ann", "name=x", OWN("10M"), NULL);
    uint32_t small = submit(rig, "bob", "name=x", OWN("1M"), NULL);
    answer_all(rig);
    assert_string_equal(rig_status(rig, small), "PENDING BurstBufferResources");

    rig_exit(rig, first, 0);
    assert_string_equal(rig_status(rig, large), "PENDING BurstBufferResources");
    answer_all(rig);

    assert_string_equal(rig_status(rig, large), "RUNNING a1");
    assert_int_equal(used(rig), 10);
}

TEST(a_job_that_persistent_buffers_keep_out_holds_nobody_up)
{
    g_autoptr(test_rig) rig = start();
    submit(rig, "ann", "name=x", "#BB create_persistent name=keep capacity=6M", NULL);
    uint32_t large = submit(rig, "bob", "name=x", OWN("8M"), NULL),
             small = submit(rig, "bob", "name=x", OWN("4M"), NULL);

    answer_all(rig);

    assert_string_equal(rig_status(rig, large), "PENDING BurstBufferResources");
    assert_string_equal(rig_status(rig, small), "RUNNING a1");
}

TEST(a_persistent_buffer_is_its_owners_and_is_destroyed_after_its_users)
{
    g_autoptr(test_rig) rig = start();
    g_autoptr(GError) err = NULL;
    uint32_t creator = submit(rig, "ann", "hold=1", "#BB create_persistent name=a capacity=2M", NULL);
    uint32_t user = submit(rig, "ann", "name=x", "#DW persistentdw name=a", NULL);
    uint32_t destroyer = submit(rig, "ann", "name=x", "#BB destroy_persistent name=a", NULL);
    assert_int_equal(submit(rig, "bob", "name=x", "#BB destroy_persistent name=a", &err), 0);
    assert_int_equal(rig->buffer_orders->len, 0);

    rig_control(rig, creator, JOB_CONTROL__ACTION__RELEASE);
    answer_all(rig);
    rig_exit(rig, creator, 0);
    answer_all(rig);
    assert_string_equal(rig_status(rig, destroyer), "PENDING BurstBufferResources");
    assert_int_equal(used(rig), 2);
    rig_exit(rig, user, 0);
    answer_all(rig);

    assert_string_equal(rig_status(rig, destroyer), "RUNNING a1");
    assert_int_equal(used(rig), 0);
}

TEST(an_order_is_repeated_after_a_restart_and_a_failed_stage_out_deletes_nothing)
{
    g_autoptr(test_rig) rig = start();
    uint32_t id = submit(rig, "ann", "work_dir=/home", OWN("1M") OUT, NULL);
    uint32_t after = rig_submit(rig, "ann", "dependency=afterany:1", NULL);
    answer_all(rig);
    rig_exit(rig, id, 0);

    g_ptr_array_set_size(rig->buffer_orders, 0);
    rig_restart(rig, NULL);
    assert_string_equal(answer(rig, "no room")->copies[0]->destination, "/home/ann/1");
    rig_restart(rig, NULL);
    rig_wait(rig, 600);

    assert_int_equal(rig->buffer_orders->len, 0);
    assert_int_equal(used(rig), 1);
    assert_non_null(strstr(rig_view(rig, id)->system_comment, "stage-out failed on a1: no room"));
    assert_string_equal(rig_status(rig, after), "PENDING Dependency");
}

TEST(a_job_that_has_staged_out_since_a_backup_has_ended_well_after_the_restore)
{
    g_autoptr(test_rig) rig = start();
    RunFate fate = {PROTOBUF_C_MESSAGE_INIT(&run_fate__descriptor), .state = JOB_STATE__COMPLETED};
    LaterJobs since = LATER_JOBS__INIT;
    fate.id = submit(rig, "ann", "name=x", OWN("1M") OUT, NULL);
    PB_ADD(rig->pool, &since, fates, &fate);
    answer_all(rig);

    recovery_begin(rig->core, &since);

    assert_string_equal(rig_status(rig, rig_submit(rig, "ann", "dependency=afterok:1", NULL)), "RUNNING a1");
}

TEST(a_requeued_job_keeps_its_buffer_and_stages_it_out_even_if_it_never_runs_again)
{
    g_autoptr(test_rig) rig = start();
    uint32_t id = submit(rig, "ann", "name=x", OWN("1M") OUT, NULL);
    answer_all(rig);

    rig_control(rig, id, JOB_CONTROL__ACTION__REQUEUE_HOLD);
    assert_int_equal(rig->buffer_orders->len, 0);
    rig_cancel(rig, id);

    assert_int_equal(answer(rig, NULL)->n_copies, 1);
    assert_int_equal(answer(rig, NULL)->n_remove, 1);
    rig_wait(rig, 20);
    assert_string_equal(rig_status(rig, id), "gone");
}

TEST(each_task_of_an_array_has_its_own_and_a_held_job_gives_its_space_up)
{
    g_autoptr(test_rig) rig = start();
    uint32_t id = submit(rig, "ann", "array=1-3 cpus_per_task=4", OWN("4M"), NULL);
    const char *one = answer(rig, NULL)->make[0];
    assert_string_not_equal(answer(rig, NULL)->make[0], one);
    assert_int_equal(used(rig), 8);

    rig_control(rig, id, JOB_CONTROL__ACTION__HOLD);
    answer_all(rig);

    assert_int_equal(used(rig), 4);
}

TEST(the_queue_takes_only_so_many_jobs_with_buffers)
{
    g_autoptr(test_rig) rig = start();
    g_autoptr(GError) err = NULL;
    rig->conf->max_array_size = rig->conf->max_job_count = 30000;
    submit(rig, "ann", "name=x", OWN("1M"), NULL);

    assert_int_equal(submit(rig, "ann", "array=1-20000", OWN("1M"), &err), 0);

    assert_string_equal(err->message, "the queue may hold at most 20000 jobs with burst buffers");
    assert_int_not_equal(rig_submit(rig, "ann", "array=1-20000 hold=1", NULL), 0);
}

TEST(the_end_of_a_stage_out_is_mailed_and_a_teardown_is_tried_until_it_works)
{
    g_autoptr(test_rig) rig = start();
    rig->core->runs_scripts = true;
    uint32_t id = submit(rig, "ann", "name=x mail_types=STAGE_OUT", OWN("1M") OUT, NULL);
    answer_all(rig);
    rig_exit(rig, id, 0);
    assert_int_equal(rig->script_calls->len, 0);

    answer(rig, NULL);
    assert_non_null(
        strstr(((const ScriptCall *)rig->script_calls->pdata[0])->arguments[2], "Name=x StageOut/Teardown"));
    answer(rig, "busy");
    assert_int_equal(used(rig), 1);
    rig_wait(rig, 60);
    answer(rig, NULL);

    assert_int_equal(used(rig), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_of_storage_are_decimal_only_with_a_bare_b),
        cmocka_unit_test(a_directive_that_could_not_be_honoured_is_refused_by_name),
        cmocka_unit_test(a_large_job_is_not_overtaken_for_space_that_is_coming),
        cmocka_unit_test(a_job_that_persistent_buffers_keep_out_holds_nobody_up),
        cmocka_unit_test(a_persistent_buffer_is_its_owners_and_is_destroyed_after_its_users),
        cmocka_unit_test(an_order_is_repeated_after_a_restart_and_a_failed_stage_out_deletes_nothing),
        cmocka_unit_test(a_job_that_has_staged_out_since_a_backup_has_ended_well_after_the_restore),
        cmocka_unit_test(a_requeued_job_keeps_its_buffer_and_stages_it_out_even_if_it_never_runs_again),
        cmocka_unit_test(each_task_of_an_array_has_its_own_and_a_held_job_gives_its_space_up),
        cmocka_unit_test(the_queue_takes_only_so_many_jobs_with_buffers),
        cmocka_unit_test(the_end_of_a_stage_out_is_mailed_and_a_teardown_is_tried_until_it_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
