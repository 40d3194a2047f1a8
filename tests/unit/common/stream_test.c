/* Both ends of a step's stream, on one loop. */
#include "tests/unit/unit.h"

#include <signal.h>
#include <string.h>

#include "common/stream/stream.h"

struct party {
    stream *link;
    GChecksum *received;
    size_t frames;
    bool drained;
    bool ended;
    char *why;
    char *error; /* from the peer's last frame */
};

struct pair {
    uv_loop_t loop;
    stream_listener *listener;
    struct party command;
    struct party node;
};

static void on_frame(void *context, stream *link, const Frame *frame)
{
    struct party *party = context;
    party->link = link;
    party->frames++;
    if (frame->end)
        party->error = g_strdup(frame->end->error);
    g_checksum_update(party->received, frame->input.data, (gssize)frame->input.len);
}

static void on_drained(void *context, stream *link G_GNUC_UNUSED)
{
    ((struct party *)context)->drained = true;
}

static void on_ended(void *context, stream *link, const GError *why)
{
    struct party *party = context;
    party->ended = true;
    party->why = why ? g_strdup(why->message) : NULL;
    party->link = NULL;
    stream_close(link);
}

static struct stream_handler handler_for(struct party *party)
{
    party->received = g_checksum_new(G_CHECKSUM_MD5);
    return (struct stream_handler){on_frame, on_drained, on_ended, party};
}

static int start_listening(void **state)
{
    struct pair *pair = *state = g_new0(struct pair, 1);
    uv_loop_init(&pair->loop);
    pair->listener = stream_listen(&pair->loop, "127.0.0.1", 0, 0, handler_for(&pair->command), NULL);
    return pair->listener ? 0 : -1;
}

static void party_clear(struct party *party)
{
    g_clear_pointer(&party->link, stream_close);
    g_checksum_free(party->received);
    g_free(party->why);
    g_free(party->error);
}

static int close_all(void **state)
{
    g_autofree struct pair *pair = *state;
    party_clear(&pair->command);
    party_clear(&pair->node);
    stream_listener_close(pair->listener);
    uv_run(&pair->loop, UV_RUN_DEFAULT);
    return uv_loop_close(&pair->loop);
}

static void call(struct pair *pair, Endpoint endpoint)
{
    pair->node.link = stream_connect(&pair->loop, &endpoint, handler_for(&pair->node));
    STREAM_SEND(pair->node.link, .notice = "hello");
}

#define RUN_UNTIL(pair, condition) \
    while (!(condition)) \
    uv_run(&(pair)->loop, UV_RUN_ONCE)

static void frames_arrive_whole_and_in_order_under_back_pressure(void **state)
{
    static uint8_t bytes[STREAM_CHUNK_BYTES];
    struct pair *pair = *state;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autoptr(GChecksum) sent = g_checksum_new(G_CHECKSUM_MD5);
    size_t congestions = 0;
    call(pair, *stream_listener_endpoint(pair->listener));

    for (int i = 0; i < 200; i++) {
        ProtobufCBinaryData data = {g_rand_int_range(chance, 0, sizeof bytes), memset(bytes, i, sizeof bytes)};
        g_checksum_update(sent, data.data, (gssize)data.len);
        STREAM_SEND(pair->node.link, .has_input = true, .input = data);
        pair->node.drained = !stream_is_congested(pair->node.link);
        congestions += !pair->node.drained;
        RUN_UNTIL(pair, pair->node.drained);
    }
    stream_finish(pair->node.link);
    RUN_UNTIL(pair, pair->node.ended);

    assert_true(congestions > 0);
    assert_null(pair->command.why);
    assert_int_equal(pair->command.frames, 201);
    assert_string_equal(g_checksum_get_string(pair->command.received), g_checksum_get_string(sent));
}

static void only_a_node_refuses_a_frame_with_an_unknown_field(void **state)
{
    struct pair *pair = *state;
    ProtobufCMessageUnknownField field = {999, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t[]){1}};
    const Frame later = {{&frame__descriptor, 1, &field}};
    call(pair, *stream_listener_endpoint(pair->listener));

    stream_send(pair->node.link, &later);
    RUN_UNTIL(pair, pair->command.frames == 2);
    stream_send(pair->command.link, &later);
    STREAM_SEND(pair->command.link, .has_signal = true, .signal = SIGINT);
    RUN_UNTIL(pair, pair->node.ended);

    assert_int_equal(pair->node.frames, 0);
    assert_string_equal(pair->command.error, "release " SKERRY_VERSION " does not know field 999 of Frame");
}

static void a_caller_without_the_key_is_never_heard(void **state)
{
    struct pair *pair = *state;
    Endpoint endpoint = *stream_listener_endpoint(pair->listener);
    endpoint.key.data = (uint8_t[32]){0};

    call(pair, endpoint);
    RUN_UNTIL(pair, pair->node.ended);

    assert_non_null(pair->node.why);
    assert_int_equal(pair->command.frames, 0);
    assert_false(pair->command.ended);
}

static void an_address_that_refuses_is_passed_over(void **state)
{
    struct pair *pair = *state;
    Endpoint endpoint = *stream_listener_endpoint(pair->listener);
    endpoint.hosts = (const char *[]){"127.0.0.2", "127.0.0.1"};
    endpoint.n_hosts = 2;

    call(pair, endpoint);
    RUN_UNTIL(pair, pair->command.frames > 0 || pair->node.ended);

    assert_int_equal(pair->command.frames, 1);
}

static void a_failure_to_connect_names_the_address(void **state)
{
    struct pair *pair = *state;
    Endpoint endpoint = *stream_listener_endpoint(pair->listener);
    endpoint.hosts = (const char *[]){"127.0.0.2"};

    call(pair, endpoint);
    RUN_UNTIL(pair, pair->node.ended);

    assert_true(g_str_has_suffix(pair->node.why, "of 127.0.0.2: connection refused"));
}

#define PAIR_TEST(name) cmocka_unit_test_setup_teardown(name, start_listening, close_all)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIR_TEST(frames_arrive_whole_and_in_order_under_back_pressure),
        PAIR_TEST(only_a_node_refuses_a_frame_with_an_unknown_field),
        PAIR_TEST(a_caller_without_the_key_is_never_heard),
        PAIR_TEST(an_address_that_refuses_is_passed_over),
        PAIR_TEST(a_failure_to_connect_names_the_address),
    };
    (void)signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
