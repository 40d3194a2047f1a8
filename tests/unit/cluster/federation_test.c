/* Offers, claims and grants between real cores. SKERRY_SEEDS=FIRST-LAST chooses the stories, to replay one or to try
 * many. */
#include "cluster/fed/guest.h"
#include "tests/unit/cluster/federation_story.h"

static void fill(struct rig *rig)
{
    rig_submit(rig, "bob", arena_printf(rig->pool, "tasks=4 clusters=%s", rig->core->name), NULL);
}

static const char *where(struct net *net, uint32_t id)
{
    const JobView *view = rig_view(net_origin(net, id), id);
    return arena_printf(net->rigs[0]->pool, "%s on %s", rig_status(net_origin(net, id), id), view->cluster);
}

TEST(a_job_that_starts_at_its_origin_costs_no_message)
{
    g_autoptr(test_net) net = net_new(1, 3, "");
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);

    assert_string_equal(where(net, job), "RUNNING n1 on c1");
    assert_int_equal(net->delivered, 0);
}

TEST(a_job_runs_where_there_is_room_first_and_its_origin_shows_it)
{
    g_autoptr(test_net) net = net_new(1, 3, "");
    for (size_t i = 0; i < 3; i++)
        fill(net->rigs[i]);
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    assert_string_equal(where(net, job), "PENDING Resources on c1");

    rig_exit(net->rigs[2], ((const Launch *)net->rigs[2]->running->pdata[0])->components[0]->id, 0);
    net_drain(net);
    assert_string_equal(where(net, job), "RUNNING n1 on c3");
    assert_int_equal(g_hash_table_size(net->rigs[1]->core->fed->offers), 0);

    rig_exit(net->rigs[2], job, 3);
    net_drain(net);
    assert_string_equal(where(net, job), "FAILED on c3");
    assert_int_equal(rig_view(net->rigs[0], job)->exit_code, 3);
}

TEST(a_claim_outlasts_any_silence_until_the_holder_is_declared_lost)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    fill(net->rigs[0]);
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    net->side[1] = true;
    rig_cancel(net->rigs[0], job - 1);
    net_advance(net, 3600);
    assert_string_equal(where(net, job), "RUNNING n1 on c2");

    HolderLost lost = HOLDER_LOST__INIT;
    lost.cluster = "c2";
    rig_ask(net->rigs[0], "root", VERB__HOLDER_ABANDON, &lost, NULL);
    assert_string_equal(where(net, job), "RUNNING n1 on c1");
    assert_int_equal(rig_view(net->rigs[0], job)->run, 1);

    net_heal(net);
    net_run(net, 2);
    assert_string_equal(rig_status(net->rigs[1], job), "NODE_FAIL");
    assert_true(rig_view(net->rigs[1], job)->elapsed >= 3600);
}

TEST(only_so_many_offers_are_out_at_once_and_the_rest_follow)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    fill(net->rigs[0]);
    fill(net->rigs[1]);
    uint32_t first = rig_submit(net->rigs[0], "ann", "", NULL);
    for (size_t i = 0; i < WINDOW_OFFERS; i++)
        rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    GHashTable *offers = net->rigs[1]->core->fed->offers;
    assert_int_equal(g_hash_table_size(offers), WINDOW_OFFERS);

    rig_cancel(net->rigs[0], first);
    net_drain(net);

    assert_true(g_hash_table_contains(offers, GUINT_TO_POINTER(first + WINDOW_OFFERS)));
}

TEST(a_singleton_waits_for_an_earlier_namesake_on_any_cluster)
{
    g_autoptr(test_net) net = net_new(1, 3, "");
    uint32_t plain = rig_submit(net->rigs[2], "ann", "name=nightly", NULL);
    net_run(net, 1);
    uint32_t next = rig_submit(net->rigs[0], "ann", "name=nightly dependency=singleton", NULL);
    uint32_t other = rig_submit(net->rigs[0], "bob", "name=nightly dependency=singleton", NULL);
    net_drain(net);
    assert_string_equal(where(net, next), "PENDING Dependency on c1");
    assert_string_equal(where(net, other), "RUNNING n1 on c1");

    rig_exit(net->rigs[2], plain, 1);
    net_drain(net);

    assert_string_equal(where(net, next), "RUNNING n1 on c1");
}

TEST(no_story_breaks_a_promise)
{
    story_play_seeds(STORY_TRUE_RULES, 500);
}

TEST(the_stories_catch_a_claim_that_returns_by_timeout)
{
    assert_true(story_catches(STORY_CLAIMS_TIME_OUT, "started twice"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_that_starts_at_its_origin_costs_no_message),
        cmocka_unit_test(a_job_runs_where_there_is_room_first_and_its_origin_shows_it),
        cmocka_unit_test(a_claim_outlasts_any_silence_until_the_holder_is_declared_lost),
        cmocka_unit_test(only_so_many_offers_are_out_at_once_and_the_rest_follow),
        cmocka_unit_test(a_singleton_waits_for_an_earlier_namesake_on_any_cluster),
        cmocka_unit_test(no_story_breaks_a_promise),
        cmocka_unit_test(the_stories_catch_a_claim_that_returns_by_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
