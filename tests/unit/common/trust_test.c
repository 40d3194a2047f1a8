/* What the bus believes, and whom a site admits. */
#include "tests/unit/unit.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "common/auth/roles.h"
#include "common/bus/sealed.h"
#include "common/bus/subject.h"
#include "common/bus/verify.h"
#include "common/job/travel.h"
#include "common/policy/privacy.h"
#include "proto/cluster.pb-c.h"
#include "tests/unit/common/test_site.h"

enum {
    NOW = 1800000000
};

/* The controller of alpha, at site "home", which trusts site "away" to speak for beta. */
static struct {
    arena *pool;
    struct test_site home;
    struct test_site away;
    struct verifier verifier;
} world;

static const struct address home_fedd = {ROLE_FEDD, "home", NULL, "login:1"};
static const struct address away_fedd = {ROLE_FEDD, "away", NULL, "login:1"};

static int set_up(void **state G_GNUC_UNUSED)
{
    world.pool = arena_new();
    world.home = test_site_new("home");
    world.away = test_site_new("away");
    test_site_trust(&world.home, &world.away, "Clusters=beta\nMinUid=1\nUsers=ann:bin\n");
    test_site_trust(&world.away, &world.home, "");
    world.verifier = (struct verifier){
        {ROLE_CTLD, "home", "alpha"}, world.home.trusted, caller_cache_new(), world.home.keys, refusals_new()};
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    test_site_clear(&world.home);
    test_site_clear(&world.away);
    refusals_free(world.verifier.refused);
    caller_cache_free(world.verifier.callers);
    arena_free(world.pool);
    return 0;
}

/* From someone who claims to be an administrator. */
static Envelope *envelope_of(Verb verb, const char *user)
{
    Envelope *envelope = PB_NEW(world.pool, envelope);

    envelope->verb = verb;
    envelope->caller = PB_NEW(world.pool, caller);
    envelope->caller->user = user;
    PB_SET(envelope->caller, is_site_admin, true);
    return envelope;
}

static struct arrival at_home(struct address from, const Envelope *envelope)
{
    return (struct arrival){arena_adopt(world.pool, subject_of(world.verifier.self, from)),
                            pb_pack_in(world.pool, envelope)};
}

static struct arrival at_border(struct address from, const Envelope *envelope)
{
    const struct arrival plain = at_home(from, envelope);
    GBytes *message = sealed_for_one(world.away.keys, "home", plain.subject, NOW, plain.data);
    size_t size = 0;
    uint8_t *data = arena_adopt(world.pool, g_bytes_unref_to_data(message, &size));

    return (struct arrival){plain.subject, {size, data}, .at_border = true, .now = NOW};
}

static struct message admitted(struct arrival arrival)
{
    struct message message = {.pool = world.pool};

    assert_true(verify_envelope(&world.verifier, arrival, &message, NULL));
    assert_true(verify_content(&world.verifier, &message, NULL));
    return message;
}

static void assert_refused(struct arrival arrival, const char *reason)
{
    struct message message = {.pool = world.pool};
    g_autoptr(GError) err = NULL;

    assert_false(verify_envelope(&world.verifier, arrival, &message, &err) &&
                 verify_content(&world.verifier, &message, &err));
    if (!strstr(err->message, reason))
        fail_msg("refused because %s, not because %s", err->message, reason);
}

TEST(any_name_stays_one_token_of_a_subject)
{
    static const char *const names[] = {"a", "n1.example.org", "*", ">", "_", "a b\r\nPUB x", "%41", "h\xc3\xa5kon"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct address node = {ROLE_NODED, names[i], names[i], names[i]};
        g_autofree char *subject = subject_of(world.verifier.self, node);
        struct address to;
        struct address from;

        assert_null(strpbrk(subject, "*> \r\n"));
        assert_true(subject_parse(world.pool, subject, &to, &from));
        assert_string_equal(from.site, names[i]);
        assert_string_equal(from.instance, names[i]);
        assert_null(to.instance);
    }
}

TEST(malformed_subjects_are_refused)
{
    static const char *const subjects[] = {"",
                                           "home.ctld.alpha._",
                                           "home.ctld.alpha._.home.fedd._.x.y",
                                           "home.ctld.alpha._.home.user._.x",
                                           "home.ctld.alpha._._.fedd._.x",
                                           "home.ctld.alpha._.home.fedd._.%00"};

    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
        assert_refused((struct arrival){subjects[i]}, "malformed");
}

TEST(a_role_may_use_only_its_own_verbs)
{
    const struct address node = {ROLE_NODED, "home", "alpha", "a1"};

    assert_refused(at_home(node, envelope_of(VERB__JOB_SUBMIT, "root")), "does not take JOB_SUBMIT from noded");
    assert_refused(at_home(home_fedd, envelope_of(VERB__POLICY_PUT, "root")), "does not take POLICY_PUT from fedd");
    assert_refused(at_home(home_fedd, envelope_of(9999, "root")), "does not take UNKNOWN");
}

TEST(only_fedd_speaks_for_a_person)
{
    const struct address sibling = {ROLE_CTLD, "home", "gamma"};

    assert_null(admitted(at_home(sibling, envelope_of(VERB__FED_POST, "root"))).envelope->caller);
    assert_true(admitted(at_home(home_fedd, envelope_of(VERB__PING, "root"))).envelope->caller->is_site_admin);
}

TEST(a_foreign_caller_becomes_the_mapped_user_and_a_guest)
{
    const Caller *caller = admitted(at_border(away_fedd, envelope_of(VERB__PING, "ann"))).envelope->caller;

    assert_string_equal(caller->user, "bin");
    assert_int_equal(caller->uid, getpwnam("bin")->pw_uid);
    assert_string_equal(caller->site, "away");
    assert_false(caller->is_site_admin);
    assert_true(caller->is_guest);
}

