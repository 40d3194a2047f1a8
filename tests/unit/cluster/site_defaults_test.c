/* Keys of slurm.conf that size jobs, bound them and requeue them. */
#include "tests/unit/cluster/rig.h"

#include "common/job/state.h"
#include "proto/reservation.pb-c.h"

#define NODES \
    "ClusterName=alpha\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=10\n" \
    "NodeName=a1 CPUs=16 RealMemory=4000 MemSpecLimit=1000 Gres=gpu:4\nPartitionName=batch Nodes=ALL Default=YES\n"

static void expect_share(struct rig *rig, const char *fields, uint32_t cpus, uint64_t memory)
{
    uint32_t id = rig_submit(rig, "ann", fields, NULL);
    const NodeShare *share = rig_view(rig, id)->shares[0];

    if (share->cpus != cpus || share->memory != memory)
        fail_msg("%s got %u CPUs and %uM", fields, share->cpus, (unsigned)share->memory);
    rig_exit(rig, id, 0);
}

static void expect_refusal(struct rig *rig, const char *fields, const char *cause)
{
    g_autoptr(GError) err = NULL;

    assert_int_equal(rig_submit(rig, "ann", fields, &err), 0);
    assert_non_null(strstr(err->message, cause));
}

TEST(gpus_bring_cpus_and_memory_unless_the_job_says_otherwise)
{
    g_autoptr(test_rig) rig = rig_new(NODES "DefCpuPerGPU=2 DefMemPerGPU=100\n"
                                            "PartitionName=own Nodes=ALL DefCpuPerGPU=3 DefMemPerGPU=500\n");

    expect_share(rig, "gres_per_node=gpu:2", 4, 200);
    expect_share(rig, "gres_per_job=gpu:2 partition=own", 6, 1000);
    expect_share(rig, "gres_per_task=gpu:1 tasks=3", 6, 300);
    expect_share(rig, "gres_per_node=gpu:2 cpus_per_task=1", 1, 200);
    expect_share(rig, "gres_per_node=gpu:2 cpus_per_gpu=1 mem_per_cpu=7", 2, 14);
    expect_share(rig, "gres_per_node=gpu:1 sharing=1", 16, 400);
    expect_share(rig, "gres_per_node=gpu:0", 1, 10);
    expect_share(rig, "tasks=1", 1, 10);
}

TEST(no_job_gets_the_memory_that_is_kept_for_the_system)
{
    g_autoptr(test_rig) rig = rig_new(NODES);

    expect_share(rig, "mem_per_node=0", 1, 3000);
    expect_refusal(rig, "mem_per_node=3001", "3000M");
    rig_submit(rig, "ann", "mem_per_node=2000", NULL);
    assert_string_equal(rig_status(rig, rig_submit(rig, "ann", "mem_per_node=1001", NULL)), "PENDING Resources");
}

TEST(the_most_memory_for_a_node_holds_however_a_job_counts_it)
{
    g_autoptr(test_rig) rig = rig_new(NODES "PartitionName=low Nodes=ALL MaxMemPerNode=1000 DefMemPerGPU=400\n");

    expect_share(rig, "partition=low gres_per_node=gpu:2", 1, 800);
    expect_refusal(rig, "partition=low gres_per_node=gpu:3", "1000M");
    expect_refusal(rig, "partition=low gres_per_node=gpu:1 mem_per_gpu=1001", "1000M");
    expect_refusal(rig, "partition=low gres_per_job=gpu:2 mem_per_gpu=501", "1000M");
    expect_refusal(rig, "partition=low tasks=2 mem_per_cpu=501", "1000M");
    expect_share(rig, "partition=low gres_per_node=gpu:1 sharing=1", 16, 1000);
    expect_share(rig, "partition=low mem_per_cpu=100 sharing=1", 16, 1000);
}

TEST(the_most_memory_is_that_of_the_partition_where_a_job_runs)
{
    g_autoptr(test_rig) rig = rig_new(NODES "PartitionName=low Nodes=ALL MaxMemPerNode=1000 PriorityTier=9\n");

    expect_share(rig, "partition=batch,low mem_per_node=0", 1, 1000);
    uint32_t id = rig_submit(rig, "ann", "partition=batch,low mem_per_node=1001", NULL);
    assert_string_equal(rig_view(rig, id)->partition, "batch");
}

TEST(the_most_memory_for_a_cpu_holds_for_the_memory_of_gpus)
{
    g_autoptr(test_rig) rig = rig_new(NODES "MaxMemPerCPU=100 DefMemPerGPU=500\n");

    expect_share(rig, "gres_per_node=gpu:2", 10, 1000);
    expect_share(rig, "gres_per_node=gpu:1 sharing=1", 16, 1600);
    expect_refusal(rig, "gres_per_node=gpu:4", "1600M");
}

