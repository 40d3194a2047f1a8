/* When triggers run their programs, and who may set them. */
#include "cluster/core/core.h"
#include "cluster/feature/trigger/table.h"
#include "tests/unit/cluster/rig.h"

#define NODES "ClusterName=alpha\nNodeName=a[1-2] CPUs=1\nPartitionName=batch Nodes=ALL Default=YES\n"

static struct rig *start(const char *conf)
{
    struct rig *rig = rig_new(conf);
    rig->core->runs_scripts = true;
    return rig;
}

static bool set(struct rig *rig, const char *user, Trigger__Event event, Trigger trigger, GError **err)
{
    trigger.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&trigger__descriptor);
    trigger.has_job = trigger.has_offset = trigger.has_permanent = true;
    PB_ADD(rig->pool, &trigger, events, event);
    return rig_ask(rig, user, VERB__TRIGGER_SET, &trigger, err);
}

#define SET(rig, event, ...) assert_true(set(rig, "root", TRIGGER__EVENT__##event, (Trigger){__VA_ARGS__}, NULL))

/* The programs that have been run since the last look, each with its argument. */
static const char *calls(struct rig *rig)
{
    GString *text = g_string_new(NULL);
    while (rig->script_calls->len > 0) {
        const ScriptCall *script_call = g_ptr_array_steal_index(rig->script_calls, 0);
        g_string_append_printf(text, "%s %s;", script_call->arguments[0], script_call->arguments[1]);
        core_finish_script_call(rig->core, script_call->number, NULL, rig->now_ms);
    }
    rig_settle(rig);
    return arena_adopt(rig->pool, g_string_free(text, false));
}

static void change_nodes(struct rig *rig, const char *nodes, NodeUpdate__Change change)
{
    NodeUpdate update = NODE_UPDATE__INIT;
    update.nodes = nodes;
    update.reason = "test";
    PB_SET(&update, change, change);
    assert_non_null(rig_ask(rig, "root", VERB__NODE_UPDATE, &update, NULL));
}

static size_t count_triggers(struct rig *rig, const char *user)
{
    const TriggerPage *page = rig_ask(rig, user, VERB__TRIGGER_LIST, &(TriggerFilter)TRIGGER_FILTER__INIT, NULL);
    return page->n_triggers;
}

TEST(a_busy_node_that_is_drained_fails_first_and_is_drained_when_its_job_has_left)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t id = rig_submit(rig, "ann", "required_nodes=a1", NULL);
    SET(rig, FAIL, .job = id, .program = "/fail");
    SET(rig, DRAINED, .permanent = true, .program = "/drained");

    change_nodes(rig, "a[1-2]", NODE_UPDATE__CHANGE__DRAIN);
    assert_string_equal(calls(rig), "/fail 1;/drained a2;");
    rig_exit(rig, id, 0);
    assert_string_equal(calls(rig), "/drained a1;");
}

TEST(fired_triggers_wait_their_turn_and_hold_up_no_other_user)
{
    g_autoptr(test_rig) rig = start(NODES "SlurmUser=root\n");
    uint32_t anns = rig_submit(rig, "ann", "hold=1", NULL), bobs = rig_submit(rig, "bob", "hold=1", NULL);
    for (unsigned i = 0; i < 20; i++)
        assert_true(set(rig, "ann", TRIGGER__EVENT__FINI,
                        (Trigger){.job = anns, .program = arena_printf(rig->pool, "/%u", i)}, NULL));
    assert_true(set(rig, "bob", TRIGGER__EVENT__FINI, (Trigger){.job = bobs, .program = "/bob"}, NULL));

    rig_cancel(rig, anns);
    rig_cancel(rig, bobs);
    rig_wait(rig, 5);
    assert_int_equal(rig->script_calls->len, 16 + 1);
    assert_int_equal(count_triggers(rig, "ann"), 4);

    calls(rig);
    rig_wait(rig, 2);
    assert_string_equal(calls(rig), "/16 1;/17 1;/18 1;/19 1;");
    assert_int_equal(count_triggers(rig, "ann"), 0);
}

TEST(an_event_that_waits_out_its_offset_survives_a_restart_and_gathers_later_ones)
{
    g_autoptr(test_rig) rig = start(NODES);
    SET(rig, DOWN, .offset = 60, .program = "/down");
    change_nodes(rig, "a2", NODE_UPDATE__CHANGE__DOWN);
    rig_wait(rig, 30);

    rig_restart(rig, NULL);
    rig->core->runs_scripts = true;
    change_nodes(rig, "a1", NODE_UPDATE__CHANGE__DOWN);
    rig_wait(rig, 29);
    assert_string_equal(calls(rig), "");
    rig_wait(rig, 1);

    assert_string_equal(calls(rig), "/down a[1-2];");
    assert_int_equal(count_triggers(rig, "root"), 0);
}

TEST(a_node_is_reported_idle_once_for_each_spell)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t id = rig_submit(rig, "ann", "required_nodes=a1", NULL);
    SET(rig, IDLE, .offset = 100, .permanent = true, .program = "/idle");

    rig_wait(rig, 300);
    assert_string_equal(calls(rig), "/idle a2;");
    rig_exit(rig, id, 0);
    rig_wait(rig, 90);
    assert_string_equal(calls(rig), "");
    rig_wait(rig, 300);
    assert_string_equal(calls(rig), "/idle a1;");
}

