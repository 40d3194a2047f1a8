/* Listens for nodes and other relays, and grants tickets to commands. */
#include "federation/relay/relay.h"
#include "common/text/list.h"

#include <time.h>

#include "common/auth/roles.h"
#include "federation/listen/listeners.h"
#include "federation/relay/forward.h"

struct relay {
    struct forwarder forwarder;
    GPtrArray *listeners;
};

static void on_connection(uv_stream_t *listener, int status)
{
    struct relay *relay = listener->data;

    if (status == 0)
        forwarder_accept(&relay->forwarder, listener);
}

/* RelayHost may be an address outside a firewall, which forwards to one of FeddHost's. If it is one of those itself, it
 * is left to the fedd that has it. */
struct relay *relay_open(uv_loop_t *loop, const struct conf *conf, const char *fedd_hosts, const router *routes,
                         GError **err)
{
    g_autofree char *hosts = list_contains(conf->fedd_host, conf->relay_host)
                                 ? g_strdup(fedd_hosts)
                                 : g_strjoin(",", conf->relay_host, fedd_hosts, NULL);
    g_autofree struct relay *relay = g_new0(struct relay, 1);

    relay->forwarder.routes = routes;
    relay->listeners = listeners_open(loop, hosts, conf->relay_port, on_connection, relay, err);
    return relay->listeners ? g_steal_pointer(&relay) : NULL;
}

void relay_close(struct relay *relay)
{
    g_ptr_array_unref(relay->listeners);
    forwarder_close_all(&relay->forwarder);
    g_free(relay);
}

/* The host is the one that the request came from: a command cannot point the relay at any other. */
static RelayGrant *issue(const struct relay *relay, arena *pool, const Envelope *request, const uv_tcp_t *socket,
                         GError **err)
{
    if (!relay) {
        error_set(err, ERR__UNSUPPORTED, "this site has no RelayHost, so only batch jobs can go to another");
        return NULL;
    }
    const void *body = NULL;
    if (!verb_unpack_body(request, pool, &body, err))
        return NULL;

    struct sockaddr_storage address = {0};
    char host[INET6_ADDRSTRLEN] = "";
    Destination command = DESTINATION__INIT;
    uv_tcp_getpeername(socket, (struct sockaddr *)&address, &(int){sizeof address});
    uv_ip_name((struct sockaddr *)&address, host, sizeof host);
    command.host = host;
    command.port = ((const RelayRequest *)body)->port;

    g_autoptr(peers) trusted = router_peers(relay->forwarder.routes);
    const struct ticket_authority authority = {router_keyring(relay->forwarder.routes), trusted};
    return ticket_issue(&authority, pool, request->cluster, &command, time(NULL), err);
}

Envelope *relay_grant(const struct relay *relay, arena *pool, const Envelope *request, const uv_tcp_t *socket)
{
    g_autoptr(GError) err = NULL;
    const RelayGrant *grant = issue(relay, pool, request, socket, &err);
    Envelope *reply = PB_NEW(pool, envelope);

    reply->verb = request->verb;
    envelope_stamp(reply);
    if (grant)
        PB_SET(reply, body, pb_pack_in(pool, grant));
    else
        reply->failure = failure_of(err, pool);
    return reply;
}
