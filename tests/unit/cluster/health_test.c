/* When nodes leave service and return to it, and what outlasts a new slurm.conf. */
#include "tests/unit/cluster/rig.h"

#include "cluster/node/machine.h"
#include "cluster/run/noded_session.h"

#define CLUSTER \
    "ClusterName=alpha\nSlurmdTimeout=60\nNodeName=n[1-2] CPUs=4 RealMemory=1000\nPartitionName=p Nodes=ALL " \
    "Default=YES\n"

static struct rig *start(const char *more_conf)
{
    g_autofree char *conf = g_strconcat(CLUSTER, more_conf, NULL);
    return rig_new(conf);
}

/* "up", or why not. */
static const char *standing(const struct rig *rig, const char *name)
{
    const struct node *node = machine_node(rig->core->machine, name);
    return bitmap_test(rig->core->machine->usable, node->index) ? "up"
           : node->record.reason                                ? node->record.reason
                                                                : "quiet";
}

/* A new noded for n1 alone. */
static void register_node(struct rig *rig, const char *report_fields)
{
    NodeHello hello = NODE_HELLO__INIT;
    hello.spool = rig->spool;
    PB_SET(&hello, started_at, rig->now_ms / 1000);
    PB_ADD(rig->pool, &hello, nodes, PB_NEW(rig->pool, node_report));
    hello.nodes[0]->name = "n1";
    rig_set_fields(hello.nodes[0], report_fields, rig->pool);
    rig_tell(rig, (struct address){ROLE_NODED, .instance = g_intern_string("n1")}, VERB__NODE_HELLO, &hello);
}

static bool update_node(struct rig *rig, NodeUpdate__Change change)
{
    NodeUpdate update = NODE_UPDATE__INIT;
    update.nodes = "n1";
    update.reason = "by hand";
    PB_SET(&update, change, change);
    return rig_ask(rig, "root", VERB__NODE_UPDATE, &update, NULL) != NULL;
}

static void fall_silent(struct rig *rig)
{
    rig->nodes_silent = true;
    rig_wait(rig, 70);
    assert_string_equal(standing(rig, "n1"), "Not responding");
    rig->nodes_silent = false;
}

TEST(return_to_service_says_which_nodes_come_back_by_themselves)
{
    static const struct {
        const char *conf, *after_silence, *after_reboot, *after_hand;
    } cases[] = {
        {"ReturnToService=0", "Not responding", "Node unexpectedly rebooted", "by hand"},
        {"ReturnToService=1", "up", "Node unexpectedly rebooted", "by hand"},
        {"ReturnToService=2", "up", "up", "up"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_rig) rig = start(cases[i].conf);
        fall_silent(rig);
        rig_wait(rig, 1);
        assert_string_equal(standing(rig, "n1"), cases[i].after_silence);

        update_node(rig, NODE_UPDATE__CHANGE__RESUME);
        register_node(rig, "boot_time=" G_STRINGIFY(RIG_EPOCH_SECONDS));
        assert_string_equal(standing(rig, "n1"), cases[i].after_reboot);

        update_node(rig, NODE_UPDATE__CHANGE__DOWN);
        rig->now_ms += 1000;
        register_node(rig, "");
        assert_string_equal(standing(rig, "n1"), cases[i].after_hand);
    }
}

TEST(a_reboot_is_known_by_the_boot_id_and_not_by_the_clock)
{
    g_autoptr(test_rig) rig = start("");
    register_node(rig, "boot_id=first");

    rig->now_ms += 1000;
    register_node(rig, "boot_id=first boot_time=1900000000");
    assert_string_equal(standing(rig, "n1"), "up");

    rig->now_ms += 1000;
    register_node(rig, "boot_id=second boot_time=1700000000");
    assert_string_equal(standing(rig, "n1"), "Node unexpectedly rebooted");
}

TEST(a_controller_that_was_itself_stalled_blames_no_node)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = rig_submit(rig, "ann", "", NULL);
    rig->now_ms += 600000;
    rig_settle(rig);
    assert_string_equal(rig_status(rig, job), "RUNNING n1");
}

TEST(a_node_with_less_than_is_configured_stays_out_until_it_is_mended)
{
    g_autoptr(test_rig) rig = start("");
    register_node(rig, "cpus=4 memory=900");
    assert_string_equal(standing(rig, "n1"), "Low RealMemory (reported:900 < configured:1000)");
    assert_false(update_node(rig, NODE_UPDATE__CHANGE__RESUME));

    register_node(rig, "cpus=8 memory=1000");
    assert_true(update_node(rig, NODE_UPDATE__CHANGE__RESUME));
    assert_string_equal(standing(rig, "n1"), "up");
}

