/* Launches that do not grow with their jobs. */
#include "common/job/outline.h"
#include "tests/unit/unit.h"

/* Node n gets ranks by block, or cyclically; a seeded few of the nodes are odd ones out. */
static Launch *invent(size_t nodes, bool cyclic, int odd_percent, GRand *dice, arena *pool)
{
    Launch *launch = PB_NEW(pool, launch);
    JobView *job = PB_NEW(pool, job_view);
    StepView *step = PB_NEW(pool, step_view);
    PB_ADD(pool, launch, components, job);
    PB_ADD(pool, launch, steps, step);
    for (uint32_t n = 0; n < nodes; n++) {
        const int oddity = g_rand_int_range(dice, 0, 100) < odd_percent ? g_rand_int_range(dice, 1, 5) : 0;
        NodeShare *held = PB_NEW(pool, node_share);
        held->node = arena_printf(pool, oddity == 1 ? "gpu%03u" : "n%u", n);
        PB_SET(held, cpus, 4 + (oddity == 2));
        PB_SET(held, tasks, 4 - (oddity == 3));
        PB_ADD(pool, held, cpu_ids, n % 7);
        NodeShare *used = arena_copy(pool, held, sizeof *held);
        for (uint32_t i = 0; i < used->tasks; i++)
            PB_ADD(pool, used, ranks, oddity == 4 ? g_rand_int(dice) : cyclic ? i * nodes + n : n * 4 + i);
        PB_ADD(pool, job, shares, held);
        PB_ADD(pool, step, shares, used);
    }
    return launch;
}

static ProtobufCBinaryData send_to(const Launch *whole, size_t node, arena *pool)
{
    g_autoptr(outliner) source = outliner_new(whole, pool);
    Launch launch = outliner_launch(source, whole->steps[0]->shares[node]->node);
    launch.key = PB_NEW(pool, step_key);
    return pb_pack_in(pool, &launch);
}

static void assert_same_for(size_t node, NodeShare **got, NodeShare **wanted, size_t count, arena *pool)
{
    for (size_t i = 0; i < count; i++) {
        NodeShare one = *got[i], other = *wanted[i];
        if (i != node)
            one.n_cpu_ids = other.n_cpu_ids = 0;
        const ProtobufCBinaryData left = pb_pack_in(pool, &one), right = pb_pack_in(pool, &other);
        assert_int_equal(left.len, right.len);
        assert_memory_equal(left.data, right.data, left.len);
    }
}

TEST(a_node_gets_its_own_shares_whole_and_the_names_counts_and_ranks_of_all)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 300; trial++) {
        g_autoptr(arena) pool = arena_new();
        const size_t nodes = g_rand_int_range(dice, 1, 40), node = g_rand_int_range(dice, 0, (int)nodes);
        const Launch *whole = invent(nodes, trial % 2, trial % 100, dice, pool);

        Launch *got = pb_unpack(pool, &launch__descriptor, send_to(whole, node, pool), NULL);

        assert_true(outline_unfold(got, pool, NULL));
        assert_int_equal(got->components[0]->n_shares, nodes);
        assert_int_equal(got->steps[0]->n_shares, nodes);
        assert_same_for(node, got->components[0]->shares, whole->components[0]->shares, nodes, pool);
        assert_same_for(node, got->steps[0]->shares, whole->steps[0]->shares, nodes, pool);
    }
}

TEST(the_launch_of_ten_thousand_like_nodes_is_small)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(arena) pool = arena_new();
    for (int cyclic = 0; cyclic <= 1; cyclic++)
        assert_in_range(send_to(invent(10000, cyclic, 0, dice, pool), 5000, pool).len, 1, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_gets_its_own_shares_whole_and_the_names_counts_and_ranks_of_all),
        cmocka_unit_test(the_launch_of_ten_thousand_like_nodes_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
