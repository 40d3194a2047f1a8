/* Resource lists, weights, decay, fairshare and privacy. */
#include "tests/unit/unit.h"

#include <math.h>

#include "common/conf/conf.h"
#include "common/policy/decay.h"
#include "common/policy/fairshare.h"
#include "common/policy/privacy.h"
#include "common/policy/weights.h"

#define PARENT UINT32_MAX
#define DAY 86400

#define assert_near(actual, expected, tolerance) \
    do { \
        if (!(fabs((actual) - (expected)) <= (tolerance))) \
            fail_msg("%.12g is not %.12g", (double)(actual), (double)(expected)); \
    } while (0)

TEST(resources_print_in_each_commands_order)
{
    g_autoptr(arena) pool = arena_new();
    struct tres_list list;
    assert_true(tres_parse(pool, "GRES/gpu=1, billing=8,Node=2,mem=2G,cpu=4,cpu=8", &list, NULL));

    assert_string_equal(arena_adopt(pool, tres_format(list, TRES_QUEUE_ORDER)),
                        "cpu=8,mem=2G,node=2,billing=8,gres/gpu=1");
    assert_string_equal(arena_adopt(pool, tres_format(list, TRES_ACCOUNTING_ORDER)),
                        "billing=8,cpu=8,gres/gpu=1,mem=2G,node=2");
    assert_string_equal(arena_adopt(pool, tres_format(list, TRES_BARE_NUMBERS)),
                        "cpu=8,mem=2048,node=2,billing=8,gres/gpu=1");
}

TEST(malformed_resources_and_weights_are_refused)
{
    static const char *const bad[] = {"cpu", "cpu=", "cpu=x", "cpus=1", "gres/=1", "gres/a|b=1", "cpu=1e99"};
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        assert_false(tres_parse(pool, bad[i], &(struct tres_list){0}, NULL));
        assert_false(weights_parse(pool, bad[i], &(struct weights){0}, NULL));
    }
    assert_false(tres_parse(pool, "cpu=-2", &(struct tres_list){0}, NULL));
}

TEST(a_bad_weight_in_slurm_conf_is_reported_with_its_line)
{
    g_autoptr(GError) err = NULL;
    assert_null(conf_parse("ClusterName=a\nNodeName=n1\nPartitionName=p Nodes=n1 TRESBillingWeights=CPU=one\n", &err));
    assert_non_null(strstr(err->message, ":3"));
    assert_non_null(strstr(err->message, "one"));
}

TEST(billing_follows_the_weights)
{
    static const struct {
        const char *weights, *resources;
        bool largest_only;
        double cost;
    } cases[] = {
        {NULL, "cpu=3,mem=8G", false, 3},
        {"CPU=1.0,Mem=0.25G,GRES/gpu=2.0", "cpu=1,mem=8G", false, 3},
        {"CPU=1.0,Mem=0.25G,GRES/gpu=2.0", "cpu=1,mem=8G", true, 2},
        {"Mem=.25", "cpu=1,mem=8G", false, 2048},
        {"CPU=1,GRES/gpu=4,license/x=1.5", "cpu=2,gres/gpu=1,license/x=2", true, 7},
        {"CPU=1,node=-5", "cpu=2,node=1", false, 0},
    };
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct weights weights;
        struct tres_list resources;
        assert_true(weights_parse(pool, cases[i].weights, &weights, NULL));
        assert_true(tres_parse(pool, cases[i].resources, &resources, NULL));
        assert_near(weights_bill(weights, resources, cases[i].largest_only), cases[i].cost, 1e-12);
    }
}

TEST(decay_is_exact_over_tiny_and_huge_times)
{
    const struct decay_counter idle = {1000, 0, 0};
    const struct decay_counter busy = {0, 0, 4};

    assert_near(decay_value_at(idle, DAY, DAY), 500, 1e-9);
    assert_near(decay_value_at(idle, -DAY, DAY), 2000, 1e-9);
    assert_near(decay_value_at(busy, 1, UINT32_MAX), 4 * (1 - M_LN2 / UINT32_MAX / 2), 1e-14);
    assert_near(decay_value_at(busy, INT64_MAX, DAY), 4 * DAY / M_LN2, 1e-6);
    assert_near(decay_value_at(busy, 100, 0), 400, 0);
    assert_near(decay_value_at(busy, INT64_MIN, 1), 0, 0);
    assert_true(isfinite(decay_value_at(idle, INT64_MIN, 1)));
}

