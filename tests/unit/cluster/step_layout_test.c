#include "tests/unit/unit.h"

#include "cluster/request/step/layout.h"
#include "common/conf/conf.h"

/* A job on n1, n2 and n3, with 4, 2 and 4 CPUs, 100 megabytes for each, and two GPUs on each of the last two. */
struct bench {
    arena *pool;
    struct conf *conf;
    JobSpec job;
    Placement placement;
    struct room *rooms;
};

static void add_node(struct bench *bench, const char *name, uint32_t cpus, uint32_t gpus)
{
    NodeShare *share = PB_NEW(bench->pool, node_share);
    share->node = name;
    PB_SET(share, cpus, cpus);
    PB_SET(share, tasks, cpus / 2);
    PB_SET(share, memory, cpus * 100ULL);
    for (uint32_t id = 0; id < cpus; id++)
        PB_ADD(bench->pool, share, cpu_ids, id);
    GresShare *devices = PB_NEW(bench->pool, gres_share);
    devices->name = "gpu";
    for (; devices->count < gpus; devices->count++)
        PB_ADD(bench->pool, devices, indexes, (uint32_t)devices->count);
    if (gpus)
        PB_ADD(bench->pool, share, gres, devices);
    PB_ADD(bench->pool, &bench->placement, shares, share);
}

static int set_up(void **state)
{
    arena *pool = arena_new();
    struct bench *bench = *state = ARENA_NEW(pool, struct bench, 1);
    *bench = (struct bench){pool, conf_parse("ClusterName=c\nGresTypes=gpu\n", NULL), JOB_SPEC__INIT, PLACEMENT__INIT};
    bench->placement.nodes = "n[1-3]";
    add_node(bench, "n1", 4, 0);
    add_node(bench, "n2", 2, 2);
    add_node(bench, "n3", 4, 2);
    bench->rooms = rooms_new(&bench->placement, pool);
    return bench->conf == NULL;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    conf_free(bench->conf);
    arena_free(bench->pool);
    return 0;
}

#define STEP(...) (&(StepSpec){PROTOBUF_C_MESSAGE_INIT(&step_spec__descriptor), __VA_ARGS__})
#define TASKS(count) .has_tasks = true, .tasks = (count)
#define NODES(count) .has_min_nodes = true, .min_nodes = (count), .has_max_nodes = true, .max_nodes = (count)

/* NULL if it does not fit beside the steps that have been started. */
static StepView *lay_out(struct bench *bench, const StepSpec *spec)
{
    struct demand demand;
    StepView *view = PB_NEW(bench->pool, step_view);
    struct room *rooms = rooms_new(&bench->placement, bench->pool);
    for (size_t i = 0; i < bench->placement.n_shares; i++)
        rooms[i].free = pb_copy(bench->pool, bench->rooms[i].free);
    bool fits = demand_read(&demand, bench->conf, spec, &bench->job, &bench->placement, bench->pool, NULL) &&
                layout_step(view, &demand, rooms, 0, bench->pool, NULL);
    return fits ? view : NULL;
}

static StepView *start(struct bench *bench, const StepSpec *spec)
{
    StepView *view = lay_out(bench, spec);
    for (size_t i = 0; view && i < view->n_shares; i++)
        room_deduct(&bench->rooms[view->shares[i]->node[1] - '1'], view->shares[i], spec);
    return view;
}

static void assert_ranks(const StepView *view, const char *expected)
{
    assert_non_null(view);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < view->n_shares; i++) {
        g_string_append_printf(text, "%s%s", i ? " " : "", view->shares[i]->node);
        for (size_t j = 0; j < view->shares[i]->n_ranks; j++)
            g_string_append_printf(text, "%c%u", j ? ',' : ':', view->shares[i]->ranks[j]);
    }
    assert_string_equal(text->str, expected);
}

static void tasks_are_numbered_as_the_distribution_says(void **state)
{
    assert_ranks(lay_out(*state, STEP(TASKS(8))), "n1:0,1,2 n2:3,4 n3:5,6,7");
    assert_ranks(lay_out(*state, STEP(TASKS(8), .distribution = "cyclic")), "n1:0,3,6 n2:1,4 n3:2,5,7");
    assert_ranks(lay_out(*state, STEP(TASKS(8), .distribution = "plane=2")), "n1:0,1,6 n2:2,3 n3:4,5,7");
    assert_ranks(lay_out(*state, STEP(TASKS(6), .distribution = "block,Pack")), "n1:0,1,2,3 n2:4 n3:5");
    assert_ranks(lay_out(*state, STEP(.required_nodes = "n3,n1,n3", .distribution = "arbitrary")), "n1:1 n3:0,2");
}

