#include "cli/relay/output.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include "cli/relay/background_call.h"
#include "common/text/printable.h"

enum {
    PAUSE_ABOVE_BYTES = 1 << 20,
    RESUME_BELOW_BYTES = PAUSE_ABOVE_BYTES / 2,
};

struct chunk {
    int descriptor; /* -1 ends the thread */
    size_t size;
    char data[];
};

/* The thread and the command each hold a reference. */
struct output {
    step_nodes *nodes;
    GAsyncQueue *chunks;
    GThread *writer; /* started by the first chunk */
    atomic_size_t unwritten;
    atomic_int failure;
    int progress; /* an eventfd, which the thread rings */
    uv_poll_t progress_watch;
};

static bool write_all(const struct chunk *chunk)
{
    for (size_t done = 0; done < chunk->size;) {
        ssize_t written = write(chunk->descriptor, chunk->data + done, chunk->size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){chunk->descriptor, POLLOUT}, 1, -1);
        else
            return false;
    }
    return true;
}

static void clear(void *memory)
{
    output *out = memory;
    g_async_queue_unref(out->chunks);
    close(out->progress);
}

static void *write_chunks(void *context)
{
    output *out = context;
    for (;;) {
        g_autofree struct chunk *chunk = g_async_queue_pop(out->chunks);
        if (chunk->descriptor < 0)
            break;
        bool failed = !write_all(chunk) && chunk->descriptor != STDERR_FILENO;
        if (failed)
            out->failure = errno;
        size_t left = atomic_fetch_sub(&out->unwritten, chunk->size) - chunk->size;
        if (failed || left == 0 || (left < RESUME_BELOW_BYTES && left + chunk->size >= RESUME_BELOW_BYTES))
            eventfd_write(out->progress, 1);
    }
    g_atomic_rc_box_release_full(out, clear);
    return NULL;
}

static void see_progress(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    output *out = watch->data;
    eventfd_read(out->progress, &(eventfd_t){0});
    if (out->unwritten < RESUME_BELOW_BYTES)
        step_nodes_pause(out->nodes, false);
}

output *output_new(step_nodes *nodes)
{
    output *out = g_atomic_rc_box_new0(output);
    out->nodes = nodes;
    out->chunks = g_async_queue_new_full(g_free);
    out->progress = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    uv_poll_init(&nodes->loop, &out->progress_watch, out->progress);
    out->progress_watch.data = out;
    uv_poll_start(&out->progress_watch, UV_READABLE, see_progress);
    return out;
}

static struct chunk *chunk_new(int descriptor, const void *data, size_t size)
{
    struct chunk *chunk = g_malloc(sizeof *chunk + size);
    *chunk = (struct chunk){descriptor, size};
    memcpy(chunk->data, data, size);
    return chunk;
}

void output_free(output *out)
{
    g_async_queue_push_front(out->chunks, chunk_new(-1, "", 0));
    if (out->writer && output_is_written(out))
        g_thread_join(out->writer);
    else if (out->writer)
        g_thread_unref(out->writer);
    g_atomic_rc_box_release_full(out, clear);
}

void output_write(output *out, int descriptor, const void *data, size_t size)
{
    if (size == 0)
        return;
    if (!out->writer)
        out->writer = background_thread_start("output", write_chunks, g_atomic_rc_box_acquire(out));
    if (atomic_fetch_add(&out->unwritten, size) + size > PAUSE_ABOVE_BYTES)
        step_nodes_pause(out->nodes, true);
    g_async_queue_push(out->chunks, chunk_new(descriptor, data, size));
}

void output_notice(output *out, const char *line)
{
    struct termios modes;
    bool is_raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
    g_autoptr(GString) text = g_string_new(NULL);
    printable_append(text, line);
    g_string_append(text, is_raw ? "\r\n" : "\n");
    output_write(out, STDERR_FILENO, text->str, text->len);
}

void output_note(output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("%s: %s", g_get_prgname(), text);
    output_notice(out, line);
}

bool output_is_written(const output *out)
{
    return out->unwritten == 0;
}

int output_failure(const output *out)
{
    return out->failure;
}
