/* Reservations: who gets their nodes and when, and what dbd is told. */
#include "common/text/timestamp.h"
#include "proto/reservation.pb-c.h"
#include "tests/unit/cluster/accounts.h"

#define T0 RIG_EPOCH_SECONDS
#define MINUTE 60
#define EXPECT(id, status) assert_string_equal(rig_status(rig, id), status)

/* It starts that many minutes after the rig, unless that is negative. */
static const Reservation *ask(struct rig *rig, Verb verb, int start, const char *fields, GError **err)
{
    Reservation asked = RESERVATION__INIT;
    rig_set_fields(&asked, fields, rig->pool);
    if (start >= 0)
        PB_SET(&asked, start_time, T0 + start * MINUTE);
    return rig_ask(rig, "root", verb, &asked, err);
}

static const Reservation *create(struct rig *rig, int start, const char *fields)
{
    g_autoptr(GError) err = NULL;
    const Reservation *made = ask(rig, VERB__RESERVATION_CREATE, start, fields, &err);
    if (!made)
        fail_msg("%s", err->message);
    return made;
}

static size_t count_listed(struct rig *rig, const char *user)
{
    return ((const ReservationPage *)rig_ask(rig, user, VERB__RESERVATION_LIST, NULL, NULL))->n_reservations;
}

/* "0-10 n1 phys,chem; ...", in minutes, each as it was last told. */
static const char *reservation_periods(struct rig *rig)
{
    g_autoptr(GTree) last = g_tree_new((GCompareFunc)strcmp);
    EACH_ITEM (const Change, change, rig->outbox)
        if (change->reservation_period)
            g_tree_insert(last, arena_printf(rig->pool, "%" G_GINT64_FORMAT, change->reservation_period->start_time),
                          change->reservation_period);
    GString *text = g_string_new(NULL);
    for (GTreeNode *at = g_tree_node_first(last); at; at = g_tree_node_next(at)) {
        const ReservationPeriod *held = g_tree_node_value(at);
        g_string_append_printf(text, "%s%d-%d %s", text->len ? "; " : "", (int)(held->start_time - T0) / MINUTE,
                               (int)(held->end_time - T0) / MINUTE, held->nodes);
        for (size_t i = 0; i < held->n_payers; i++)
            g_string_append_printf(text, "%c%s", i ? ',' : ' ',
                                   held->payers[i]->account_path[held->payers[i]->n_account_path - 1]);
    }
    return arena_adopt(rig->pool, g_string_free(text, false));
}

TEST(only_jobs_that_end_before_maintenance_start_before_it)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    create(rig, 10, "nodes=ALL minutes=5 users=root flags=maint");
    uint32_t longer = rig_submit(rig, "ann", "time_limit=11", NULL);

    EXPECT(longer, "PENDING ReqNodeNotAvail, Reserved for maintenance");
    EXPECT(rig_submit(rig, "ann", "time_limit=10", NULL), "RUNNING n1");
    const Forecast *forecast = rig_ask(rig, "ann", VERB__JOB_TEST, rig_submission(rig, "time_limit=11"), NULL);
    assert_int_equal(forecast->start_time, T0 + 15 * MINUTE);
    rig_wait(rig, 15 * MINUTE);
    EXPECT(longer, "RUNNING n1");
    assert_int_equal(count_listed(rig, "root"), 0);
}

TEST(its_jobs_wait_for_it_keep_to_its_nodes_and_end_with_it)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    create(rig, 1, "name=course nodes=n3 minutes=5 accounts=science");
    uint32_t first = rig_submit(rig, "cat", "reservation=course tasks=4", NULL);
    uint32_t second = rig_submit(rig, "ann", "reservation=course", NULL);

    EXPECT(first, "PENDING Reservation");
    rig_restart(rig, NULL);
    rig_wait(rig, MINUTE);
    EXPECT(first, "RUNNING n3");
    EXPECT(second, "PENDING Resources");
    assert_null(ask(rig, VERB__RESERVATION_DELETE, -1, "name=course", NULL));
    ask(rig, VERB__RESERVATION_UPDATE, -1, "name=course minutes=6", NULL);
    rig_wait(rig, 6 * MINUTE - 1);
    EXPECT(first, "RUNNING n3");
    rig_wait(rig, 1);
    EXPECT(first, "TIMEOUT");
    EXPECT(second, "PENDING ReservationDeleted");
}

TEST(only_those_named_may_use_it_or_see_it_when_that_is_private)
{
    g_autoptr(test_rig) rig = accounts_start("PrivateData=reservations\n", "");
    create(rig, 0, "name=both nodes=n1 minutes=5 users=ann,cat accounts=phys");
    static const char *const users[] = {"ann", "bob", "cat"};

    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        g_autoptr(GError) err = NULL;
        assert_int_equal(rig_submit(rig, users[i], "reservation=both", &err) != 0, i == 0);
        assert_true(!err || error_code(err) == ERR__RESERVATION_DENIED);
        assert_int_equal(count_listed(rig, users[i]), i == 0);
    }
}