TEST(no_byte_of_a_signed_message_can_change)
{
    const struct arrival arrival = at_border(away_fedd, envelope_of(VERB__PING, "ann"));

    for (size_t i = 0; i < arrival.data.len; i++) {
        arrival.data.data[i] ^= 1;
        assert_refused(arrival, "not signed");
        arrival.data.data[i] ^= 1;
    }
}

TEST(a_signature_holds_for_one_subject_and_five_minutes)
{
    struct arrival redirected = at_border(away_fedd, envelope_of(VERB__PING, "ann"));
    struct arrival late = redirected;

    redirected.subject = "home.ctld.gamma._.away.fedd._.login%3A1";
    assert_refused(redirected, "not signed");
    late.now = NOW + 300;
    admitted(late);
    late.now++;
    assert_refused(late, "seconds from this host's clock");
}

TEST(a_site_speaks_only_for_what_is_pinned_to_it)
{
    const Envelope *watch = envelope_of(VERB__FED_POST, NULL);

    admitted(at_border((struct address){ROLE_CTLD, "away", "beta"}, watch));
    assert_refused(at_border((struct address){ROLE_CTLD, "away", "gamma"}, watch), "does not speak for gamma");
    assert_refused(at_home((struct address){ROLE_CTLD, "home", "beta"}, watch), "does not speak for beta");
    assert_refused(at_border((struct address){ROLE_DBD, "away"}, watch), "does not speak for dbd");
    assert_refused(at_border((struct address){ROLE_NODED, "away", "beta", "b1"}, watch), "does not speak for");
    assert_refused(at_border((struct address){ROLE_CTLD, "elsewhere", "beta"}, watch), "is not trusted");
    assert_refused(at_border(home_fedd, envelope_of(VERB__PING, "root")), "is not trusted");
}

TEST(the_user_map_admits_only_whom_it_names)
{
    static const struct {
        const char *map;
        uint32_t min_uid;
        const char *theirs;
        const char *ours;
    } cases[] = {
        {NULL, 1, "bin", NULL},
        {"same", 1, "bin", "bin"},
        {"same", 1000, "bin", NULL},
        {"same", 1, "root", NULL},
        {"same", 1, "no-such-user", NULL},
        {"bin", 1, "bin", "bin"},
        {"bin", 1, "sys", NULL},
        {"ann:root", 1, "ann", NULL},
        {"same, ann:bin", 1, "ann", "bin"},
        {"same, ann:bin", 1, "bin", NULL},
        {"same, bin:sys", 1, "bin", "sys"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct peer peer = {.site = "away", .users = cases[i].map, .min_uid = cases[i].min_uid};
        const Caller *caller = peer_map_user(&peer, world.verifier.callers, world.pool, cases[i].theirs, NULL);

        assert_string_equal(caller ? caller->user : "refused", cases[i].ours ? cases[i].ours : "refused");
    }
}

TEST(the_daemons_user_is_never_admitted)
{
    const struct peer peer = {.site = "away", .users = "same", .min_uid = 1};

    assert_null(peer_map_user(&peer, world.verifier.callers, world.pool, g_get_user_name(), NULL));
}

TEST(an_operator_is_a_mere_user_when_a_guest)
{
    Envelope *update = envelope_of(VERB__NODE_UPDATE, "ann");
    PolicyUser *record = PB_NEW(world.pool, policy_user);

    update->caller->is_site_admin = false;
    PB_SET(record, admin_level, ADMIN_LEVEL__OPERATOR);
    for (int is_guest = 0; is_guest <= 1; is_guest++) {
        update->caller->is_guest = is_guest;
        g_autoptr(privileges) person = privileges_new(update->caller);
        assert_false(verb_permits(update, person, NULL));
        privileges_grant(person, record, NULL);
        assert_int_equal(verb_permits(update, person, NULL), !is_guest);
        assert_false(verb_permits(envelope_of(VERB__STEP_LAUNCH, "ann"), person, NULL));
    }
}

TEST(only_named_variables_travel)
{
    static const char environment[] = "TOKEN=secret\0SIZE=3\0SIZES=4";
    Payload *payload = PB_NEW(world.pool, payload);

    PB_SET(payload, environment, ((ProtobufCBinaryData){sizeof environment, (uint8_t *)environment}));
    PB_ADD(world.pool, payload, named_variables, "SIZE");
    ProtobufCBinaryData packed = pb_pack_in(world.pool, payload);
    assert_true(travel_payload(world.pool, &packed, NULL));

    payload = pb_unpack(world.pool, &payload__descriptor, packed, NULL);
    assert_true(payload->login_environment);
    assert_int_equal(payload->environment.len, sizeof "SIZE=3");
    assert_string_equal(payload->environment.data, "SIZE=3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_name_stays_one_token_of_a_subject),
        cmocka_unit_test(malformed_subjects_are_refused),
        cmocka_unit_test(a_role_may_use_only_its_own_verbs),
        cmocka_unit_test(only_fedd_speaks_for_a_person),
        cmocka_unit_test(a_foreign_caller_becomes_the_mapped_user_and_a_guest),
        cmocka_unit_test(no_byte_of_a_signed_message_can_change),
        cmocka_unit_test(a_signature_holds_for_one_subject_and_five_minutes),
        cmocka_unit_test(a_site_speaks_only_for_what_is_pinned_to_it),
        cmocka_unit_test(the_user_map_admits_only_whom_it_names),
        cmocka_unit_test(the_daemons_user_is_never_admitted),
        cmocka_unit_test(an_operator_is_a_mere_user_when_a_guest),
        cmocka_unit_test(only_named_variables_travel),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