TEST(a_jobs_time_is_told_once_and_its_triggers_go_with_it)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t id = rig_submit(rig, "ann", "time_limit=10", NULL);
    SET(rig, TIME, .job = id, .offset = -60, .permanent = true, .program = "/soon");
    SET(rig, TIME, .job = id, .offset = 30, .program = "/after");
    SET(rig, DOWN, .job = id, .program = "/never");

    rig_wait(rig, 539);
    assert_string_equal(calls(rig), "");
    rig_wait(rig, 80);
    assert_string_equal(calls(rig), "/soon 1;");
    rig_wait(rig, 30);
    assert_string_equal(calls(rig), "/after 1;");
    assert_int_equal(count_triggers(rig, "root"), 0);
}

TEST(a_requeue_is_no_end_and_an_array_ends_with_its_last_task)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t id = rig_submit(rig, "ann", "array=1-2", NULL);
    SET(rig, FINI, .job = id, .program = "/fini");

    rig_control(rig, id, JOB_CONTROL__ACTION__REQUEUE);
    rig_exit(rig, id, 0);
    assert_string_equal(calls(rig), "");
    rig_exit(rig, id + 1, 0);
    assert_string_equal(calls(rig), "/fini 1;");
}

TEST(the_silence_of_dbd_is_told_once_and_so_is_its_return)
{
    g_autoptr(test_rig) rig = start(NODES);
    SET(rig, PRIMARY_SLURMDBD_FAILURE, .permanent = true, .program = "/gone");
    SET(rig, PRIMARY_SLURMDBD_RESUMED_OPERATION, .program = "/back");

    rig_wait(rig, 100);
    rig_tell(rig, (struct address){ROLE_DBD}, VERB__DBD_BEACON, &(DbdBeacon)DBD_BEACON__INIT);

    assert_string_equal(calls(rig), "/gone primary_slurmdbd_failure;/back primary_slurmdbd_resumed_operation;");
}

TEST(users_set_triggers_only_where_the_program_can_run_as_them_and_private_data_hides_those)
{
    g_autoptr(test_rig) rig = start(NODES "SlurmUser=slurm\n");
    const Trigger own = {.job = rig_submit(rig, "ann", "name=x", NULL), .program = "/own"};
    g_autoptr(GError) err = NULL;

    assert_false(set(rig, "ann", TRIGGER__EVENT__FINI, own, &err));
    assert_string_equal(err->message, "only root and slurm may set triggers, since the controller runs as slurm");
    rig_restart(rig, NODES "SlurmUser=root\nPrivateData=jobs\n");
    assert_true(set(rig, "ann", TRIGGER__EVENT__FINI, own, NULL));

    assert_int_equal(count_triggers(rig, "ann"), 1);
    assert_int_equal(count_triggers(rig, "bob"), 0);
}

TEST(each_change_of_controller_is_told_and_so_is_the_silence_of_the_backup)
{
    g_autoptr(test_rig) rig = start(NODES "SlurmctldHost=one\nSlurmctldHost=two\n");
    SET(rig, BACKUP_CTLD_FAILURE, .permanent = true, .program = "/B");
    SET(rig, BACKUP_CTLD_RESUMED_OPERATION, .program = "/c");
    SET(rig, BACKUP_CTLD_ASSUMED_CONTROL, .program = "/C");
    SET(rig, PRIMARY_SLURMCTLD_RESUMED_CONTROL, .program = "/b");

    rig_wait(rig, 60);
    rig_tell(rig, (struct address){ROLE_CTLD, .cluster = rig->core->name}, VERB__STANDBY_HELLO, NULL);
    rig_wait(rig, 1);
    assert_string_equal(calls(rig), "/B backup_ctld_failure;/c backup_ctld_resumed_operation;");
    for (int place = CONTROLLER_BACKUP; place >= CONTROLLER_PRIMARY; place--) {
        rig->core->backup.own = place;
        triggers_start(rig->core);
        rig_settle(rig);
    }
    assert_string_equal(calls(rig), "/C backup_ctld_assumed_control;/b primary_slurmctld_resumed_control;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_node_that_is_drained_fails_first_and_is_drained_when_its_job_has_left),
        cmocka_unit_test(fired_triggers_wait_their_turn_and_hold_up_no_other_user),
        cmocka_unit_test(an_event_that_waits_out_its_offset_survives_a_restart_and_gathers_later_ones),
        cmocka_unit_test(a_node_is_reported_idle_once_for_each_spell),
        cmocka_unit_test(a_jobs_time_is_told_once_and_its_triggers_go_with_it),
        cmocka_unit_test(a_requeue_is_no_end_and_an_array_ends_with_its_last_task),
        cmocka_unit_test(the_silence_of_dbd_is_told_once_and_so_is_its_return),
        cmocka_unit_test(users_set_triggers_only_where_the_program_can_run_as_them_and_private_data_hides_those),
        cmocka_unit_test(each_change_of_controller_is_told_and_so_is_the_silence_of_the_backup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
