/* Large messages between sites are not repeated while they are on their way. */
#include "common/bus/transit.h"

#include "common/base/limits.h"
#include "tests/unit/unit.h"

static bool admits(transit *messages, const char *subject, char filling, int64_t seconds, uint64_t *mark)
{
    const size_t size = TRANSIT_MOST_BYTES / 4;
    g_autoptr(GBytes) packed = g_bytes_new_take(g_strnfill(size, filling), size);
    return transit_admit(messages, subject, packed, seconds * G_TIME_SPAN_SECOND, mark);
}

TEST(a_repeat_waits_for_a_mark_that_followed_the_message)
{
    transit *messages = transit_new();
    uint64_t earlier = 0, mark = 0;
    assert_true(admits(messages, "far", 'a', 0, &earlier));
    assert_true(admits(messages, "far", 'b', 0, &mark));
    assert_true(admits(messages, "near", 'b', 0, &mark));
    transit_clear(messages, "far", earlier);
    transit_clear(messages, "near", mark);
    assert_false(admits(messages, "far", 'b', 1, &mark));

    transit_clear(messages, "far", mark);
    assert_true(admits(messages, "far", 'b', 2, &mark));
    transit_free(messages);
}

TEST(only_so_much_is_on_its_way_to_one_recipient_and_not_for_ever)
{
    transit *messages = transit_new();
    uint64_t mark = 0;
    for (const char *filling = "abcd"; *filling; filling++)
        assert_true(admits(messages, "far", *filling, 0, &mark));
    assert_false(admits(messages, "far", 'e', MAX_LINK_DELAY_SECONDS, &mark));
    assert_true(admits(messages, "near", 'e', MAX_LINK_DELAY_SECONDS, &mark));
    assert_true(admits(messages, "far", 'e', MAX_LINK_DELAY_SECONDS + 1, &mark));
    transit_free(messages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeat_waits_for_a_mark_that_followed_the_message),
        cmocka_unit_test(only_so_much_is_on_its_way_to_one_recipient_and_not_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
