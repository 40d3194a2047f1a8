/* A step's standard input, which a shepherd holds outside the job's memory limit. */
#include "tests/unit/unit.h"

#include "noded/io/input.h"

static void count_taken(void *taken, stream *sender G_GNUC_UNUSED, uint32_t size)
{
    *(size_t *)taken += size;
}

static void a_sender_that_ignores_its_window_fills_the_input_until_it_is_taken(void **state G_GNUC_UNUSED)
{
    static uint8_t window[STREAM_INPUT_WINDOW];
    static inputs *set; /* which lasts as long as a shepherd does */
    size_t sent = 0, taken = 0;
    set = inputs_new(uv_default_loop(), count_taken, &taken);

    for (; !inputs_are_full(set) && sent < 100 * sizeof window; sent += sizeof window)
        inputs_write(set, (ProtobufCBinaryData){sizeof window, window}, INPUT_FOR_ALL, NULL);
    inputs_start(set);

    assert_int_equal(sent, 9 * sizeof window);
    assert_int_equal(taken, sent);
    assert_false(inputs_are_full(set));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sender_that_ignores_its_window_fills_the_input_until_it_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
