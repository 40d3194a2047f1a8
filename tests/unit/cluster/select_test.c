/* Which nodes a job gets, and how its tasks fall on them. */
#include "tests/unit/cluster/rig.h"

static const char conf[] =
    "ClusterName=test\n"
    "SelectTypeParameters=CR_Core_Memory\n"
    "DefMemPerCPU=100\n"
    "GresTypes=gpu\n"
    "Licenses=matlab:2\n"
    "NodeName=g[1-2] CPUs=8 RealMemory=8000 Weight=3 Features=rack2 Gres=gpu:a100:2,gpu:v100:2\n"
    "NodeName=h1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Weight=4 TmpDisk=9\n"
    "NodeName=k[1-2] CPUs=4 RealMemory=4000 Weight=2 Features=knl,rack2\n"
    "NodeName=n[1-2] CPUs=4 RealMemory=4000 Weight=1 Features=haswell,rack1\n"
    "PartitionName=all Nodes=ALL Default=YES\n";

/* Each node as name:CPUs/tasks/memory, with +type#index for each GPU. */
static const char *layout(struct rig *rig, uint32_t id)
{
    const JobView *view = rig_view(rig, id);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < view->n_shares; i++) {
        const NodeShare *share = view->shares[i];
        g_string_append_printf(text, "%s%s:%u/%u/%u", i ? " " : "", share->node, share->cpus, share->tasks,
                               (unsigned)share->memory);
        for (size_t j = 0; j < share->n_gres; j++)
            for (size_t k = 0; k < share->gres[j]->n_indexes; k++)
                g_string_append_printf(text, "+%s#%u", share->gres[j]->type, share->gres[j]->indexes[k]);
    }
    return arena_adopt(rig->pool, g_string_free(text, false));
}

TEST(each_request_gets_the_lightest_nodes_that_suit_it)
{
    static const char *const cases[][2] = {
        {"", "n1:1/1/100"},
        {"tasks=6", "n1:4/4/400 n2:2/2/200"},
        {"tasks=4 min_nodes=2 max_nodes=2", "n1:3/3/300 n2:1/1/100"},
        {"tasks=4 min_nodes=2 max_nodes=2 distribution=cyclic", "n1:3/3/300 n2:1/1/100"},
        {"min_nodes=2 max_nodes=2 contiguous=1", "n1:1/1/100 n2:1/1/100"},
        {"min_nodes=2 max_nodes=2 contiguous=1 excluded_nodes=n2", "k1:1/1/100 k2:1/1/100"},
        {"required_nodes=h1 tasks=3 tasks_per_core=1", "h1:6/3/600"},
        {"required_nodes=h1 tasks=2 cpus_per_task=2 tasks_per_core=1", "h1:4/2/400"},
        {"tasks=4 tasks_per_node=2 cpus_per_task=2", "n1:4/2/400 n2:4/2/400"},
        {"tasks=8 min_nodes=1 max_nodes=1", "g1:8/8/800"},
        {"tasks=10 min_nodes=1 max_nodes=1 overcommit=1", "n1:1/10/100"},
        {"min_nodes=2 max_nodes=3", "k1:1/1/100 n1:1/1/100 n2:1/1/100"},
        {"tasks=3 mem_per_cpu=2000", "n1:2/2/4000 n2:1/1/2000"},
        {"mem_per_node=5000", "g1:1/1/5000"},
        {"mem_per_node=0", "n1:1/1/4000"},
        {"sharing=1", "n1:4/1/400"},
        {"features=knl", "k1:1/1/100"},
        {"features=rack2&(knl|haswell)", "k1:1/1/100"},
        {"features=[rack1|rack2] min_nodes=3", "g1:1/1/100 k1:1/1/100 k2:1/1/100"},
        {"features=[knl*2&haswell*1] min_nodes=3", "k1:1/1/100 k2:1/1/100 n1:1/1/100"},
        {"required_nodes=k2,g1", "g1:1/1/100 k2:1/1/100"},
        {"excluded_nodes=n[1-2]", "k1:1/1/100"},
        {"tmp_disk=5", "h1:2/1/200"},
        {"required_nodes=h1 tasks=3 threads_per_core=1", "h1:6/3/600"},
        {"gres_per_node=gpu:3", "g1:1/1/100+a100#0+a100#1+v100#2"},
        {"gres_per_node=gpu:v100", "g1:1/1/100+v100#2"},
        {"gres_per_job=gpu:a100:3", "g1:1/1/100+a100#0+a100#1 g2:1/1/100+a100#0"},
        {"gres_per_task=gpu:v100:2 tasks=2", "g1:1/1/100+v100#2+v100#3 g2:1/1/100+v100#2+v100#3"},
        {"gres_per_node=gpu:2 cpus_per_gpu=3 mem_per_gpu=1000", "g1:6/1/2000+a100#0+a100#1"},
        {"gres_per_job=gpu:1 tasks_per_gpu=2", "g1:2/2/200+a100#0"},
    };
    g_autoptr(test_rig) rig = rig_new(conf);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t id = rig_submit(rig, "ann", cases[i][0], NULL);
        assert_string_equal(layout(rig, id), cases[i][1]);
        rig_cancel(rig, id);
    }
}

