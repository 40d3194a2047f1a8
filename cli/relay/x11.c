#include "cli/relay/x11.h"

#include <netdb.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/process/spawn.h"
#include "common/text/number.h"

enum {
    FIRST_X11_PORT = 6000,
    COOKIE_BYTES = 16,
};

static int connect_to(const struct sockaddr *address, socklen_t size)
{
    int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || connect(descriptor, address, size) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static int connect_locally(uint64_t number)
{
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.X11-unix/X%" G_GUINT64_FORMAT, number);
    return connect_to((struct sockaddr *)&address, sizeof address);
}

static int connect_by_tcp(const char *host, uint64_t number)
{
    g_autofree char *port = g_strdup_printf("%" G_GUINT64_FORMAT, FIRST_X11_PORT + number);
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return -1;
    int descriptor = -1;
    for (const struct addrinfo *address = addresses; address && descriptor < 0; address = address->ai_next)
        descriptor = connect_to(address->ai_addr, address->ai_addrlen);
    freeaddrinfo(addresses);
    return descriptor;
}

/* A display is [HOST]:NUMBER[.SCREEN]. */
int x11_connect(void *context G_GNUC_UNUSED)
{
    const char *display = g_getenv("DISPLAY");
    const char *colon = display ? strrchr(display, ':') : NULL;
    uint64_t number = 0;
    if (!colon || !number_scan(&(const char *){colon + 1}, &number))
        return -1;
    g_autofree char *host = g_strndup(display, colon - display);
    return !*host || g_str_equal(host, "unix") ? connect_locally(number) : connect_by_tcp(host, number);
}

static bool check_display(const char *display, GError **err)
{
    if (!display || !*display)
        return error_set(err, ERR__BAD_INPUT, "No DISPLAY variable set, cannot setup x11 forwarding");
    int descriptor = x11_connect(NULL);
    if (descriptor < 0)
        return error_set(err, ERR__BAD_INPUT, "could not connect to the X11 display \"%s\"", display);
    close(descriptor);
    return true;
}

bool x11_read_cookie(ProtobufCBinaryData *cookie, arena *pool, GError **err)
{
    static const char kind[] = "MIT-MAGIC-COOKIE-1";
    const char *display = g_getenv("DISPLAY");
    const char *command[] = {"xauth", "list", display, NULL};
    g_autofree char *listing = NULL;
    if (!check_display(display, err) ||
        !spawn_run(&(struct spawn_spec){command, .searches_path = true}, NULL, &listing, NULL, err))
        return false;

    const char *entry = strstr(listing, kind);
    const char *digits = entry ? entry + strlen(kind) : "";
    cookie->data = arena_alloc(pool, COOKIE_BYTES);
    sodium_hex2bin(cookie->data, COOKIE_BYTES, digits, strcspn(digits, "\n"), " ", &cookie->len, NULL);
    return cookie->len == COOKIE_BYTES ||
           error_set(err, ERR__BAD_INPUT, "xauth has no %s for the display \"%s\"", kind, display);
}
