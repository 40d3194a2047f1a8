/* Who can read a message between sites, and how that changes when keys are rotated. */
#include "tests/unit/unit.h"

#include "common/bus/sealed.h"
#include "tests/unit/common/test_site.h"

enum {
    NOW = 1800000000,
    LATER = NOW + KEY_GRACE_SECONDS + 1,
};

static void introduce(test_site *one, test_site *other)
{
    test_site_trust(one, other, "");
    test_site_trust(other, one, "");
}

static void rotate(test_site *site, int64_t now)
{
    test_site_begin_rotation(site);
    test_site_finish_rotation(site, now);
}

static void assert_talk(const test_site *one, const test_site *other, int64_t now)
{
    assert_null(test_site_hears(one, other, now));
    assert_null(test_site_hears(other, one, now));
}

static void assert_says(const char *refusal, const char *cause)
{
    assert_non_null(refusal);
    if (!strstr(refusal, cause))
        fail_msg("refused because %s, not because %s", refusal, cause);
}

TEST(only_those_whom_the_sender_trusts_can_read_it)
{
    g_auto(test_site) north = test_site_new("north");
    g_auto(test_site) south = test_site_new("south");
    g_auto(test_site) east = test_site_new("east");
    g_auto(test_site) impostor = test_site_new("south");

    introduce(&north, &south);
    test_site_trust(&east, &north, "");
    test_site_trust(&impostor, &north, "");
    assert_talk(&north, &south, NOW);
    assert_says(test_site_hears(&east, &north, NOW), "site \"north\" does not trust site \"east\"");
    assert_says(test_site_hears(&impostor, &north, NOW), "site \"north\" has pinned another key");
    assert_says(test_site_hears(&north, &impostor, NOW), "not signed with the key that is pinned");
}

TEST(both_keys_work_until_a_rotation_is_finished_and_then_only_the_new)
{
    g_auto(test_site) north = test_site_new("north");
    g_auto(test_site) south = test_site_new("south");
    g_auto(test_site) other_host = test_site_copy(&south);

    introduce(&north, &south);
    test_site_trust(&other_host, &north, "");
    test_site_begin_rotation(&south);
    assert_talk(&north, &south, NOW - 1000);
    assert_talk(&north, &other_host, NOW);

    g_auto(test_site) copied_once = test_site_copy(&south);
    test_site_trust(&copied_once, &north, "");
    test_site_finish_rotation(&south, NOW);
    assert_talk(&north, &south, NOW);
    assert_talk(&north, &other_host, LATER - 1);
    assert_talk(&north, &copied_once, LATER);
    test_site_restart(&north);
    assert_says(test_site_hears(&north, &other_host, LATER), "not signed with the key that is pinned");
    assert_says(test_site_hears(&other_host, &north, LATER), "has pinned another key");
}

TEST(what_was_sealed_for_the_old_key_is_read_for_the_life_of_a_message)
{
    g_auto(test_site) north = test_site_new("north");
    g_auto(test_site) south = test_site_new("south");

    introduce(&north, &south);
    rotate(&south, NOW);
    assert_null(test_site_hears(&south, &north, NOW + MESSAGE_LIFE_SECONDS));
    assert_says(test_site_hears(&south, &north, LATER + MESSAGE_LIFE_SECONDS), "has pinned another key");
}

TEST(two_sites_that_both_rotated_while_apart_catch_up)
{
    g_auto(test_site) north = test_site_new("north");
    g_auto(test_site) south = test_site_new("south");

    introduce(&north, &south);
    for (int i = 0; i < MAX_FORMER_KEYS; i++) {
        rotate(&north, NOW - 86400);
        rotate(&south, NOW - 86400);
    }
    test_site_restart(&north);
    test_site_restart(&south);
    assert_non_null(test_site_hears(&north, &south, NOW));
    assert_talk(&south, &north, NOW);
    rotate(&south, NOW);
    assert_talk(&north, &south, NOW);
}

TEST(a_retired_key_cannot_name_another_successor)
{
    g_auto(test_site) north = test_site_new("north");
    g_auto(test_site) south = test_site_new("south");
    g_auto(test_site) thief = test_site_copy(&south);

    introduce(&north, &south);
    test_site_trust(&thief, &north, "");
    rotate(&south, NOW);
    assert_talk(&north, &south, NOW);
    rotate(&thief, NOW);
    assert_says(test_site_hears(&north, &thief, NOW), "not signed with the key that is pinned");
    assert_talk(&north, &south, LATER);
}

TEST(a_succession_holds_for_one_site_and_one_successor)
{
    g_auto(test_site) south = test_site_new("south");
    struct site_keys keys;

    assert_true(site_keys_load(&keys, south.folder, NULL));
    struct pin pin = site_keys_as_pin(&keys);
    site_keys_begin_rotation(&keys, "south");
    const uint8_t other[PEER_KEY_BYTES] = {1};
    assert_false(pin_follow(&pin, "east", &(struct key_claim){keys.present.public, keys.lineage, 1}, NOW));
    assert_false(pin_follow(&pin, "south", &(struct key_claim){other, keys.lineage, 1}, NOW));
    assert_true(pin_follow(&pin, "south", &(struct key_claim){keys.present.public, keys.lineage, 1}, NOW));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_those_whom_the_sender_trusts_can_read_it),
        cmocka_unit_test(both_keys_work_until_a_rotation_is_finished_and_then_only_the_new),
        cmocka_unit_test(what_was_sealed_for_the_old_key_is_read_for_the_life_of_a_message),
        cmocka_unit_test(two_sites_that_both_rotated_while_apart_catch_up),
        cmocka_unit_test(a_retired_key_cannot_name_another_successor),
        cmocka_unit_test(a_succession_holds_for_one_site_and_one_successor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
