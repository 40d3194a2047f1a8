/* The parts of fedd that need no socket: limits, the directory and relay tickets. */
#include "tests/unit/unit.h"

#include "common/wire/wire.h"
#include "federation/relay/ticket.h"
#include "federation/route/directory.h"
#include "federation/server/user_limits.h"
#include "tests/unit/common/test_site.h"

enum {
    NOW = 1800000000
};

TEST(a_burst_passes_at_once_and_the_rest_is_spaced_out)
{
    struct user_limits limits = {0};

    for (int i = 0; i < USER_MAX_BURST; i++)
        assert_int_equal(user_limits_delay(&limits, NOW), 0);
    for (int i = 1; i < USER_MAX_REQUESTS_PER_SECOND; i++)
        assert_true(user_limits_delay(&limits, NOW) > 0);
    assert_int_equal(user_limits_delay(&limits, NOW), G_USEC_PER_SEC);
    assert_int_equal(user_limits_delay(&limits, NOW + 2 * G_USEC_PER_SEC), 0);
}

TEST(a_user_past_a_limit_is_told_to_try_again)
{
    struct user_limits limits = {.max_connections = 1, .bytes = USER_MAX_BYTES - 10};
    g_autoptr(GError) err = NULL;

    assert_true(user_limits_connect(&limits, NULL));
    assert_false(user_limits_connect(&limits, &err));
    assert_int_equal(error_code(err), ERR__RATE_LIMIT);
    assert_true(user_limits_has_room(&limits, 10, NULL));
    assert_false(user_limits_has_room(&limits, 11, NULL));
}

static struct moment at(uint64_t seconds)
{
    return (struct moment){seconds * 1000, NOW + (int64_t)seconds};
}

static bool hear(directory *known, const char *cluster, uint64_t epoch, uint64_t seconds)
{
    ClusterBeacon beacon = CLUSTER_BEACON__INIT;

    beacon.cluster = cluster;
    beacon.epoch = epoch;
    return directory_hear_cluster(known, (struct address){ROLE_CTLD, "home", cluster}, &beacon, at(seconds));
}

TEST(requests_are_repeated_after_a_restart_or_a_silence)
{
    directory *known = directory_new("home", at(0));

    assert_true(hear(known, "alpha", 1, 1));
    assert_false(hear(known, "alpha", 1, 2));
    assert_true(hear(known, "alpha", 2, 3));
    assert_true(hear(known, "alpha", 2, 10));
    target_mark_absent(directory_find(known, ROLE_CTLD, "alpha"), at(10));
    assert_true(hear(known, "alpha", 2, 11));
    directory_free(known);
}

TEST(a_silent_cluster_is_listed_until_dbd_has_forgotten_it)
{
    g_autoptr(arena) pool = arena_new();
    directory *known = directory_new("home", at(0));
    DbdBeacon *registered = PB_NEW(pool, dbd_beacon);

    hear(known, "beta", 1, 1);
    hear(known, "alpha", 1, 9);
    const Directory *listing = directory_list(known, pool, at(10));
    assert_int_equal(listing->n_clusters, 2);
    assert_true(listing->clusters[0]->reachable);
    assert_false(listing->clusters[1]->reachable);
    assert_int_equal(listing->clusters[1]->last_heard, NOW + 1);

    directory_hear_dbd(known, (struct address){ROLE_DBD, "home"}, registered, at(10));
    listing = directory_list(known, pool, at(10));
    assert_int_equal(listing->n_clusters, 1);
    assert_string_equal(listing->clusters[0]->name, "alpha");
    directory_free(known);
}

TEST(a_cluster_at_another_site_has_the_number_that_dbd_gives_it)
{
    g_autoptr(arena) pool = arena_new();
    directory *known = directory_new("home", at(0));
    DbdBeacon *registered = PB_NEW(pool, dbd_beacon);
    ClusterBeacon *beacon = PB_NEW(pool, cluster_beacon);

    PB_ADD(pool, registered, clusters, PB_NEW(pool, cluster_entry));
    beacon->cluster = registered->clusters[0]->name = "beta";
    PB_SET(registered->clusters[0], number, 2);
    PB_SET(beacon, number, 1);
    directory_hear_dbd(known, (struct address){ROLE_DBD, "home"}, registered, at(1));
    directory_hear_cluster(known, (struct address){ROLE_CTLD, "away", "beta"}, beacon, at(1));
    assert_int_equal(directory_list(known, pool, at(1))->clusters[0]->number, 2);
    directory_free(known);
}

TEST(a_site_that_is_heard_but_does_not_answer_counts_as_silent_after_the_lag)
{
    directory *known = directory_new("home", at(0));
    ClusterBeacon beacon = CLUSTER_BEACON__INIT;
    const PeerEcho echo = PEER_ECHO__INIT;
    const uint64_t lag_ms = 10000;

    beacon.cluster = "beta";
    directory_expect_site(known, "away");
    directory_expect(known, "away", "beta");
    const struct target *beta = directory_find(known, ROLE_CTLD, "beta");
    for (uint64_t second = 1; second <= 20; second++) {
        directory_hear_site(known, "away", at(second));
        directory_hear_cluster(known, beta->address, &beacon, at(second));
        assert_int_equal(directory_silent_from(known, beta, lag_ms, at(second)) <= at(second).steady, second >= 15);
    }
    directory_hear_echo(known, "away", &echo, at(20));
    assert_true(directory_silent_from(known, beta, lag_ms, at(20)) > at(20).steady);
    directory_free(known);
}

