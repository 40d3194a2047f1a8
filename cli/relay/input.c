#include "cli/relay/input.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    BACKGROUND_RETRY_MS = 200
};

struct reader {
    const struct step_node *node;
    uint32_t rank;
    uint64_t taken;
};

/* libuv would make the descriptor non-blocking for everyone who shares it, so it watches an epoll set that holds it. */
struct input {
    step_nodes *nodes;
    int descriptor;
    int readiness; /* that set, or -1 for a file, which is always ready */
    uv_poll_t watch;
    uv_timer_t retry;
    struct reader *readers; /* in the order of the nodes; node is NULL for one that takes no input */
    uint64_t sent;
    bool over;
    int failure;
};

input *input_new(step_nodes *nodes, int descriptor)
{
    input *in = g_new(input, 1);
    *in = (input){nodes, descriptor, epoll_create1(EPOLL_CLOEXEC), .readers = g_new0(struct reader, nodes->count)};
    if (epoll_ctl(in->readiness, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN}) == 0) {
        uv_poll_init(&nodes->loop, &in->watch, in->readiness);
    } else {
        close(in->readiness);
        in->readiness = -1;
    }
    uv_timer_init(&nodes->loop, &in->retry);
    in->watch.data = in->retry.data = in;
    signal(SIGTTIN, SIG_IGN);
    return in;
}

void input_free(input *in)
{
    if (in->readiness >= 0)
        close(in->readiness);
    g_free(in->readers);
    g_free(in);
}

void input_add_reader(input *in, const struct step_node *node, uint32_t rank)
{
    in->readers[node - in->nodes->nodes] = (struct reader){node, rank};
}

static bool is_listening(const struct reader *reader)
{
    return reader->node && reader->node->link && !reader->node->finished && !reader->node->sent_end;
}

static bool has_room(const input *in)
{
    if (in->over || !step_nodes_all_connected(in->nodes))
        return false;
    bool anyone = false;
    for (const struct reader *reader = in->readers; reader < in->readers + in->nodes->count; reader++) {
        if (is_listening(reader) && in->sent - reader->taken + STREAM_CHUNK_BYTES > STREAM_INPUT_WINDOW)
            return false;
        anyone |= is_listening(reader);
    }
    return anyone;
}

static void retry(uv_timer_t *timer)
{
    input_resume(timer->data);
}

/* False if nothing could be read now. */
static bool pass_on_chunk(input *in)
{
    uint8_t data[STREAM_CHUNK_BYTES];
    ssize_t size = read(in->descriptor, data, sizeof data);
    if (size < 0 && (errno == EAGAIN || errno == EINTR || (errno == EIO && isatty(in->descriptor)))) {
        /* A command in the background may not read its terminal, and is not told when it comes to the front. */
        uv_timer_start(&in->retry, retry, BACKGROUND_RETRY_MS, 0);
        return false;
    }
    in->over = size <= 0;
    if (size < 0 && errno != EBADF) {
        in->failure = errno;
        return false;
    }
    size = MAX(size, 0);
    in->sent += size;
    for (const struct reader *reader = in->readers; reader < in->readers + in->nodes->count; reader++)
        if (is_listening(reader))
            STREAM_SEND(reader->node->link, .has_input = true, .input = {size, data},
                        .has_input_rank = reader->rank != EVERY_RANK, .input_rank = reader->rank);
    return true;
}

static void read_when_ready(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    input *in = watch->data;
    if (!has_room(in) || !pass_on_chunk(in) || !has_room(in))
        uv_poll_stop(watch);
}

void input_resume(input *in)
{
    if (in->readiness < 0)
        while (has_room(in) && pass_on_chunk(in))
            continue;
    else if (!uv_is_active((uv_handle_t *)&in->watch) && has_room(in))
        uv_poll_start(&in->watch, UV_READABLE, read_when_ready);
}

void input_taken(input *in, const struct step_node *node, uint32_t bytes)
{
    in->readers[node - in->nodes->nodes].taken += bytes;
    input_resume(in);
}

int input_failure(const input *in)
{
    return in->failure;
}