TEST(rate_changes_in_any_order_match_direct_integration)
{
    enum {
        HALF_LIFE = 600,
        END = 5000,
        SPANS = 20
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 20; round++) {
        struct decay_counter counter = {0};
        double integral = 0;
        double spans = 0;
        for (int i = 0; i < SPANS; i++) {
            int start = g_rand_int_range(random, 0, END);
            int end = g_rand_int_range(random, start, END);
            double rate = g_rand_double_range(random, 0.1, 64);
            decay_change_rate(&counter, -rate, end, HALF_LIFE);
            decay_change_rate(&counter, rate, start, HALF_LIFE);
            spans += decay_span(rate, start, end, END, HALF_LIFE);
            for (int second = start; second < end; second++)
                integral += rate * exp2(-(END - second - 0.5) / HALF_LIFE);
        }
        assert_near(decay_value_at(counter, END, HALF_LIFE), integral, integral * 1e-6);
        assert_near(spans, integral, integral * 1e-6);
        assert_near(counter.rate, 0, 0);
    }
}

/* An association, and the factor that it should get. Usage includes that of all beneath it. */
struct place {
    const char *parent, *account, *user;
    uint32_t shares;
    double usage;
    double factor;
};

static Policy *policy_of(const struct place *places, size_t count, arena *pool)
{
    Policy *policy = PB_NEW(pool, policy);
    for (size_t i = 0; i < count; i++) {
        Association *association = PB_NEW(pool, association);
        association->id = i + 1;
        association->account = places[i].account;
        association->user = places[i].user;
        if (places[i].shares != PARENT)
            PB_SET(association, shares, places[i].shares);
        for (size_t above = 0; above < i; above++)
            if (!places[above].user && g_str_equal(places[above].account, places[i].parent))
                PB_SET(association, parent, above + 1);
        PB_ADD(pool, policy, associations, association);
    }
    return policy;
}

static void assert_user_factors(const struct place *places, size_t count, ClusterSettings settings)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(association_tree) tree = tree_new(policy_of(places, count, pool));
    double *usage = ARENA_NEW(pool, double, count);
    for (size_t i = 0; i < count; i++)
        usage[i] = places[i].usage;

    g_autofree struct fairshare *results = fairshare_compute(tree, usage, &settings);
    for (size_t i = 0; i < count; i++)
        if (places[i].user)
            assert_near(results[i].factor, places[i].factor, 5e-7);
}

#define ASSERT_USER_FACTORS(places, ...) \
    assert_user_factors(places, G_N_ELEMENTS(places), (ClusterSettings){__VA_ARGS__})

static const struct place worked_example[] = {
    {NULL, "root", NULL, 1, 1},
    {"root", "a", NULL, 40, 0.45},
    {"root", "d", NULL, 60, 0.25},
    {"a", "b", NULL, 30, 0.2},
    {"a", "c", NULL, 10, 0.25},
    {"d", "e", NULL, 25, 0.25},
    {"d", "f", NULL, 35, 0},
    {"b", "b", "user1", 1, 0.2, 0.408479},
    {"c", "c", "user2", 1, 0.25, 0.022097},
    {"c", "c", "user3", 1, 0, 0.125000},
    {"e", "e", "user4", 1, 0.25, 0.500000},
    {"f", "f", "user5", 1, 0, 0.749154},
};

TEST(classic_factors_match_the_published_example)
{
    ASSERT_USER_FACTORS(worked_example, .fair_tree = false);
}

TEST(fair_tree_ranks_all_of_a_better_account_above_all_of_a_worse)
{
    static const double by_user[] = {0.6, 0.2, 0.4, 0.8, 1};
    struct place places[G_N_ELEMENTS(worked_example)];
    memcpy(places, worked_example, sizeof places);
    for (size_t i = 0; i < G_N_ELEMENTS(by_user); i++)
        places[G_N_ELEMENTS(places) - G_N_ELEMENTS(by_user) + i].factor = by_user[i];
    ASSERT_USER_FACTORS(places, .fair_tree = true);
}

