/* What each cluster is told while site south, which has two of them, leaves. */
#include "dbd/policy/departures.h"

#include "common/base/pb.h"
#include "tests/unit/unit.h"

static const char *const clusters[][2] = {{"alpha", "north"}, {"beta", "south"}, {"gamma", "south"}};

/* "alpha beta:DRAIN -gamma +hours": its members, the clusters that have departed, and whether it has allocations. */
static const char *told(const char *cluster, Departure__Stage stage, arena *pool)
{
    Directory *known = PB_NEW(pool, directory);
    Policy *policy = PB_NEW(pool, policy);
    GString *text = g_string_new(NULL);

    policy->cluster = cluster;
    PB_ADD(pool, policy, allocations, PB_NEW(pool, allocation));
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++) {
        PB_ADD(pool, known, clusters, PB_NEW(pool, cluster_entry));
        PB_ADD(pool, policy, members, PB_NEW(pool, member));
        known->clusters[i]->name = policy->members[i]->cluster = clusters[i][0];
        known->clusters[i]->site = clusters[i][1];
        if (g_str_equal(clusters[i][1], "south")) {
            known->clusters[i]->departure = PB_NEW(pool, departure);
            known->clusters[i]->departure->stage = stage;
        }
    }
    departures_apply(policy, known, pool);
    for (size_t i = 0; i < policy->n_members; i++)
        g_string_append_printf(text, " %s%s", policy->members[i]->cluster,
                               policy->members[i]->state == MEMBER__STATE__DRAIN ? ":DRAIN" : "");
    for (size_t i = 0; i < policy->n_departed; i++)
        g_string_append_printf(text, " -%s", policy->departed[i]);
    g_string_append(text, policy->n_allocations ? " +hours" : "");
    return (const char *)arena_adopt(pool, g_string_free(text, false)) + 1;
}

TEST(only_what_crosses_the_border_is_drained_and_then_cut)
{
    static const struct {
        Departure__Stage stage;
        const char *north;
        const char *south;
    } cases[] = {
        {DEPARTURE__STAGE__LEAVING, "alpha beta:DRAIN gamma:DRAIN +hours", "alpha:DRAIN beta gamma +hours"},
        {DEPARTURE__STAGE__LEFT, "alpha -beta -gamma +hours", "beta gamma"},
        {DEPARTURE__STAGE__BACK, "alpha beta gamma +hours", "alpha beta gamma +hours"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(told("alpha", cases[i].stage, pool), cases[i].north);
        assert_string_equal(told("beta", cases[i].stage, pool), cases[i].south);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_crosses_the_border_is_drained_and_then_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
