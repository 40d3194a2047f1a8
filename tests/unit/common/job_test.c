/* File name patterns, variables, --cpu-bind and labels. */
#include "common/base/pb.h"
#include "common/job/cpu_bind.h"
#include "common/job/distribution.h"
#include "common/job/environment.h"
#include "common/job/pattern.h"
#include "common/job/ref.h"
#include "common/stream/label.h"
#include "common/text/list.h"
#include "tests/unit/unit.h"

static JobView *job_on(arena *pool, uint32_t id, const uint32_t *cpus, size_t node_count)
{
    JobView *job = PB_NEW(pool, job_view);
    job->id = id;
    job->user = "ada";
    job->spec = PB_NEW(pool, job_spec);
    job->spec->name = "sim";
    job->spec->work_dir = "/work";
    for (size_t i = 0; i < node_count; i++) {
        NodeShare *share = PB_NEW(pool, node_share);
        share->node = arena_printf(pool, "n%zu", i);
        PB_SET(share, cpus, cpus[i]);
        PB_ADD(pool, job, shares, share);
    }
    return job;
}

TEST(patterns_expand_each_symbol)
{
    static const char *const cases[][2] = {
        {"%j-%J-%s", "128-128.3-3"},
        {"%x.%u.%N", "sim.ada.n7"},
        {"%4j_%2t_%n", "0128_05_1"},
        {"%A_%a", "128_4294967294"},
        {"100%%j", "100%j"},
        {"%99t", "0000000005"},
        {"%q%", "%q%"},
        {"%5", "%5"},
        {"\\%j", "%j"},
    };
    g_autoptr(arena) pool = arena_new();
    const struct pattern_subject subject = {job_on(pool, 128, NULL, 0), 3, "n7", 1, 5};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(arena_adopt(pool, pattern_expand(cases[i][0], &subject)), cases[i][1]);
}

TEST(a_pattern_stops_growing_once_no_file_could_have_the_name)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) pattern = g_string_new(NULL);
    JobView *job = job_on(pool, 128, NULL, 0);
    job->spec->name = arena_adopt(pool, g_strnfill(1000, 'n'));
    for (int i = 0; i < 1000; i++)
        g_string_append(pattern, "%x");

    g_autofree char *name = pattern_expand(pattern->str, &(struct pattern_subject){job});

    assert_in_range(strlen(name), PATH_MAX, PATH_MAX + 1000);
}

TEST(only_task_and_node_symbols_vary_within_a_step)
{
    assert_true(pattern_varies_within_step("out.%3t"));
    assert_true(pattern_varies_within_step("%j%N"));
    assert_false(pattern_varies_within_step("out.%j.%%t"));
    assert_false(pattern_varies_within_step("out%"));
}

TEST(an_array_task_writes_both_streams_to_a_file_of_its_own)
{
    g_autoptr(arena) pool = arena_new();
    JobView *job = job_on(pool, 130, NULL, 0);
    job->array = PB_NEW(pool, array_view);
    job->array->id = 128;
    PB_SET(job->array, task, 2);

    assert_string_equal(arena_adopt(pool, pattern_job_error(job)), "/work/slurm-128_2.out");
}

TEST(a_job_inherits_no_facts_from_the_job_that_submitted_it)
{
    static const char inherited[] = "SLURM_NTASKS=8\0SLURM_ARRAY_TASK_ID=3\0SLURM_STEP_ID=0\0junk\0COLOUR=a=b";
    g_autoptr(arena) pool = arena_new();
    g_autoptr(variables) set = variables_new();
    variables_add_block(set, inherited, sizeof inherited - 1);

    environment_add_job(set, &(JobView *){job_on(pool, 7, (uint32_t[]){1}, 1)}, 1);

    assert_null(variables_get(set, "SLURM_NTASKS"));
    assert_null(variables_get(set, "SLURM_ARRAY_TASK_ID"));
    assert_null(variables_get(set, "SLURM_STEP_ID"));
    assert_string_equal(variables_get(set, "COLOUR"), "a=b");
}