TEST(fair_tree_merges_tied_accounts_and_ties_a_user_with_their_best)
{
    static const struct place places[] = {
        {NULL, "root", NULL, 1, 30}, {"root", "root", "boss", 1, 10, 1}, {"root", "a", NULL, 1, 10},
        {"root", "b", NULL, 1, 10},  {"a", "a", "a1", 1, 1, 1},          {"a", "a", "a2", 1, 9, 0.2},
        {"b", "b", "b1", 1, 5, 0.6}, {"b", "b", "b2", 1, 5, 0.6},
    };
    ASSERT_USER_FACTORS(places, .fair_tree = true);
}

TEST(parent_shares_pass_through_accounts_and_pool_users)
{
    static const struct place places[] = {
        {NULL, "root", NULL, 1, 100},
        {"root", "idle", NULL, 2, 0},
        {"root", "folder", NULL, PARENT, 100},
        {"folder", "busy", NULL, 2, 100},
        {"busy", "busy", "heavy", PARENT, 100, 0.25},
        {"busy", "busy", "light", PARENT, 0, 0.25},
        {"idle", "idle", "unshared", 0, 0, 0},
    };
    ASSERT_USER_FACTORS(places, .fair_tree = false);
}

TEST(dampening_softens_the_factor)
{
    static const struct place places[] = {
        {NULL, "root", NULL, 1, 8}, {"root", "root", "heavy", 1, 8, 0.5}, {"root", "root", "light", 3, 0, 1}};
    ASSERT_USER_FACTORS(places, .dampening_factor = 4);
}

TEST(depth_oblivious_judges_a_user_by_own_use_when_the_account_is_on_target)
{
    static const struct place places[] = {
        {NULL, "root", NULL, 1, 8},          {"root", "a", NULL, 1, 4},           {"root", "b", NULL, 1, 4},
        {"a", "a", "heavy", 1, 3, 0.353553}, {"a", "a", "light", 1, 1, 0.707107},
    };
    ASSERT_USER_FACTORS(places, .depth_oblivious = true);
}

TEST(private_things_show_to_their_owner_coordinators_above_and_reviewers)
{
    static const struct {
        AdminLevel level;
        const char *name, *coordinates;
        bool is_guest, sees;
    } cases[] = {
        {ADMIN_LEVEL__NONE, "user1", NULL, false, true},     {ADMIN_LEVEL__NONE, "user2", NULL, false, false},
        {ADMIN_LEVEL__NONE, "user2", "a", false, true},      {ADMIN_LEVEL__NONE, "user2", "c", false, false},
        {ADMIN_LEVEL__REVIEWER, "user2", NULL, false, true}, {ADMIN_LEVEL__OPERATOR, "user2", "c", true, false},
        {ADMIN_LEVEL__NONE, "user2", "a", true, true},
    };
    g_autoptr(arena) pool = arena_new();
    const Policy *policy = policy_of(worked_example, G_N_ELEMENTS(worked_example), pool);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        PolicyUser record = {.admin_level = cases[i].level};
        if (cases[i].coordinates)
            PB_ADD(pool, &record, coordinates, cases[i].coordinates);
        g_autoptr(privileges) person = privileges_new(&(Caller){.user = cases[i].name, .is_guest = cases[i].is_guest});
        privileges_grant(person, &record, policy);

        assert_int_equal(privacy_allows(PRIVATE_JOBS, PRIVATE_JOBS, person, "user1", "b"), cases[i].sees);
        assert_true(privacy_allows(PRIVATE_USAGE, PRIVATE_JOBS, person, "user1", "b"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resources_print_in_each_commands_order),
        cmocka_unit_test(malformed_resources_and_weights_are_refused),
        cmocka_unit_test(a_bad_weight_in_slurm_conf_is_reported_with_its_line),
        cmocka_unit_test(billing_follows_the_weights),
        cmocka_unit_test(decay_is_exact_over_tiny_and_huge_times),
        cmocka_unit_test(rate_changes_in_any_order_match_direct_integration),
        cmocka_unit_test(classic_factors_match_the_published_example),
        cmocka_unit_test(fair_tree_ranks_all_of_a_better_account_above_all_of_a_worse),
        cmocka_unit_test(fair_tree_merges_tied_accounts_and_ties_a_user_with_their_best),
        cmocka_unit_test(parent_shares_pass_through_accounts_and_pool_users),
        cmocka_unit_test(dampening_softens_the_factor),
        cmocka_unit_test(depth_oblivious_judges_a_user_by_own_use_when_the_account_is_on_target),
        cmocka_unit_test(private_things_show_to_their_owner_coordinators_above_and_reviewers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
