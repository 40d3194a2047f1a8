#include "federation/server/host_names.h"

#include <stdbool.h>
#include <string.h>

enum {
    PATIENCE_MS = 2000,
    RETRY_MS = 500,
    REFRESH_MS = 60000,
};

struct host {
    uv_getnameinfo_t look_up;
    const char *name; /* NULL until the first answer */
    uint64_t first_asked_ms;
    uint64_t asked_ms;
    bool is_asking;
};

struct host_names {
    GHashTable *by_address; /* interned text to struct host */
};

host_names *host_names_new(void)
{
    host_names *names = g_new(host_names, 1);

    names->by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return names;
}

void host_names_free(host_names *names)
{
    g_hash_table_unref(names->by_address);
    g_free(names);
}

/* "" if the socket has none. */
static const char *address_text(const struct sockaddr_storage *address)
{
    char text[INET6_ADDRSTRLEN] = "";

    uv_ip_name((const struct sockaddr *)address, text, sizeof text);
    return g_intern_string(text);
}

static const char *without_domain(const char *name)
{
    g_autofree char *first = g_strndup(name, g_hostname_is_ip_address(name) ? strlen(name) : strcspn(name, "."));

    return g_intern_string(first);
}

static void on_named(uv_getnameinfo_t *look_up, int status, const char *name, const char *service G_GNUC_UNUSED)
{
    struct host *host = (struct host *)look_up;

    host->is_asking = false;
    if (status == 0)
        host->name = without_domain(name);
}

static struct host *find_host(host_names *names, uv_loop_t *loop, const struct sockaddr_storage *address)
{
    const char *key = address_text(address);
    struct host *host = g_hash_table_lookup(names->by_address, key);

    if (!host) {
        g_hash_table_insert(names->by_address, (void *)key, host = g_new0(struct host, 1));
        host->first_asked_ms = uv_now(loop);
    }
    if (!host->is_asking && uv_now(loop) - host->asked_ms >= (host->name ? REFRESH_MS : RETRY_MS)) {
        host->asked_ms = uv_now(loop);
        host->is_asking = uv_getnameinfo(loop, &host->look_up, on_named, (const struct sockaddr *)address, 0) == 0;
    }
    return host;
}

const char *host_names_of_peer(host_names *names, const uv_tcp_t *socket)
{
    struct sockaddr_storage own = {0}, peer = {0};

    uv_tcp_getsockname(socket, (struct sockaddr *)&own, &(int){sizeof own});
    if (uv_tcp_getpeername(socket, (struct sockaddr *)&peer, &(int){sizeof peer}) < 0)
        return "";
    const char *address = address_text(&peer);
    if (address == address_text(&own) || g_str_has_prefix(address, "127.") || g_str_equal(address, "::1"))
        return without_domain(g_get_host_name());

    const struct host *host = find_host(names, socket->loop, &peer);
    if (host->name)
        return host->name;
    return uv_now(socket->loop) - host->first_asked_ms < PATIENCE_MS ? NULL : address;
}
