/* What keeps a large cluster quick, and that it changes no outcome. */
#include "cluster/job/table.h"
#include "cluster/sched/state.h"
#include "tests/unit/cluster/rig.h"

#define MINUTE 60
#define STATE(id) rig_view(rig, id)->state

static struct rig *start(unsigned nodes, const char *more)
{
    g_autofree char *conf = g_strdup_printf(
        "ClusterName=test\nNodeName=n[1-%u] CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n%s", nodes, more);
    return rig_new(conf);
}

static uint32_t submit(struct rig *rig, const char *fields)
{
    return rig_submit(rig, "ann", fields, NULL);
}

/* Leaves a job of all 3,000 nodes booked for ten minutes from now, with nine nodes idle. */
static uint32_t book_wide_job(struct rig *rig, uint32_t *blocker)
{
    *blocker = submit(rig, "min_nodes=2990 time_limit=10");
    uint32_t wide = submit(rig, "min_nodes=3000 time_limit=10");
    uint32_t filler = submit(rig, "time_limit=5");
    rig_wait(rig, 1);
    assert_int_equal(STATE(filler), JOB_STATE__RUNNING);
    return wide;
}

TEST(jobs_start_behind_a_wide_one_without_its_being_booked_again_and_none_delays_it)
{
    g_autoptr(test_rig) rig = start(3000, "");
    uint32_t blocker, wide = book_wide_job(rig, &blocker);
    uint64_t bookings = rig->core->sched->stats.bookings;

    for (int i = 0; i < 5; i++)
        assert_true(rig_view(rig, submit(rig, "time_limit=9"))->backfilled);
    uint32_t longer = submit(rig, "time_limit=11");

    assert_int_equal(rig->core->sched->stats.bookings, bookings);
    rig_wait(rig, 10 * MINUTE - 5);
    assert_int_equal(STATE(longer), JOB_STATE__PENDING);
    rig_wait(rig, 5);
    assert_int_equal(STATE(wide), JOB_STATE__RUNNING);
}

TEST(a_firm_booking_goes_with_its_job)
{
    g_autoptr(test_rig) rig = start(3000, "");
    uint32_t blocker, wide = book_wide_job(rig, &blocker);
    uint32_t longer = submit(rig, "time_limit=11");

    rig_cancel(rig, wide);

    assert_int_equal(STATE(longer), JOB_STATE__RUNNING);
    assert_int_equal(g_hash_table_size(rig->core->sched->firm), 0);
}

TEST(a_job_with_a_firm_booking_starts_as_soon_as_it_fits)
{
    g_autoptr(test_rig) rig = start(3000, "");
    uint32_t blocker, wide = book_wide_job(rig, &blocker);

    rig_exit(rig, wide + 1, 0);
    rig_exit(rig, blocker, 0);

    assert_int_equal(STATE(wide), JOB_STATE__RUNNING);
}

TEST(an_empty_machine_is_filled_in_several_batches)
{
    g_autoptr(test_rig) rig = start(3000, "MaxArraySize=3001\n");

    submit(rig, "array=1-3000");
    assert_in_range(rig->launches, 1000, 2999);

    rig_wait(rig, 1);
    assert_int_equal(rig->launches, 3000);
}

TEST(jobs_that_differ_in_names_and_paths_share_a_request_and_keep_their_own_through_a_restart)
{
    g_autoptr(test_rig) rig = start(1, "");
    uint32_t one = submit(rig, "hold=1 name=one work_dir=/a submit_dir=/a output=x error=x");
    uint32_t two = submit(rig, "hold=1 comment=\" work_dir=/a submit_dir=/b error=y");

    rig_restart(rig, NULL);

    assert_ptr_equal(job_spec(jobs_find(rig->core, one)), job_spec(jobs_find(rig->core, two)));
    const JobSpec *first = rig_view(rig, one)->spec, *second = rig_view(rig, two)->spec;
    assert_string_equal(first->name, "one");
    assert_string_equal(first->submit_dir, "/a");
    assert_string_equal(first->error, "x");
    assert_null(first->comment);
    assert_string_equal(second->comment, "\"");
    assert_string_equal(second->submit_dir, "/b");
    assert_null(second->output);
}

static void set_state(struct rig *rig, const char *state)
{
    PartitionEdit *edit = PB_NEW(rig->pool, partition_edit);
    Setting *setting = PB_NEW(rig->pool, setting);
    edit->name = "all";
    edit->action = PARTITION_EDIT__ACTION__UPDATE;
    setting->name = "State";
    setting->value = state;
    PB_ADD(rig->pool, edit, settings, setting);
    assert_non_null(rig_ask(rig, "root", VERB__PARTITION_EDIT, edit, NULL));
}

TEST(a_partition_stops_and_starts_without_a_new_core_and_stays_so_after_a_restart)
{
    g_autoptr(test_rig) rig = start(1, "");
    uint32_t first = submit(rig, "time_limit=1"), second = submit(rig, "time_limit=1");

    set_state(rig, "DOWN");
    assert_false(rig->core->outdated);
    assert_string_equal(rig_status(rig, second), "PENDING PartitionDown");
    rig_restart(rig, NULL);
    rig_exit(rig, first, 0);
    assert_string_equal(rig_status(rig, second), "PENDING PartitionDown");
    set_state(rig, "UP");
    assert_int_equal(STATE(second), JOB_STATE__RUNNING);
}

TEST(hellos_get_rarer_as_a_cluster_grows_but_never_so_rare_that_a_node_times_out)
{
    static const struct {
        unsigned nodes, timeout, seconds;
    } cases[] = {{4, 300, 2}, {4, 1, 2}, {20000, 300, 20}, {20000, 30, 10}, {20000, 0, 20}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct conf conf = {.nodes = &(GPtrArray){.len = cases[i].nodes}, .node_timeout = cases[i].timeout};
        assert_int_equal(conf_hello_seconds(&conf), cases[i].seconds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_start_behind_a_wide_one_without_its_being_booked_again_and_none_delays_it),
        cmocka_unit_test(a_firm_booking_goes_with_its_job),
        cmocka_unit_test(a_job_with_a_firm_booking_starts_as_soon_as_it_fits),
        cmocka_unit_test(an_empty_machine_is_filled_in_several_batches),
        cmocka_unit_test(jobs_that_differ_in_names_and_paths_share_a_request_and_keep_their_own_through_a_restart),
        cmocka_unit_test(a_partition_stops_and_starts_without_a_new_core_and_stays_so_after_a_restart),
        cmocka_unit_test(hellos_get_rarer_as_a_cluster_grows_but_never_so_rare_that_a_node_times_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