TEST(counted_nodes_are_those_that_will_be_free)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    rig_submit(rig, "ann", "required_nodes=n1 time_limit=20", NULL);

    assert_string_equal(create(rig, 10, "node_count=2 minutes=5 users=bob")->nodes, "n[2-3]");
    assert_string_equal(create(rig, 12, "node_count=1 minutes=5 users=bob")->nodes, "n4");
    assert_string_equal(create(rig, 20, "node_count=1 minutes=5 users=bob")->name, "bob_3");
    assert_string_equal(ask(rig, VERB__RESERVATION_UPDATE, -1, "name=bob_1 node_count=1", NULL)->nodes, "n2");
}

TEST(a_reservation_that_makes_no_sense_is_refused_with_the_cause)
{
    static const struct {
        const char *fields, *cause;
    } cases[] = {
        {"nodes=n1 users=ann", "an EndTime or a Duration"},
        {"nodes=n1 minutes=5", "Users or Accounts"},
        {"minutes=5 users=ann", "Nodes or a NodeCnt"},
        {"nodes=n9 minutes=5 users=ann", "\"n9\""},
        {"nodes=n1 minutes=5 accounts=art", "no account \"art\""},
        {"nodes=n1 minutes=5 users=ann flags=flex", "\"FLEX\" is none of"},
        {"nodes=n1 minutes=61 users=ann flags=hourly", "longer than the time between"},
        {"nodes=n1 minutes=5 users=-ann", "not on"},
        {"nodes=n1 minutes=5 users=ann name=nightly", "already"},
        {"nodes=n1 minutes=5 users=ann name=a,b", "a name has"},
        {"nodes=n2 minutes=5 users=ann flags=hourly", "overlap reservation \"nightly\""},
        {"nodes=n3 minutes=5 users=ann", "still be running on n3"},
        {"node_count=4 minutes=5 users=ann", "only 3 suitable nodes"},
    };
    g_autoptr(test_rig) rig = accounts_start("", "");
    create(rig, 600, "name=nightly nodes=n2 minutes=60 users=bob flags=daily");
    rig_submit(rig, "ann", "required_nodes=n3", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) err = NULL;
        if (ask(rig, VERB__RESERVATION_CREATE, 0, cases[i].fields, &err) || !strstr(err->message, cases[i].cause))
            fail_msg("%s: %s", cases[i].fields, err ? err->message : "accepted");
    }
    assert_int_equal(count_listed(rig, "root"), 1);
}

TEST(each_occurrence_and_each_change_is_accounted_even_if_the_controller_was_down)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    create(rig, 0, "name=lab nodes=n1 minutes=10 accounts=phys flags=hourly");
    rig_wait(rig, 4 * MINUTE);
    ask(rig, VERB__RESERVATION_UPDATE, -1, "name=lab accounts=+chem", NULL);
    rig->now_ms += (int64_t)121 * MINUTE * 1000;
    rig_restart(rig, NULL);
    ask(rig, VERB__RESERVATION_DELETE, -1, "name=lab", NULL);

    assert_string_equal(reservation_periods(rig),
                        "0-4 n1 phys; 4-10 n1 phys,chem; 60-70 n1 phys,chem; 120-125 n1 phys,chem");
}

static const char *next_times(struct rig *rig)
{
    const ReservationPage *page = rig_ask(rig, "root", VERB__RESERVATION_LIST, NULL, NULL);
    g_autofree char *start = timestamp_format_in_zone(rig->core->time_zone, page->reservations[0]->start_time);
    g_autofree char *end = timestamp_format_in_zone(rig->core->time_zone, page->reservations[0]->end_time);
    return arena_printf(rig->pool, "%s %s", start, end);
}

TEST(a_daily_reservation_keeps_its_time_of_day_through_daylight_saving)
{
    static const struct {
        int days; /* since T0, which is 2027-01-15 at 09:00 in that zone */
        const char *times;
    } cases[] = {
        {70, "2027-03-27T02:30:00 2027-03-27T04:00:00"},
        {71, "2027-03-28T03:00:00 2027-03-28T04:00:00"},
        {72, "2027-03-29T02:30:00 2027-03-29T04:00:00"},
        {300, "2027-11-12T02:30:00 2027-11-12T04:00:00"},
    };
    g_autoptr(GTimeZone) oslo = g_time_zone_new_identifier("Europe/Oslo");
    g_autoptr(test_rig) rig = accounts_start("SlurmdTimeout=0\n", "");
    rig->core->time_zone = oslo;
    create(rig, 17 * 60 + 30, "minutes=90 nodes=n1 users=ann flags=DAILY");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig->now_ms = (T0 + cases[i].days * 86400LL) * 1000;
        rig_settle(rig);
        assert_string_equal(next_times(rig), cases[i].times);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_jobs_that_end_before_maintenance_start_before_it),
        cmocka_unit_test(its_jobs_wait_for_it_keep_to_its_nodes_and_end_with_it),
        cmocka_unit_test(only_those_named_may_use_it_or_see_it_when_that_is_private),
        cmocka_unit_test(counted_nodes_are_those_that_will_be_free),
        cmocka_unit_test(a_reservation_that_makes_no_sense_is_refused_with_the_cause),
        cmocka_unit_test(each_occurrence_and_each_change_is_accounted_even_if_the_controller_was_down),
        cmocka_unit_test(a_daily_reservation_keeps_its_time_of_day_through_daylight_saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
