/* Who is who across sites, and by which names each site knows them. */
#include "tests/unit/unit.h"

#include "common/auth/roles.h"
#include "common/auth/user_map.h"
#include "common/policy/naming.h"
#include "proto/job.pb-c.h"

static const char *const sites[] = {"north", "south", "west"};
static const char *const logins[] = {"ann",
                                     "bob",
                                     "bobs",
                                     "root",
                                     "eve@ad.example",
                                     "bob@south",
                                     "bob@North",
                                     "ann@west",
                                     "bob@south@north",
                                     "@south",
                                     "bobs@south",
                                     "root@south",
                                     "cy",
                                     "di",
                                     "di@west"};

/* dbd is at north. */
static people *consortium(arena *pool)
{
    static const char *const maps[] = {NULL, "same,bob:bobs", "cy:ann,eve:root"};
    PeopleMap *map = PB_NEW(pool, people_map);

    map->dbd_site = sites[0];
    PB_ADD(pool, map, taken, "di@west");
    for (size_t i = 1; i < G_N_ELEMENTS(sites); i++) {
        PB_ADD(pool, map, sites, user_map_parse(pool, maps[i], NULL));
        map->sites[i - 1]->site = sites[i];
    }
    return people_new(map);
}

TEST(a_login_is_the_person_that_the_map_gives_or_one_of_its_own)
{
    static const struct {
        const char *site, *login, *person, *at_north, *at_south, *all_logins;
    } cases[] = {
        {"north", "bob", "bob", "bob", "bob@north", "bob@north"},
        {"south", "bob", "bobs", "bobs", "bob", "bobs@north,bob@south"},
        {"south", "bobs", "bobs@south", "bobs@south", "bobs", "bobs@south"},
        {"west", "cy", "ann", "ann", "ann", "ann@north,ann@south,cy@west"},
        {"west", "ann", "ann@west", "ann@west", "ann@west", "ann@west"},
        {"north", "root", "root", "root", "root", "root@north"},
        {"south", "root", "root@south", "root@south", "root@south", "root@south"},
        {"west", "eve", "eve@west", "eve@west", "eve@west", "eve@west"},
        {"south", "eve@ad", "eve@ad", "eve@ad", "eve@ad", "eve@ad@north,eve@ad@south"},
        {"north", "di@west", "di@west", "di@west@north", "di@west@south", "di@west@north,di@west@south"},
        {"west", "di", "di@@west", "di@west", "di@west", "di@west"},
        {"north", "ann@west", "ann@west@north", "ann@west@north", "ann@west@south", "ann@west@north,ann@west@south"},
    };
    g_autoptr(arena) pool = arena_new();
    g_autoptr(people) known = consortium(pool);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *person = people_with_login(known, cases[i].site, cases[i].login, pool);

        assert_string_equal(person, cases[i].person);
        assert_string_equal(people_name_at(known, "north", person, pool), cases[i].at_north);
        assert_string_equal(people_name_at(known, "south", person, pool), cases[i].at_south);
        assert_string_equal(people_logins(known, person, pool), cases[i].all_logins);
    }
}

/* The way back to the login shows that no other of its site, however it is spelt, is the same person. */
TEST(no_login_passes_for_another_and_each_site_accepts_the_name_that_it_shows)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(people) known = consortium(pool);

    for (size_t i = 0; i < G_N_ELEMENTS(sites) * G_N_ELEMENTS(logins); i++) {
        const char *site = sites[i % G_N_ELEMENTS(sites)], *login = logins[i / G_N_ELEMENTS(sites)];
        const char *person = people_with_login(known, site, login, pool);

        assert_string_equal(people_login_at(known, person, site, pool), login);
        for (size_t j = 0; j < G_N_ELEMENTS(sites); j++)
            assert_string_equal(people_named_at(known, sites[j], people_name_at(known, sites[j], person, pool), pool),
                                person);
    }
}

TEST(a_callers_own_login_means_the_caller_even_if_it_looks_like_another_sites)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(people) known = consortium(pool);
    const Caller lookalike = {.user = "ann@west"};
    const struct naming own = naming_for(known, "north", &lookalike, pool);
    const struct naming others = naming_for(known, "north", &(Caller){.user = "bob"}, pool);

    assert_string_equal(people_identify(known, "north", &lookalike, pool), "ann@west@north");
    assert_string_equal(naming_read(&own, "ann@west"), "ann@west@north");
    assert_string_equal(naming_read(&others, "ann@west"), "ann@west");
}