TEST(a_task_can_get_a_whole_core_by_default)
{
    g_autoptr(test_rig) rig = rig_new(NODES "SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE\n"
                                            "NodeName=h1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=100\n");

    expect_share(rig, "tasks=2 required_nodes=h1", 4, 40);
    expect_share(rig, "tasks=2 tasks_per_core=2 required_nodes=h1", 2, 20);
}

TEST(a_partition_that_accepts_no_jobs_passes_them_to_its_alternate)
{
    g_autoptr(test_rig) rig = rig_new(NODES "PartitionName=old Nodes=ALL State=DRAIN Alternate=batch\n"
                                            "PartitionName=loop Nodes=ALL State=INACTIVE Alternate=loop\n");

    assert_string_equal(rig_view(rig, rig_submit(rig, "ann", "partition=old", NULL))->partition, "batch");
    expect_refusal(rig, "partition=loop", "takes no new jobs");
}

TEST(arrays_and_scripts_can_be_bounded)
{
    g_autoptr(test_rig) rig = rig_new(NODES "SchedulerParameters=max_array_tasks=2\n");

    rig_submit(rig, "ann", "array=5,900", NULL);
    expect_refusal(rig, "array=0-2", "max_array_tasks");
    rig_restart(rig, NODES "SchedulerParameters=max_script_size=1\n");
    expect_refusal(rig, "tasks=1", "max_script_size");
}

TEST(an_exit_code_requeues_a_job_that_allows_it_ever_more_slowly)
{
    g_autoptr(test_rig) rig = rig_new(NODES "RequeueExit=3-4,9\n");
    uint32_t id = rig_submit(rig, "ann", "tasks=1", NULL), refuser = rig_submit(rig, "ann", "requeue=0", NULL);

    for (uint32_t run = 0; run < 4; run++) {
        assert_string_equal(rig_status(rig, id), "RUNNING a1");
        assert_int_equal(rig_view(rig, id)->run, run);
        rig_exit(rig, id, 4);
    }
    assert_string_equal(rig_status(rig, id), "PENDING BeginTime");
    rig_wait(rig, 20);
    rig_exit(rig, id, 5);
    rig_exit(rig, refuser, 3);
    assert_int_equal(rig_view(rig, id)->state, JOB_STATE__FAILED);
    assert_int_equal(rig_view(rig, refuser)->state, JOB_STATE__FAILED);
}

TEST(a_special_exit_outlasts_a_restart_and_ends_with_a_release)
{
    g_autoptr(test_rig) rig = rig_new(NODES "RequeueExitHold=7\n");
    uint32_t id = rig_submit(rig, "ann", "tasks=1", NULL);

    rig_exit(rig, id, 7);
    rig_restart(rig, NULL);
    assert_string_equal(job_view_state_name(rig_view(rig, id)), "SPECIAL_EXIT");
    rig_control(rig, id, JOB_CONTROL__ACTION__RELEASE);
    assert_string_equal(job_view_state_name(rig_view(rig, id)), "RUNNING");
}

TEST(a_job_outlasts_its_reservation_by_the_overrun)
{
    g_autoptr(test_rig) rig = rig_new(NODES "ResvOverRun=2\n");
    Reservation reservation = RESERVATION__INIT;

    rig_set_fields(&reservation, "name=r nodes=a1 users=ann start_time=1800000000 end_time=1800000600", rig->pool);
    assert_non_null(rig_ask(rig, "root", VERB__RESERVATION_CREATE, &reservation, NULL));
    uint32_t id = rig_submit(rig, "ann", "reservation=r time_limit=60", NULL);
    rig_wait(rig, 660);
    rig_restart(rig, NULL);
    assert_string_equal(rig_status(rig, id), "RUNNING a1");
    rig_wait(rig, 70);
    assert_int_equal(rig_view(rig, id)->state, JOB_STATE__TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_bring_cpus_and_memory_unless_the_job_says_otherwise),
        cmocka_unit_test(no_job_gets_the_memory_that_is_kept_for_the_system),
        cmocka_unit_test(the_most_memory_for_a_node_holds_however_a_job_counts_it),
        cmocka_unit_test(the_most_memory_is_that_of_the_partition_where_a_job_runs),
        cmocka_unit_test(the_most_memory_for_a_cpu_holds_for_the_memory_of_gpus),
        cmocka_unit_test(a_task_can_get_a_whole_core_by_default),
        cmocka_unit_test(a_partition_that_accepts_no_jobs_passes_them_to_its_alternate),
        cmocka_unit_test(arrays_and_scripts_can_be_bounded),
        cmocka_unit_test(an_exit_code_requeues_a_job_that_allows_it_ever_more_slowly),
        cmocka_unit_test(a_special_exit_outlasts_a_restart_and_ends_with_a_release),
        cmocka_unit_test(a_job_outlasts_its_reservation_by_the_overrun),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
