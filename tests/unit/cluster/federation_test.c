/* Offers, claims and grants between real cores. SKERRY_SEEDS=FIRST-LAST chooses the stories, to replay one or to try
 * many. */
#include "cluster/admit/job_submit.h"
#include "cluster/federation/received_offer.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "common/base/limits.h"
#include "tests/unit/cluster/accounts.h"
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

static unsigned offers_at(const struct rig *rig)
{
    unsigned count = 0;
    EACH_VALUE (const struct peer_cluster, peer, rig->core->fed->peers)
        count += g_hash_table_size(peer->received_offers);
    return count;
}

static uint32_t first_running(const struct rig *rig)
{
    return ((const Launch *)rig->running->pdata[0])->components[0]->id;
}

static struct net *full_net(size_t count)
{
    struct net *net = net_new(1, count, "");
    for (size_t i = 0; i < count; i++)
        fill(net->rigs[i]);
    return net;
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
    g_autoptr(test_net) net = full_net(3);
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    assert_string_equal(where(net, job), "PENDING Resources on c1");

    rig_exit(net->rigs[2], first_running(net->rigs[2]), 0);
    net_drain(net);
    assert_string_equal(where(net, job), "RUNNING n1 on c3");
    assert_int_equal(offers_at(net->rigs[1]), 0);

    rig_exit(net->rigs[2], job, 3);
    net_drain(net);
    assert_string_equal(where(net, job), "FAILED on c3");
    assert_int_equal(rig_view(net->rigs[0], job)->exit_code, 3);
}

TEST(a_member_whose_tokens_have_gone_back_starts_no_storm_of_claims)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    fill(net->rigs[0]);
    fed_peer(net->rigs[0]->core, net->rigs[1]->core->name)->last_token = UINT64_MAX;
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);

    assert_string_equal(where(net, job), "PENDING Resources on c1");
    assert_in_range(net->delivered, 3, 5);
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
    g_autoptr(test_net) net = full_net(2);
    struct rig *origin = net->rigs[0];
    uint32_t first = rig_submit(origin, "ann", "", NULL);
    for (unsigned i = 1; i <= WINDOW_OFFERS; i++)
        rig_submit(origin, "ann", arena_printf(origin->pool, "time_limit=%u", i), NULL);
    net_drain(net);
    assert_int_equal(offers_at(net->rigs[1]), WINDOW_OFFERS);

    rig_cancel(origin, first);
    net_drain(net);

    assert_non_null(received_offer_find(net->rigs[1]->core, first + WINDOW_OFFERS));
}

static size_t messages_when_all_have_room(size_t clusters)
{
    g_autoptr(test_net) net = net_new(1, clusters, "");
    fill(net->rigs[0]);
    uint32_t job = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    assert_true(g_str_has_prefix(where(net, job), "RUNNING"));
    return net->delivered;
}

TEST(a_job_costs_no_more_messages_for_having_more_clusters_with_room)
{
    assert_int_equal(messages_when_all_have_room(32), messages_when_all_have_room(2));
}

static size_t messages_when_all_are_full(size_t clusters)
{
    enum {
        JOBS = 40
    };
    g_autoptr(test_net) net = full_net(clusters);
    struct rig *origin = net->rigs[0];
    uint32_t first = rig_submit(origin, "ann", "tasks=4", NULL);
    for (unsigned i = 1; i <= JOBS; i++)
        rig_submit(origin, "ann", arena_printf(origin->pool, "tasks=4 name=job%u", i), NULL);
    net_run(net, FED_REPEAT_SECONDS);
    net->delivered = 0;
    for (unsigned i = 0; i < JOBS; i++) {
        struct rig *rig = net->rigs[1 + i % (clusters - 1)];
        rig_exit(rig, first_running(rig), 0);
        net_drain(net);
        assert_int_equal(first_running(rig), first + i);
    }
    return net->delivered;
}

TEST(like_jobs_start_in_order_and_cost_no_more_messages_for_waiting_on_more_clusters)
{
    assert_in_range(messages_when_all_are_full(32), 1, messages_when_all_are_full(4) * 3 / 2);
}

