/* Listens for nodes and other relays, and grants tickets to commands. */
#include "federation/relay/relay.h"

#include <time.h>

#include "common/base/failure.h"
#include "federation/listen/listeners.h"
#include "federation/relay/forward.h"

struct relay {
    struct splices splices;
    GPtrArray *listeners;
};

static void on_connection(uv_stream_t *listener, int status)
{
    relay *passage = listener->data;

    if (status == 0)
        splice_accept(&passage->splices, listener);
}

/* RelayHost may be an address outside a firewall, which forwards to one of FeddHost's. */
relay *relay_open(uv_loop_t *loop, const struct conf *conf, const char *fedd_hosts, const peers *trusted, GError **err)
{
    g_autofree char *hosts = g_strjoin(",", conf->relay_host, fedd_hosts, NULL);
    g_autofree relay *passage = g_new0(relay, 1);

    passage->splices.office = (struct ticket_office){.site = conf->site_name, .trusted = trusted};
    if (!signing_key_load(&passage->splices.office.key, conf->bus_logins, err))
        return NULL;
    passage->listeners = listeners_open(loop, hosts, conf->relay_port, on_connection, passage, err);
    return passage->listeners ? g_steal_pointer(&passage) : NULL;
}

void relay_close(relay *passage)
{
    g_ptr_array_unref(passage->listeners);
    splice_close_all(&passage->splices);
    g_free(passage);
}

/* The host is the one that the request came from: a command cannot point the relay at any other. */
static RelayGrant *issue(const relay *passage, arena *pool, const Envelope *request, const uv_tcp_t *socket,
                         GError **err)
{
    if (!passage) {
        error_set(err, ERR__UNSUPPORTED, "this site has no RelayHost, so only batch jobs can go to another");
        return NULL;
    }
    const RelayRequest *wish = pb_unpack(pool, &relay_request__descriptor, request->body, err);
    if (!wish)
        return NULL;

    struct sockaddr_storage address = {0};
    char host[INET6_ADDRSTRLEN] = "";
    Destination command = DESTINATION__INIT;
    uv_tcp_getpeername(socket, (struct sockaddr *)&address, &(int){sizeof address});
    uv_ip_name((struct sockaddr *)&address, host, sizeof host);
    command.host = host;
    command.port = wish->port;
    return ticket_issue(&passage->splices.office, pool, request->cluster, &command, time(NULL), err);
}

Envelope *relay_grant(const relay *passage, arena *pool, const Envelope *request, const uv_tcp_t *socket)
{
    g_autoptr(GError) err = NULL;
    const RelayGrant *grant = issue(passage, pool, request, socket, &err);
    Envelope *reply = PB_NEW(pool, envelope);

    reply->verb = request->verb;
    if (grant)
        PB_SET(reply, body, pb_pack_in(pool, grant));
    else
        reply->failure = failure_of(err, pool);
    return reply;
}
