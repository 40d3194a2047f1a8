/* The parts of fedd that need no socket: limits, the directory and relay tickets. */
#include "tests/unit/unit.h"

#include <glib/gstdio.h>

#include "common/auth/secret.h"
#include "common/wire/wire.h"
#include "federation/relay/ticket.h"
#include "federation/route/directory.h"
#include "federation/server/user_limits.h"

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

/* A site with a fresh key. Its one cluster has its name. */
static struct ticket_authority new_authority(const char *site)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, SIGNING_KEY_FILE, NULL);
    struct ticket_authority authority = {.site = site};

    assert_true(secret_create(path, NULL) && signing_key_load(&authority.key, folder, NULL));
    g_remove(path);
    g_remove(folder);
    return authority;
}

static peers *trust(const struct ticket_authority *other)
{
    const struct setting *key = setting_find(peer_settings, "SigningKey");
    g_autofree char *digits = key->type->format(key, other->key.public);
    g_autofree char *text = g_strdup_printf("Site=%s\nClusters=%s\nRelayHost=relay.%s\nSigningKey=%s\n", other->site,
                                            other->site, other->site, digits);
    g_autofree char *logins = g_dir_make_tmp(NULL, NULL);
    g_autofree char *folder = g_build_filename(logins, PEERS_FOLDER, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.conf", folder, other->site);

    g_mkdir(folder, 0700);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    peers *trusted = peers_load(logins, NULL);
    g_remove(path);
    g_remove(folder);
    g_remove(logins);
    return trusted;
}

static const Destination *follow(const struct ticket_authority *authority, arena *pool, const RelayGrant *grant,
                                 int64_t now)
{
    const ProtobufCBinaryData packed = {grant->ticket.len - WIRE_HEADER_BYTES, grant->ticket.data + WIRE_HEADER_BYTES};
    return ticket_follow(authority, pool, packed, now, &(bool){false}, NULL);
}

TEST(a_ticket_leads_through_both_relays_to_the_command_and_nowhere_else)
{
    g_autoptr(arena) pool = arena_new();
    struct ticket_authority home = new_authority("home");
    struct ticket_authority away = new_authority("away");
    struct ticket_authority impostor = new_authority("home");
    g_autoptr(peers) trusted_at_home = trust(&away);
    g_autoptr(peers) trusted_away = trust(&home);
    Destination command = {PROTOBUF_C_MESSAGE_INIT(&destination__descriptor), .host = "127.0.0.9", .port = 40000};

    home.trusted = impostor.trusted = trusted_at_home;
    away.trusted = trusted_away;
    const RelayGrant *grant = ticket_issue(&home, pool, "away", &command, NOW, NULL);
    assert_string_equal(grant->host, "relay.away");
    assert_string_equal(follow(&away, pool, grant, NOW)->host, "relay.home");
    assert_string_equal(follow(&home, pool, grant, NOW)->host, "127.0.0.9");
    assert_null(follow(&home, pool, grant, NOW + TICKET_LIFE_SECONDS + 1));

    const RelayGrant *forged = ticket_issue(&impostor, pool, "away", &command, NOW, NULL);
    assert_null(follow(&away, pool, forged, NOW));
    assert_null(follow(&home, pool, forged, NOW));
    command.port = 22;
    assert_null(ticket_issue(&home, pool, "away", &command, NOW, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_passes_at_once_and_the_rest_is_spaced_out),
        cmocka_unit_test(a_user_past_a_limit_is_told_to_try_again),
        cmocka_unit_test(requests_are_repeated_after_a_restart_or_a_silence),
        cmocka_unit_test(a_silent_cluster_is_listed_until_dbd_has_forgotten_it),
        cmocka_unit_test(a_ticket_leads_through_both_relays_to_the_command_and_nowhere_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