TEST(a_job_finds_the_one_cluster_that_can_run_it_and_the_next_goes_straight_there)
{
    g_autoptr(test_net) net = net_new(1, 32, "");
    Submission *submission = rig_submission(net->rigs[0], "features=c19");
    submission->viable_elsewhere = "all";
    for (int i = 0; i < 2; i++) {
        net->delivered = 0;
        const Submitted *job = rig_ask(net->rigs[0], "ann", VERB__JOB_SUBMIT, submission, NULL);
        net_drain(net);
        assert_string_equal(where(net, job->id), "RUNNING n1 on c19");
    }
    assert_int_equal(net->delivered, messages_when_all_have_room(2));
}

TEST(a_job_does_not_wait_long_for_a_cluster_that_has_hung)
{
    g_autoptr(test_net) net = net_new(1, 3, "");
    fill(net->rigs[0]);
    uint32_t first = rig_submit(net->rigs[0], "ann", "", NULL);
    net_drain(net);
    bool is_c2 = net->rigs[1]->running->len;
    net->side[is_c2 ? 1 : 2] = true;

    rig_submit(net->rigs[0], "ann", "", NULL);
    net_run(net, 1);

    assert_string_equal(where(net, first + 1), is_c2 ? "RUNNING n1 on c3" : "RUNNING n1 on c2");
}

TEST(a_later_job_of_a_lot_does_not_pass_those_that_were_queued_before_it)
{
    g_autoptr(test_net) net = full_net(2);
    struct rig *origin = net->rigs[0], *other = net->rigs[1];
    uint32_t early = rig_submit(origin, "ann", "tasks=4", NULL);
    net_run(net, 1);
    uint32_t between = rig_submit(other, "bob", "tasks=4 clusters=c2", NULL);
    net_run(net, 1);
    uint32_t late = rig_submit(origin, "ann", "tasks=4", NULL);
    net_run(net, FED_REPEAT_SECONDS);

    const uint32_t order[] = {early, between, late};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        rig_exit(other, first_running(other), 0);
        net_drain(net);
        assert_int_equal(first_running(other), order[i]);
    }
}

TEST(each_job_of_a_lot_counts_against_the_submit_limit_of_the_cluster_that_takes_it)
{
    g_autoptr(test_rig) rig = accounts_start("", "ann: max_submit_jobs=2");
    const struct address beta = {ROLE_CTLD, g_intern_string("local"), g_intern_string("beta")};
    rig_tell(rig, beta, VERB__CLUSTER_BEACON,
             &(ClusterBeacon){PROTOBUF_C_MESSAGE_INIT(&cluster_beacon__descriptor), "beta", 1});
    Offer *offer = PB_NEW(rig->pool, offer);
    offer->lot = 1;
    offer->count = 4;
    offer->id = 2 << JOB_ID_LOCAL_BITS | 1;
    PB_ADD(rig->pool, offer, specs, pb_pack_in(rig->pool, rig_spec(rig, "")));
    Offers offers = OFFERS__INIT;
    PB_ADD(rig->pool, &offers, offers, offer);

    rig_deliver(rig, beta, rig_request(rig, "ann", VERB__FED_OFFERS, &offers));
    rig_settle(rig);

    assert_int_equal(g_hash_table_size(rig->core->fed->claims), 2);
}

/* The second cluster gains a script, of which the first has yet to hear. */
static struct net *screening_net(void)
{
    struct net *net = net_new(1, 2, "");
    fill(net->rigs[0]);
    net->rigs[1]->conf->scripts.has_submit_script = net->rigs[1]->core->runs_scripts = true;
    return net;
}

/* Stands in for a script that changes nothing, until it is asked no more. Gives the last spec that it saw. */
static const JobSpec *approve_all(struct net *net)
{
    struct rig *rig = net->rigs[1];
    JobSpec *last = NULL;
    net_drain(net);
    for (GBytes *packed; (packed = job_submit_next_question(rig->core)); g_bytes_unref(packed)) {
        const JobSubmitQuestion *question =
            pb_unpack(rig->pool, &job_submit_question__descriptor, pb_bytes(packed), NULL);
        JobSubmitAnswer answer = JOB_SUBMIT_ANSWER__INIT;
        PB_ADD(rig->pool, &answer, results, PB_NEW(rig->pool, job_submit_result));
        answer.results[0]->id = question->cases[0]->id;
        answer.results[0]->spec = last = question->cases[0]->spec;
        job_submit_take_answer(rig->core, question->key, &answer);
        rig_settle(rig);
        net_drain(net);
    }
    return last;
}