TEST(components_are_described_in_both_spellings)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(variables) set = variables_new();
    JobView *components[] = {job_on(pool, 7, (uint32_t[]){1}, 1), job_on(pool, 8, (uint32_t[]){4, 4, 1, 4}, 4)};

    environment_add_job(set, components, 2);

    assert_string_equal(variables_get(set, "SLURM_JOB_ID"), "7");
    assert_string_equal(variables_get(set, "SLURM_JOB_ID_PACK_GROUP_1"), "8");
    assert_string_equal(variables_get(set, "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1"), "4(x2),1,4");
    assert_string_equal(variables_get(set, "SLURM_TASKS_PER_NODE_HET_GROUP_1"), "4(x2),1,4");
}

TEST(cpu_lists_become_masks)
{
    struct cpu_bind bind;
    assert_true(cpu_bind_parse("v,map_cpu:0,5*2,8", &bind, NULL));
    g_autofree char *masks = list_join(bind.masks);

    assert_true(bind.verbose);
    assert_string_equal(masks, "1,20,20,100");
    cpu_bind_clear(&bind);
}

TEST(cpus_are_dealt_from_each_socket_in_turn)
{
    static const uint32_t by_hand[][7] = {{0, 4, 1, 5, 2, 6, 3}, {0, 1, 4, 5, 2, 3, 6}, {0, 1, 2, 4, 5, 6, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(by_hand); i++) {
        uint32_t ids[] = {0, 1, 2, 3, 4, 5, 6};
        distribution_deal_cpus(ids, G_N_ELEMENTS(ids), 4, i + 1);
        assert_memory_equal(ids, by_hand[i], sizeof ids);
    }
}

TEST(bad_bindings_are_refused)
{
    static const char *const cases[] = {"", "boards", "map_cpu:", "map_cpu:x", "mask_cpu:0x0", "mask_cpu:3*0"};
    struct cpu_bind bind;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_false(cpu_bind_parse(cases[i], &bind, NULL));
}

TEST(a_line_that_comes_in_pieces_gets_one_label)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct label label = {.rank = 3, .task_count = 11};

    label_append(&label, out, "on", 2);
    label_append(&label, out, "e\n\ntwo\n", 7);

    assert_string_equal(out->str, " 3: one\n 3: \n 3: two\n");
}

TEST(ids_are_written_as_users_know_them)
{
    g_autoptr(arena) pool = arena_new();
    ArrayView task = {.id = 12, .has_task = true, .task = 3, .pending = "3-5", .throttle = 2};
    ArrayView waiting = {.id = 12, .pending = "4", .throttle = 2};
    const struct {
        struct job_id_parts parts;
        const char *text;
    } cases[] = {
        {job_id_of_view(&(JobView){.id = 14}), "14"},
        {job_id_of_view(&(JobView){.id = 14, .array = &task}), "12_3"},
        {job_id_of_view(&(JobView){.id = 14, .array = &waiting}), "12_[4%2]"},
        {job_id_of_view(&(JobView){.id = 14, .has_het_id = true, .het_id = 13, .component = 1}), "13+1"},
        {job_id_of_step(&(StepView){.job = 14}), "14.0"},
        {job_id_of_step(&(StepView){.job = 14, .id = SPECIAL_STEP__BATCH, .array = &task}), "12_3.batch"},
        {job_id_of_step(&(StepView){.job = 13, .id = 2, .has_het_id = true, .het_id = 13}), "13+0.2"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(job_id_format(cases[i].parts, pool), cases[i].text);
}

TEST(an_id_that_was_read_is_written_back_alike)
{
    static const char *const ids[] = {"12", "12_0", "12_[3-5,9]", "12+0", "12.extern", "12_3.0"};
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        assert_string_equal(job_ref_format(job_ref_parse(ids[i], pool, NULL), pool), ids[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_expand_each_symbol),
        cmocka_unit_test(a_pattern_stops_growing_once_no_file_could_have_the_name),
        cmocka_unit_test(only_task_and_node_symbols_vary_within_a_step),
        cmocka_unit_test(an_array_task_writes_both_streams_to_a_file_of_its_own),
        cmocka_unit_test(a_job_inherits_no_facts_from_the_job_that_submitted_it),
        cmocka_unit_test(components_are_described_in_both_spellings),
        cmocka_unit_test(cpu_lists_become_masks),
        cmocka_unit_test(cpus_are_dealt_from_each_socket_in_turn),
        cmocka_unit_test(bad_bindings_are_refused),
        cmocka_unit_test(ids_are_written_as_users_know_them),
        cmocka_unit_test(an_id_that_was_read_is_written_back_alike),
        cmocka_unit_test(a_line_that_comes_in_pieces_gets_one_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