TEST(what_could_never_run_is_refused_with_its_cause)
{
    static const struct {
        const char *fields;
        Err code;
    } cases[] = {
        {"partition=nowhere", ERR__INVALID_PARTITION},
        {"cpus_per_task=9", ERR__NODE_CONFIGURATION},
        {"min_nodes=8", ERR__NODE_CONFIGURATION},
        {"tasks=4000000000", ERR__NODE_CONFIGURATION},
        {"mem_per_cpu=9000000000000000000", ERR__NODE_CONFIGURATION},
        {"features=knl&haswell", ERR__NODE_CONFIGURATION},
        {"required_nodes=n[1-2] max_nodes=1", ERR__NODE_CONFIGURATION},
        {"required_nodes=n1 : required_nodes=n1", ERR__NODE_CONFIGURATION},
        {"features=power9", ERR__INVALID_FEATURE},
        {"features=(knl", ERR__INVALID_FEATURE},
        {"features=(((((((((((((((((((knl)))))))))))))))))))", ERR__INVALID_FEATURE},
        {"required_nodes=x1", ERR__INVALID_NODE},
        {"gres_per_node=fpga", ERR__INVALID_GRES},
        {"gres_per_node=gpu:5", ERR__NODE_CONFIGURATION},
        {"licenses=matlab:3", ERR__INVALID_LICENSE},
        {"array=5-1", ERR__INVALID_ARRAY},
        {"nice=-1", ERR__DENIED},
    };
    g_autoptr(test_rig) rig = rig_new(conf);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) err = NULL;
        if (rig_submit(rig, "ann", cases[i].fields, &err) || error_code(err) != cases[i].code)
            fail_msg("%s: %s", cases[i].fields, err ? err->message : "accepted");
    }
    assert_int_equal(rig->outbox->len, 0);
}

TEST(a_freed_gpu_is_the_one_that_the_next_job_gets)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    const char *one_gpu = "required_nodes=g1 gres_per_node=gpu:a100";
    rig_submit(rig, "ann", one_gpu, NULL);
    uint32_t second = rig_submit(rig, "ann", one_gpu, NULL), third = rig_submit(rig, "ann", one_gpu, NULL);
    assert_string_equal(rig_status(rig, third), "PENDING Resources");
    rig_restart(rig, NULL);

    rig_exit(rig, second, 0);

    assert_string_equal(layout(rig, third), "g1:1/1/100+a100#1");
}

TEST(a_node_kept_for_one_user_is_shared_with_no_other)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    rig_submit(rig, "ann", "sharing=2", NULL);

    assert_string_equal(rig_status(rig, rig_submit(rig, "ann", "", NULL)), "RUNNING n1");
    assert_string_equal(rig_status(rig, rig_submit(rig, "bob", "", NULL)), "RUNNING n2");
}

TEST(components_start_together_on_nodes_of_their_own)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t busy = rig_submit(rig, "ann", "required_nodes=n1 sharing=1", NULL);
    uint32_t job = rig_submit(rig, "ann", "features=haswell : required_nodes=n1", NULL);
    assert_string_equal(rig_status(rig, job), "PENDING Resources");

    rig_exit(rig, busy, 0);

    assert_string_equal(rig_status(rig, job), "RUNNING n2");
    assert_string_equal(rig_status(rig, job + 1), "RUNNING n1");
}

TEST(licences_are_counted_across_the_cluster)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    uint32_t first = rig_submit(rig, "ann", "licenses=matlab:2", NULL);
    uint32_t second = rig_submit(rig, "ann", "licenses=matlab", NULL);
    assert_string_equal(rig_status(rig, second), "PENDING Licenses");

    rig_exit(rig, first, 0);

    assert_string_equal(rig_status(rig, second), "RUNNING n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_request_gets_the_lightest_nodes_that_suit_it),
        cmocka_unit_test(what_could_never_run_is_refused_with_its_cause),
        cmocka_unit_test(a_freed_gpu_is_the_one_that_the_next_job_gets),
        cmocka_unit_test(a_node_kept_for_one_user_is_shared_with_no_other),
        cmocka_unit_test(components_start_together_on_nodes_of_their_own),
        cmocka_unit_test(licences_are_counted_across_the_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
