#include "noded/service/x11.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/stream/tunnel.h"
#include "noded/io/console.h"
#include "noded/spool/descriptor.h"

enum {
    X11_BASE_PORT = 6000,
    FIRST_DISPLAY = 20,
    LAST_DISPLAY = 999,
    LONGEST_COOKIE = 256
};

struct forwarding {
    uv_poll_t watch;
    int listener;
    const char *display;
    const char *authority;
    tunnels *tunnels;
};

static bool is_wanted(const struct step *step)
{
    return step->stream->has_x11_cookie;
}

/* Returns the number of a display that was free, or -1. */
static int listen_as_display(descriptor *listener)
{
    *listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int number = FIRST_DISPLAY; number <= LAST_DISPLAY; number++) {
        struct sockaddr_in address = {AF_INET, htons(X11_BASE_PORT + number), {htonl(INADDR_LOOPBACK)}};
        if (bind(*listener, (struct sockaddr *)&address, sizeof address) == 0)
            return listen(*listener, SOMAXCONN) == 0 ? number : -1;
    }
    return -1;
}

static void append_counted(GByteArray *entry, const void *bytes, size_t size)
{
    uint16_t length = htons(size);
    g_byte_array_append(entry, (const uint8_t *)&length, sizeof length);
    g_byte_array_append(entry, bytes, size);
}

/* One entry of an Xauthority file, for any address. */
static bool write_authority(const struct step *step, const char *path, int display, GError **err)
{
    static const uint8_t any_family[] = {0xff, 0xff};
    static const char method[] = "MIT-MAGIC-COOKIE-1";
    g_autofree char *number = g_strdup_printf("%d", display);
    g_autoptr(GByteArray) entry = g_byte_array_append(g_byte_array_new(), any_family, sizeof any_family);
    append_counted(entry, "", 0);
    append_counted(entry, number, strlen(number));
    append_counted(entry, method, strlen(method));
    append_counted(entry, step->stream->x11_cookie.data, MIN(step->stream->x11_cookie.len, LONGEST_COOKIE));
    return spool_give_file(path, (ProtobufCBinaryData){entry->len, entry->data}, step->user->uid, err);
}

static void on_client(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct forwarding *forwarding = (struct forwarding *)watch;
    int client = accept4(forwarding->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client >= 0)
        tunnels_add(forwarding->tunnels, client);
}

static void *start(struct step *step, GError **err)
{
    struct forwarding *forwarding = ARENA_NEW(step->pool, struct forwarding, 1);
    int display = listen_as_display(&forwarding->listener);
    if (display < 0) {
        error_set_errno(err, "could not open an X11 display on %s", step->key->node);
        return NULL;
    }
    forwarding->display = arena_printf(step->pool, "127.0.0.1:%d.0", display);
    forwarding->authority = arena_adopt(step->pool, spool_file_path(step->spool, SPOOL_X11_AUTHORITY, step->name));
    if (!write_authority(step, forwarding->authority, display, err))
        return NULL;
    forwarding->tunnels = tunnels_new(step->loop, console_srun(step), NULL, NULL);
    uv_poll_init(step->loop, &forwarding->watch, forwarding->listener);
    uv_poll_start(&forwarding->watch, UV_READABLE, on_client);
    return forwarding;
}

static void add_variables(const void *state, const struct task *task G_GNUC_UNUSED, variables *environment)
{
    const struct forwarding *forwarding = state;
    variables_set(environment, "DISPLAY", forwarding->display);
    variables_set(environment, "XAUTHORITY", forwarding->authority);
}

static void receive(void *state, const Frame *frame)
{
    if (frame->tunnel)
        tunnels_receive(((struct forwarding *)state)->tunnels, frame->tunnel);
}

static void resume(void *state)
{
    tunnels_resume(((struct forwarding *)state)->tunnels);
}

static void stop(void *state)
{
    struct forwarding *forwarding = state;
    uv_close((uv_handle_t *)&forwarding->watch, NULL);
    close(forwarding->listener);
    tunnels_free(forwarding->tunnels);
}

const struct service x11_service = {is_wanted, start, add_variables, receive, resume, stop};