TEST(a_site_that_has_left_is_listed_only_if_it_goes_on_talking)
{
    g_autoptr(arena) pool = arena_new();
    directory *known = directory_new("home", at(0));
    DbdBeacon *registered = PB_NEW(pool, dbd_beacon);
    ClusterEntry *beta = PB_NEW(pool, cluster_entry);

    beta->name = "beta";
    beta->site = "away";
    beta->departure = PB_NEW(pool, departure);
    beta->departure->stage = DEPARTURE__STAGE__LEFT;
    PB_SET(beta->departure, left_at, NOW);
    PB_ADD(pool, registered, clusters, beta);
    directory_expect_site(known, "away");
    directory_hear_dbd(known, (struct address){ROLE_DBD, "home"}, registered, at(1));
    directory_hear_site(known, "away", at(1));
    assert_int_equal(directory_list(known, pool, at(1))->n_fedds, 0);

    directory_hear_site(known, "away", at(100));
    assert_int_equal(directory_list(known, pool, at(100))->n_fedds, 1);
    assert_int_equal(directory_list(known, pool, at(100))->n_clusters, 0);
    assert_int_equal(directory_list(known, pool, at(110))->n_fedds, 0);
    directory_free(known);
}

static const Destination *follow(const struct test_site *site, arena *pool, const RelayGrant *grant, int64_t now)
{
    const struct ticket_authority authority = {site->keys, site->trusted};
    const ProtobufCBinaryData packed = {grant->ticket.len - WIRE_HEADER_BYTES, grant->ticket.data + WIRE_HEADER_BYTES};
    return ticket_follow(&authority, pool, packed, now, &(bool){false}, NULL);
}

static const RelayGrant *issue(const struct test_site *site, arena *pool, uint32_t port)
{
    const struct ticket_authority authority = {site->keys, site->trusted};
    const Destination command = {PROTOBUF_C_MESSAGE_INIT(&destination__descriptor), .host = "127.0.0.9", .port = port};

    return ticket_issue(&authority, pool, "away", &command, NOW, NULL);
}

TEST(a_ticket_leads_through_both_relays_to_the_command_and_nowhere_else)
{
    g_autoptr(arena) pool = arena_new();
    g_auto(test_site) home = test_site_new("home");
    g_auto(test_site) away = test_site_new("away");
    g_auto(test_site) impostor = test_site_new("home");

    test_site_trust(&home, &away, "Clusters=away\nRelayHost=relay.away\n");
    test_site_trust(&impostor, &away, "Clusters=away\nRelayHost=relay.away\n");
    test_site_trust(&away, &home, "RelayHost=relay.home\n");
    const RelayGrant *grant = issue(&home, pool, 40000);
    assert_string_equal(grant->host, "relay.away");
    assert_null(memmem(grant->ticket.data, grant->ticket.len, "127.0.0.9", strlen("127.0.0.9")));
    assert_string_equal(follow(&away, pool, grant, NOW)->host, "relay.home");
    assert_string_equal(follow(&home, pool, grant, NOW)->host, "127.0.0.9");
    assert_null(follow(&home, pool, grant, NOW + TICKET_LIFE_SECONDS + 1));

    const RelayGrant *forged = issue(&impostor, pool, 40000);
    assert_null(follow(&away, pool, forged, NOW));
    assert_null(follow(&home, pool, forged, NOW));
    assert_null(issue(&home, pool, 22));
}

TEST(a_ticket_lives_out_its_day_through_rotations)
{
    g_autoptr(arena) pool = arena_new();
    g_auto(test_site) home = test_site_new("home");
    g_auto(test_site) away = test_site_new("away");

    test_site_trust(&home, &away, "Clusters=away\nRelayHost=relay.away\n");
    test_site_trust(&away, &home, "RelayHost=relay.home\n");
    const RelayGrant *grant = issue(&home, pool, 40000);
    for (int i = 0; i < 2; i++) {
        test_site_begin_rotation(&home);
        test_site_finish_rotation(&home, NOW);
    }
    assert_null(test_site_hears(&away, &home, NOW));
    assert_string_equal(follow(&away, pool, grant, NOW + TICKET_LIFE_SECONDS)->host, "relay.home");
    assert_string_equal(follow(&home, pool, grant, NOW + TICKET_LIFE_SECONDS)->host, "127.0.0.9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_passes_at_once_and_the_rest_is_spaced_out),
        cmocka_unit_test(a_user_past_a_limit_is_told_to_try_again),
        cmocka_unit_test(requests_are_repeated_after_a_restart_or_a_silence),
        cmocka_unit_test(a_silent_cluster_is_listed_until_dbd_has_forgotten_it),
        cmocka_unit_test(a_cluster_at_another_site_has_the_number_that_dbd_gives_it),
        cmocka_unit_test(a_site_that_is_heard_but_does_not_answer_counts_as_silent_after_the_lag),
        cmocka_unit_test(a_site_that_has_left_is_listed_only_if_it_goes_on_talking),
        cmocka_unit_test(a_ticket_leads_through_both_relays_to_the_command_and_nowhere_else),
        cmocka_unit_test(a_ticket_lives_out_its_day_through_rotations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