static void counts_that_are_left_out_follow_the_job(void **state)
{
    struct bench *bench = *state;
    assert_ranks(lay_out(bench, STEP()), "n1:0 n2:1 n3:2");
    PB_SET(&bench->job, tasks, 5);
    assert_ranks(lay_out(bench, STEP()), "n1:0,1 n2:2 n3:3,4");
    assert_ranks(lay_out(bench, STEP(NODES(1), .first_node = 2)), "n3:0,1");
    assert_ranks(lay_out(bench, STEP(.tasks_per_node = 1, .excluded_nodes = "n1")), "n2:0 n3:1");
}

static void nodes_are_chosen_so_that_the_tasks_fit(void **state)
{
    assert_ranks(lay_out(*state, STEP(TASKS(7), NODES(2))), "n1:0,1,2,3 n3:4,5,6");
    assert_ranks(lay_out(*state, STEP(TASKS(3), .required_nodes = "n2")), "n1:0,1 n2:2");
    assert_ranks(lay_out(*state, STEP(TASKS(2), .cpus_per_task = 3)), "n1:0 n3:1");
    assert_null(lay_out(*state, STEP(TASKS(11))));
    assert_null(lay_out(*state, STEP(NODES(4))));
    assert_null(lay_out(*state, STEP(.required_nodes = "n4")));
    assert_int_equal(lay_out(*state, STEP(TASKS(11), .overcommit = true))->task_count, 11);
}

static void only_exact_steps_share_a_node(void **state)
{
    assert_int_equal(start(*state, STEP(TASKS(1), .exact = true))->shares[0]->cpus, 1);
    assert_ranks(lay_out(*state, STEP(TASKS(1), .exact = true)), "n2:0");
    const StepSpec *beside = STEP(TASKS(1), .exact = true, .required_nodes = "n1", NODES(1));
    assert_int_equal(start(*state, beside)->shares[0]->cpu_ids[0], 1);
    assert_ranks(start(*state, STEP(TASKS(1))), "n2:0");
    assert_null(lay_out(*state, STEP(TASKS(1), .exact = true, .required_nodes = "n2", NODES(1))));
}

static void memory_and_devices_are_claimed_only_when_they_are_named(void **state)
{
    const StepSpec *hungry = STEP(TASKS(1), NODES(1), .exact = true, .required_nodes = "n3", .mem_per_node = 300);
    const StepSpec *one_gpu = STEP(TASKS(1), .exact = true, .required_nodes = "n3", .gres_per_task = "gpu:1");
    assert_int_equal(start(*state, hungry)->shares[0]->gres[0]->count, 2);
    assert_null(start(*state, hungry));
    assert_int_equal(start(*state, one_gpu)->shares[0]->gres[0]->indexes[0], 0);
    assert_int_equal(start(*state, one_gpu)->shares[0]->gres[0]->indexes[0], 1);
    assert_null(start(*state, one_gpu));
    assert_ranks(lay_out(*state, STEP(TASKS(1), .exact = true, .gres_per_step = "gpu:2")), "n2:0");
}

static void cpus_and_memory_can_follow_the_gpus(void **state)
{
    const StepSpec *spec =
        STEP(TASKS(1), .exact = true, .gres_per_node = "gpu:2", .cpus_per_gpu = 2, .mem_per_gpu = 50);
    const StepView *view = start(*state, spec);
    assert_ranks(view, "n3:0");
    assert_int_equal(view->shares[0]->cpus, 4);
    assert_int_equal(view->shares[0]->memory, 100);
    assert_null(lay_out(*state, spec));
}

static void no_mix_of_exact_steps_is_given_a_cpu_twice(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    struct bench *bench = *state;
    for (int round = 0; round < 200; round++) {
        bool taken[3][4] = {0};
        bench->rooms = rooms_new(&bench->placement, bench->pool);
        for (int steps = 0; steps < 6; steps++) {
            const StepSpec *spec = STEP(TASKS(g_rand_int_range(random, 1, 5)), .exact = true,
                                        .cpus_per_task = g_rand_int_range(random, 1, 3));
            const StepView *view = start(bench, spec);
            size_t cpus = 0;
            for (size_t i = 0; view && i < view->n_shares; i++) {
                for (size_t j = 0; j < view->shares[i]->n_cpu_ids; j++, cpus++) {
                    bool *cpu = &taken[view->shares[i]->node[1] - '1'][view->shares[i]->cpu_ids[j]];
                    assert_false(*cpu);
                    *cpu = true;
                }
            }
            assert_int_equal(cpus, view ? spec->tasks * spec->cpus_per_task : 0);
        }
    }
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(tasks_are_numbered_as_the_distribution_says),
        ON_BENCH(counts_that_are_left_out_follow_the_job),
        ON_BENCH(nodes_are_chosen_so_that_the_tasks_fit),
        ON_BENCH(only_exact_steps_share_a_node),
        ON_BENCH(memory_and_devices_are_claimed_only_when_they_are_named),
        ON_BENCH(cpus_and_memory_can_follow_the_gpus),
        ON_BENCH(no_mix_of_exact_steps_is_given_a_cpu_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