TEST(config_overrides_takes_the_file_on_trust)
{
    g_autoptr(test_rig) rig = start("SlurmdParameters=config_overrides");
    register_node(rig, "cpus=1 memory=1");
    assert_string_equal(standing(rig, "n1"), "up");
}

TEST(a_state_in_the_file_counts_when_it_changes)
{
    g_autoptr(test_rig) rig = start("DownNodes=n1 Reason=new");
    assert_string_equal(standing(rig, "n1"), "new");
    update_node(rig, NODE_UPDATE__CHANGE__RESUME);
    rig_restart(rig, NULL);
    assert_string_equal(standing(rig, "n1"), "up");

    rig_restart(rig, CLUSTER "DownNodes=n2 State=DRAIN Reason=later");
    assert_string_equal(standing(rig, "n2"), "later");
    rig_restart(rig, CLUSTER);
    assert_string_equal(standing(rig, "n2"), "up");
}

TEST(the_outage_of_a_node_ends_when_it_leaves_the_file)
{
    g_autoptr(test_rig) rig = start("NodeName=old CPUs=8 State=DOWN");
    rig_wait(rig, 30);
    rig_restart(rig, CLUSTER);
    const Outage *outage = ((const Change *)rig->outbox->pdata[rig->outbox->len - 1])->outage;
    assert_int_equal(outage->end_time - outage->start_time, 30);
    assert_int_equal(tres_count(TRES_LIST(outage, resources), "cpu"), 8);
}

static void be_deaf(struct rig *rig, int64_t seconds)
{
    for (; seconds > 0; seconds--) {
        nodeds_excuse_silence(rig->core);
        rig_wait(rig, 1);
    }
}

TEST(time_without_the_bus_is_not_a_nodes_silence)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = rig_submit(rig, "ann", "", NULL);
    rig->nodes_silent = true;
    be_deaf(rig, 200);
    rig_wait(rig, 55);
    assert_string_equal(rig_status(rig, job), "RUNNING n1");
    rig_wait(rig, 10);
    assert_string_equal(standing(rig, "n1"), "Not responding");
}

TEST(a_node_whose_time_was_nearly_up_has_time_to_say_hello_after_an_outage)
{
    g_autoptr(test_rig) rig = start("");
    rig->nodes_silent = true;
    rig_wait(rig, 58);
    be_deaf(rig, 5);
    rig_wait(rig, 14);
    assert_string_equal(standing(rig, "n1"), "quiet");
}

TEST(brief_outages_again_and_again_do_not_keep_a_dead_node_up)
{
    g_autoptr(test_rig) rig = start("");
    rig->nodes_silent = true;
    for (int i = 0; i < 4; i++) {
        be_deaf(rig, 2);
        rig_wait(rig, 20);
    }
    assert_string_equal(standing(rig, "n1"), "Not responding");
}

static int64_t seconds_charged(const struct rig *rig)
{
    int64_t seconds = -1;
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->segment && change->segment->has_end_time)
            seconds = change->segment->end_time - change->segment->start_time;
    return seconds;
}

TEST(a_run_that_is_lost_is_charged_up_to_its_nodes_last_word)
{
    for (int is_batch = 0; is_batch < 2; is_batch++) {
        for (int reboots = 0; reboots < 2; reboots++) {
            g_autoptr(test_rig) rig = start("");
            Submission *submission = rig_submission(rig, "requeue=0");
            if (!is_batch)
                submission->has_payload = false;
            assert_non_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, submission, NULL));
            rig_wait(rig, 100);
            rig->nodes_silent = true;
            rig_wait(rig, reboots ? 40 : 70);
            if (reboots)
                register_node(rig, "boot_time=1800000130");
            assert_int_equal(seconds_charged(rig), 100);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(return_to_service_says_which_nodes_come_back_by_themselves),
        cmocka_unit_test(a_reboot_is_known_by_the_boot_id_and_not_by_the_clock),
        cmocka_unit_test(a_controller_that_was_itself_stalled_blames_no_node),
        cmocka_unit_test(a_node_with_less_than_is_configured_stays_out_until_it_is_mended),
        cmocka_unit_test(config_overrides_takes_the_file_on_trust),
        cmocka_unit_test(a_state_in_the_file_counts_when_it_changes),
        cmocka_unit_test(the_outage_of_a_node_ends_when_it_leaves_the_file),
        cmocka_unit_test(time_without_the_bus_is_not_a_nodes_silence),
        cmocka_unit_test(a_node_whose_time_was_nearly_up_has_time_to_say_hello_after_an_outage),
        cmocka_unit_test(brief_outages_again_and_again_do_not_keep_a_dead_node_up),
        cmocka_unit_test(a_run_that_is_lost_is_charged_up_to_its_nodes_last_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
