/* How sinfo words, filters and groups nodes, in states that are slow to bring about on a real cluster. */
#include "tests/unit/unit.h"

#include "cli/print/printer.h"
#include "cli/sinfo/fields.h"
#include "cli/sinfo/group.h"
#include "common/base/pb.h"
#include "common/client/fields/node_state.h"

TEST(states_have_slurms_words)
{
    static const struct {
        unsigned state;
        const char *code, *name, *in_full;
    } cases[] = {
        {NODE_STATE_IDLE, "idle", "idle", "IDLE"},
        {NODE_STATE_MIXED | NODE_STATE_DRAIN, "drng", "draining", "MIXED+DRAIN"},
        {NODE_STATE_IDLE | NODE_STATE_DRAIN, "drain", "drained", "IDLE+DRAIN"},
        {NODE_STATE_IDLE | NODE_STATE_COMPLETING, "comp", "completing", "IDLE+COMPLETING"},
        {NODE_STATE_ALLOCATED | NODE_STATE_COMPLETING, "alloc+", "allocated+", "ALLOCATED+COMPLETING"},
        {NODE_STATE_DOWN | NODE_STATE_NOT_RESPONDING, "down*", "down*", "DOWN+NOT_RESPONDING"},
        {NODE_STATE_DOWN | NODE_STATE_DRAIN, "drain", "drained", "DOWN+DRAIN"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(node_state_code(cases[i].state, pool), cases[i].code);
        assert_string_equal(node_state_name(cases[i].state, pool), cases[i].name);
        assert_string_equal(node_state_in_full(cases[i].state, pool), cases[i].in_full);
    }
}

TEST(a_filter_takes_any_of_a_list_or_all_of_a_conjunction)
{
    const unsigned draining = NODE_STATE_MIXED | NODE_STATE_DRAIN;

    assert_true(node_state_passes(draining, "idle,DRAIN"));
    assert_true(node_state_passes(draining, "alloc&draining"));
    assert_false(node_state_passes(draining, "drained,down,maint"));
    assert_false(node_state_passes(draining, "mix&no_respond"));
    assert_false(node_state_check_filter("idle,sleepy", NULL));
}

static void add_node(GPtrArray *singles, arena *pool, const char *partition_name, const char *name, uint32_t cpus,
                     bool drain)
{
    PartitionView *partition = PB_NEW(pool, partition_view);
    NodeView *node = PB_NEW(pool, node_view);

    partition->name = partition_name;
    node->name = name;
    PB_SET(node, cpus, cpus);
    PB_SET(node, cpus_used, 1);
    PB_SET(node, load, cpus / 16.0);
    PB_SET(node, responding, true);
    PB_SET(node, drain, drain);

    const struct node_group single = {*node, "alpha", partition, 0, 1, arena_copy(pool, &node, sizeof(NodeView *))};

    g_ptr_array_add(singles, arena_copy(pool, &single, sizeof single));
}

TEST(nodes_are_grouped_by_the_columns_shown)
{
    static const struct {
        const char *format;
        bool exact;
        const char *expected;
    } cases[] = {
        {"%D %c %O %N %C", false, "3 4+ 0.25-0.50 n[1-2,10] 3/10/3/16\n"},
        {"%c %N", true, "4 n[1,10]\n8 n2\n"},
        {"%R %N %F", false, "all n[1-2,10] 3/0/0/3\nfew n1 1/0/0/1\n"},
        {"%t %N", false, "drng n10\nmix n[1-2]\n"},
    };
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) singles = g_ptr_array_new();

    add_node(singles, pool, "all", "n10", 4, true);
    add_node(singles, pool, "all", "n1", 4, false);
    add_node(singles, pool, "few", "n1", 4, false);
    add_node(singles, pool, "all", "n2", 8, false);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(layout) columns = layout_new(sinfo_fields);
        g_autofree char *text = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&text, &size);

        assert_true(layout_parse_letters(columns, cases[i].format, NULL));

        g_autoptr(GPtrArray) groups = sinfo_group(singles, (struct grouping){columns, .exact = cases[i].exact}, pool);

        assert_true(
            printer_print(columns, (struct print_options){PRINT_FORMATTED, true, .stream = stream}, groups, NULL));
        fclose(stream);
        assert_string_equal(text, cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_have_slurms_words),
        cmocka_unit_test(a_filter_takes_any_of_a_list_or_all_of_a_conjunction),
        cmocka_unit_test(nodes_are_grouped_by_the_columns_shown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
