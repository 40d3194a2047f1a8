/* Makes and checks tickets. */
#include "federation/relay/ticket.h"

#include <sodium.h>

#include "common/wire/wire.h"

enum {
    FIRST_USER_PORT = 1024,
    SEAL_BYTES = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES,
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

/* With the key before, for as long as another fedd of the site may have no other. */
static ProtobufCBinaryData seal_destination(const struct site_keys *own, arena *pool, const Destination *command,
                                            int64_t now)
{
    const ProtobufCBinaryData plain = pb_pack_in(pool, command);
    const size_t size = SEAL_BYTES + plain.len;
    uint8_t *nonce = arena_alloc(pool, size);
    uint8_t present[TICKET_KEY_BYTES];

    ticket_key_derive(present, &own->present);
    const bool is_new = own->count > 0 && key_works(own->retired_at[own->count - 1], 0, now);
    randombytes_buf(nonce, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(nonce + crypto_secretbox_NONCEBYTES, plain.data, plain.len, nonce,
                          is_new ? own->ticket_keys[own->count - 1] : present);
    return (ProtobufCBinaryData){size, nonce};
}

static Destination *open_with(const uint8_t *key, arena *pool, ProtobufCBinaryData sealed)
{
    if (sealed.len < SEAL_BYTES)
        return NULL;
    const ProtobufCBinaryData plain = {sealed.len - SEAL_BYTES, arena_alloc(pool, sealed.len)};
    if (crypto_secretbox_open_easy(plain.data, sealed.data + crypto_secretbox_NONCEBYTES,
                                   sealed.len - crypto_secretbox_NONCEBYTES, sealed.data, key) != 0)
        return NULL;
    return pb_unpack(pool, &destination__descriptor, plain, NULL);
}

static Destination *open_destination(const struct site_keys *own, arena *pool, ProtobufCBinaryData sealed, int64_t now,
                                     GError **err)
{
    uint8_t present[TICKET_KEY_BYTES];

    ticket_key_derive(present, &own->present);
    Destination *command = open_with(present, pool, sealed);
    for (size_t i = 0; !command && i < own->count; i++)
        if (key_works(own->retired_at[i], TICKET_LIFE_SECONDS, now))
            command = open_with(own->ticket_keys[i], pool, sealed);
    if (!command)
        error_set(err, ERR__CREDENTIAL, "it is not sealed with a key of this site");
    return command;
}

RelayGrant *ticket_issue(const struct ticket_authority *authority, arena *pool, const char *cluster,
                         const Destination *command, int64_t now, GError **err)
{
    const struct peer *peer = peers_with_cluster(authority->trusted, cluster);
    if (!check_request(peer, cluster, command->port, err))
        return NULL;

    struct site_keys own;
    keyring_own(authority->keys, &own);
    const struct signing_key *signer = site_keys_are_rotating(&own) ? &own.previous : &own.present;
    Ticket *ticket = PB_NEW(pool, ticket);
    ticket->from_site = keyring_site(authority->keys);
    ticket->to_site = peer->site;
    g_autoptr(GBytes) signed_destination =
        signature_add(signer, ticket_subject(pool, ticket), now, seal_destination(&own, pool, command, now));
    ticket->destination = pb_bytes(signed_destination);

    g_autoptr(GByteArray) frame = g_byte_array_new();
    wire_append(frame, WIRE_TICKET, pb_pack_in(pool, ticket));
    RelayGrant *grant = PB_NEW(pool, relay_grant);
    grant->host = arena_strdup(pool, peer->relay_host);
    grant->port = peer->relay_port;
    grant->ticket = (ProtobufCBinaryData){frame->len, arena_copy(pool, frame->data, frame->len)};
    return grant;
}

/* Narrows the destination to what is sealed. */
static bool check_signature(const struct pin *signer, arena *pool, Ticket *ticket, int64_t now, GError **err)
{
    const char *subject = ticket_subject(pool, ticket);

    for (size_t i = 0; i < signer->count; i++)
        if (key_works(signer->former[i].retired_at, TICKET_LIFE_SECONDS, now) &&
            signature_remove(signer->former[i].key, subject, now, TICKET_LIFE_SECONDS, &ticket->destination, NULL))
            return true;
    return signature_remove(signer->key, subject, now, TICKET_LIFE_SECONDS, &ticket->destination, err);
}

static Destination *follow_own(keyring *keys, arena *pool, Ticket *ticket, int64_t now, GError **err)
{
    struct site_keys own;

    keyring_own(keys, &own);
    const struct pin signer = site_keys_as_pin(&own);
    return check_signature(&signer, pool, ticket, now, err)
               ? open_destination(&own, pool, ticket->destination, now, err)
               : NULL;
}

static Destination *follow_peers(keyring *keys, const struct peer *peer, arena *pool, Ticket *ticket, int64_t now,
                                 GError **err)
{
    struct pin signer;

    if (!keyring_pin(keys, peer->site, &signer, err) || !check_signature(&signer, pool, ticket, now, err) ||
        !check_relay(peer, err))
        return NULL;
    Destination *other_relay = PB_NEW(pool, destination);
    other_relay->host = arena_strdup(pool, peer->relay_host);
    other_relay->port = peer->relay_port;
    return other_relay;
}

Destination *ticket_follow(const struct ticket_authority *authority, arena *pool, ProtobufCBinaryData packed,
                           int64_t now, bool *pass_on, GError **err)
{
    const char *site = keyring_site(authority->keys);
    Ticket *ticket = pb_unpack(pool, &ticket__descriptor, packed, err);
    if (!ticket)
        return NULL;

    *pass_on = g_str_equal(ticket->to_site, site);
    const struct peer *peer = peers_named(authority->trusted, *pass_on ? ticket->from_site : ticket->to_site);
    if (!peer || !(*pass_on || g_str_equal(ticket->from_site, site))) {
        error_set(err, ERR__DENIED, "the ticket is not between this site and one that it trusts");
        return NULL;
    }
    return *pass_on ? follow_peers(authority->keys, peer, pool, ticket, now, err)
                    : follow_own(authority->keys, pool, ticket, now, err);
}