TEST(a_job_never_runs_on_the_scripts_ruling_for_another_of_its_lot)
{
    g_autoptr(test_net) net = screening_net();
    uint32_t first = jobs_next_id(net->rigs[0]->core), second = first + 1;
    const char *const jobs[] = {"output=first", "output=second"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        rig_deliver(net->rigs[0], (struct address){ROLE_FEDD},
                    rig_request(net->rigs[0], "ann", VERB__JOB_SUBMIT, rig_submission(net->rigs[0], jobs[i])));
    rig_settle(net->rigs[0]);
    approve_all(net);

    assert_string_equal(rig_view(net->rigs[1], first)->spec->output, "first");
    assert_string_equal(rig_view(net->rigs[1], second)->spec->output, "second");
}

TEST(a_job_that_was_released_does_not_look_held_to_another_clusters_script)
{
    g_autoptr(test_net) net = screening_net();
    rig_control(net->rigs[0], rig_submit(net->rigs[0], "ann", "hold=1 priority=0", NULL), JOB_CONTROL__ACTION__RELEASE);

    const JobSpec *seen = approve_all(net);

    assert_false(seen->hold || seen->has_priority);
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

TEST(no_job_waits_for_a_timer)
{
    story_play_seeds(STORY_WITHOUT_TIMERS, 150);
}

TEST(the_stories_catch_a_claim_that_returns_by_timeout)
{
    assert_true(story_catches(STORY_CLAIMS_TIME_OUT, "started twice"));
}

TEST(a_dependency_on_a_cluster_that_has_left_fails_and_does_not_wait_for_ever)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    struct rig *rig = net->rigs[0];
    uint32_t parent = rig_submit(net->rigs[1], "ann", "", NULL), child = jobs_next_id(rig->core);
    Submission *submission = rig_submission(rig, arena_printf(rig->pool, "dependency=afterok:%u", parent));
    rig_deliver(rig, (struct address){ROLE_FEDD}, rig_request(rig, "ann", VERB__JOB_SUBMIT, submission));
    rig_settle(rig);
    net_drain(net);
    assert_string_equal(rig_status(rig, child), "PENDING Dependency");

    Policy *alone = pb_copy(rig->pool, policy_current(rig->core));
    alone->version->number++;
    alone->n_members = 1;
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, alone);
    net_run(net, 10);
    assert_string_equal(rig_status(rig, child), "PENDING DependencyNeverSatisfied");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_that_starts_at_its_origin_costs_no_message),
        cmocka_unit_test(a_job_runs_where_there_is_room_first_and_its_origin_shows_it),
        cmocka_unit_test(a_member_whose_tokens_have_gone_back_starts_no_storm_of_claims),
        cmocka_unit_test(a_claim_outlasts_any_silence_until_the_holder_is_declared_lost),
        cmocka_unit_test(only_so_many_offers_are_out_at_once_and_the_rest_follow),
        cmocka_unit_test(a_job_costs_no_more_messages_for_having_more_clusters_with_room),
        cmocka_unit_test(like_jobs_start_in_order_and_cost_no_more_messages_for_waiting_on_more_clusters),
        cmocka_unit_test(a_job_finds_the_one_cluster_that_can_run_it_and_the_next_goes_straight_there),
        cmocka_unit_test(a_job_does_not_wait_long_for_a_cluster_that_has_hung),
        cmocka_unit_test(a_later_job_of_a_lot_does_not_pass_those_that_were_queued_before_it),
        cmocka_unit_test(each_job_of_a_lot_counts_against_the_submit_limit_of_the_cluster_that_takes_it),
        cmocka_unit_test(a_job_never_runs_on_the_scripts_ruling_for_another_of_its_lot),
        cmocka_unit_test(a_job_that_was_released_does_not_look_held_to_another_clusters_script),
        cmocka_unit_test(a_singleton_waits_for_an_earlier_namesake_on_any_cluster),
        cmocka_unit_test(no_story_breaks_a_promise),
        cmocka_unit_test(no_job_waits_for_a_timer),
        cmocka_unit_test(the_stories_catch_a_claim_that_returns_by_timeout),
        cmocka_unit_test(a_dependency_on_a_cluster_that_has_left_fails_and_does_not_wait_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
