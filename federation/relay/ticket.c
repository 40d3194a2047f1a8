/* Makes and checks tickets. */
#include "federation/relay/ticket.h"

#include "common/wire/wire.h"

enum {
    FIRST_USER_PORT = 1024
};

/* No subject on the bus has a space, so a ticket cannot pass for a message, nor the other way round. */
static const char *ticket_subject(arena *pool, const Ticket *ticket)
{
    return arena_printf(pool, "relay %s %s", ticket->from_site, ticket->to_site);
}

static bool check_relay(const struct peer *peer, GError **err)
{
    return peer->relay_host ||
           error_set(err, ERR__UNSUPPORTED, "site \"%s\" has no RelayHost, so it takes only batch jobs", peer->site);
}

static bool check_request(const struct peer *peer, const char *cluster, uint32_t port, GError **err)
{
    if (!peer)
        return error_set(err, ERR__INVALID_CLUSTER, "\"%s\" is not a cluster at another site", cluster ? cluster : "");
    if (port < FIRST_USER_PORT || port > UINT16_MAX)
        return error_set(err, ERR__DENIED, "port %u cannot be relayed", port);
    return check_relay(peer, err);
}

RelayGrant *ticket_issue(const struct ticket_authority *authority, arena *pool, const char *cluster,
                         const Destination *command, int64_t now, GError **err)
{
    const struct peer *peer = peers_with_cluster(authority->trusted, cluster);
    if (!check_request(peer, cluster, command->port, err))
        return NULL;

    Ticket *ticket = PB_NEW(pool, ticket);
    ticket->from_site = authority->site;
    ticket->to_site = peer->site;
    g_autoptr(GBytes) signed_destination =
        signature_add(&authority->key, ticket_subject(pool, ticket), now, pb_pack_in(pool, command));
    ticket->destination = pb_bytes(signed_destination);

    g_autoptr(GByteArray) frame = g_byte_array_new();
    wire_append(frame, WIRE_TICKET, pb_pack_in(pool, ticket));
    RelayGrant *grant = PB_NEW(pool, relay_grant);
    grant->host = peer->relay_host;
    grant->port = peer->relay_port;
    grant->ticket = (ProtobufCBinaryData){frame->len, arena_copy(pool, frame->data, frame->len)};
    return grant;
}

Destination *ticket_follow(const struct ticket_authority *authority, arena *pool, ProtobufCBinaryData packed,
                           int64_t now, bool *pass_on, GError **err)
{
    Ticket *ticket = pb_unpack(pool, &ticket__descriptor, packed, err);
    if (!ticket)
        return NULL;

    *pass_on = g_str_equal(ticket->to_site, authority->site);
    const struct peer *peer = peers_named(authority->trusted, *pass_on ? ticket->from_site : ticket->to_site);
    if (!peer || !(*pass_on || g_str_equal(ticket->from_site, authority->site))) {
        error_set(err, ERR__DENIED, "the ticket is not between this site and one that it trusts");
        return NULL;
    }
    if (!signature_remove(*pass_on ? peer->key : authority->key.public, ticket_subject(pool, ticket), now,
                          TICKET_LIFE_SECONDS, &ticket->destination, err))
        return NULL;
    if (!*pass_on)
        return pb_unpack(pool, &destination__descriptor, ticket->destination, err);

    Destination *other_relay = PB_NEW(pool, destination);
    other_relay->host = peer->relay_host;
    other_relay->port = peer->relay_port;
    return check_relay(peer, err) ? other_relay : NULL;
}