TEST(a_site_without_peers_knows_people_by_their_logins)
{
    g_autoptr(arena) pool = arena_new();
    const Caller caller = {.user = "bob@local"};
    const struct naming names = naming_for(NULL, "local", &caller, pool);

    assert_string_equal(people_identify(NULL, "local", &caller, pool), "bob@local");
    assert_string_equal(naming_read(&names, "ann@local"), "ann@local");
    assert_string_equal(naming_show(&names, "ann@local"), "ann@local");
}

TEST(a_reply_is_translated_in_a_copy_that_shares_the_rest)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(people) known = consortium(pool);
    const struct naming names = naming_for(known, "south", &(Caller){.user = "bob"}, pool);
    JobPage page = JOB_PAGE__INIT;

    for (size_t i = 0; i < 3; i++) {
        PB_ADD(pool, &page, jobs, PB_NEW(pool, job_view));
        page.jobs[i]->user = logins[i];
    }
    const JobPage *shown = naming_show_reply(&names, &page);

    assert_ptr_equal(shown->jobs[0], page.jobs[0]);
    assert_string_equal(shown->jobs[1]->user, "bob@north");
    assert_string_equal(shown->jobs[2]->user, "bob");
    assert_string_equal(page.jobs[2]->user, "bobs");
    assert_string_equal(naming_show_text(&names, "user \"bobs\" in \"bobs\": U = bob"),
                        "user \"bob\" in \"bobs\": U = bob@north");
    assert_string_equal(naming_read_list(&names, "+bob,-bob@north"), "+bobs,-bob");
}

/* Whether the type has people at any depth. Fails unless each field on the way is translated. */
static bool check_covered(const ProtobufCMessageDescriptor *type)
{
    static const char *const names[] = {"user", "users", "reason_user", NULL};
    bool has_people = false;

    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field->type == PROTOBUF_C_TYPE_MESSAGE
                ? !check_covered(field->descriptor)
                : field->type != PROTOBUF_C_TYPE_STRING || !g_strv_contains(names, field->name))
            continue;
        has_people = true;
        if (!naming_covers(type, field->name))
            fail_msg("naming.c has no row for %s.%s", type->name, field->name);
    }
    return has_people;
}

TEST(every_user_in_a_commands_request_or_reply_is_translated)
{
    size_t with_people = 0;

    for (size_t i = 0; i < verb__descriptor.n_values; i++) {
        const struct verb_rule *rule = verb_rule(verb__descriptor.values[i].value);

        if (rule && rule->people)
            with_people += (rule->body && check_covered(rule->body)) + (rule->reply && check_covered(rule->reply));
    }
    assert_true(with_people > 0);
}

TEST(a_malformed_or_ambiguous_map_is_refused_with_the_cause)
{
    static const struct {
        const char *map, *cause;
    } cases[] = {
        {"same,bob:", "\"bob:\" is not NAME, THEIRS:OURS or same"},
        {":bob", "\":bob\" is not NAME, THEIRS:OURS or same"},
        {"a:b:c", "\"a:b:c\" is not NAME, THEIRS:OURS or same"},
        {"ann bob", "\"ann bob\" is not NAME, THEIRS:OURS or same"},
        {"ann=bob", "\"ann=bob\" is not NAME, THEIRS:OURS or same"},
        {"ann:x,bob:x", "the map is ambiguous: their \"ann\" and \"bob\" share the login \"x\" here"},
        {"bob,ann:bob", "the map is ambiguous: their \"bob\" and \"ann\" share the login \"bob\" here"},
        {"bob:x,bob:y", "the map is ambiguous: their login \"bob\" is both \"x\" and \"y\" here"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) err = NULL;

        assert_null(user_map_parse(pool, cases[i].map, &err));
        assert_string_equal(err->message, cases[i].cause);
    }
    assert_non_null(user_map_parse(pool, "same, ann:bob, bob:ann, ann:bob, eve@ad.example:AD\\eve", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_login_is_the_person_that_the_map_gives_or_one_of_its_own),
        cmocka_unit_test(no_login_passes_for_another_and_each_site_accepts_the_name_that_it_shows),
        cmocka_unit_test(a_callers_own_login_means_the_caller_even_if_it_looks_like_another_sites),
        cmocka_unit_test(a_site_without_peers_knows_people_by_their_logins),
        cmocka_unit_test(a_reply_is_translated_in_a_copy_that_shares_the_rest),
        cmocka_unit_test(every_user_in_a_commands_request_or_reply_is_translated),
        cmocka_unit_test(a_malformed_or_ambiguous_map_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
