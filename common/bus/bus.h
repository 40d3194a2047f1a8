/* A daemon's connection to NATS. It may drop, delay and repeat messages, and reconnects for ever. */
#pragma once

#include <uv.h>

#include "common/base/pb.h"
#include "common/bus/address.h"
#include "proto/envelope.pb-c.h"

typedef struct bus bus;
struct conf;
struct keyring;
struct peers;

/* A message whose sender the bus has vouched for, and whose verb the role table lets that sender use. */
struct message {
    struct address from;
    bool is_broadcast;
    const Envelope *envelope;
    const void *body; /* unpacked, of the verb's type; NULL if it has none, and in a reply */
    arena *pool;      /* holds all of this; the receiver may build its answer there too */
};

/* All are called on the loop's thread. Only receive is required. */
struct bus_listener {
    void (*receive)(void *context, struct message *message); /* takes message->pool */
    void (*drained)(void *context);                          /* after each burst of messages */
    void (*connected)(void *context);                        /* first, again, or after losing messages */
    void *context;
    /* Nobody is listening there, so a message with this id did not arrive. The names are borrowed. */
    void (*absent)(void *context, struct address to, uint64_t id);
    /* In place of receive, for a message of another protocol. It has no body, and is borrowed. */
    void (*mismatched)(void *context, const struct message *message);
    /* bus_peers, or a key, has changed. */
    void (*peers_changed)(void *context);
};

/* For a daemon that can fetch its login and the site's authorities afresh. refresh is called when a server has refused
 * the one, or shown a certificate that is not from the other, on a thread of the bus's. It may block. The files are
 * read again when it returns, and it is called again, about once a second, for as long as that does not help. While
 * there are two authorities, it is also called after each connection. */
struct bus_refusal_handler {
    void (*refresh)(void *context);
    void *context;
};

struct bus_settings {
    const char *host; /* or a list of them: any one that answers will do */
    unsigned port;
    const char *logins; /* the folder of login files */
    struct address self;
    struct bus_refusal_handler on_refusal; /* optional */
};

/* instance tells a fedd or noded from its fellows, and is otherwise NULL. The result borrows from conf. */
struct bus_settings bus_settings_for(const struct conf *conf, enum role role, const char *instance);

/* Does not wait for the server. NULL, with err set, if the login or the authorities cannot be read. A refusal is waited
 * out, except that a daemon with no on_refusal exits if its login is refused from the start. */
bus *bus_open(uv_loop_t *loop, const struct bus_settings *settings, struct bus_listener listener, GError **err);

/* On the loop's thread. Whatever has not been delivered yet goes to this listener. */
void bus_listen(bus *link, struct bus_listener listener);

/* Sends what is queued and disconnects. The loop must run once more to finish. */
void bus_close(bus *link);

/* The sites that this one trusts now (common/auth/peers.h); none, for a node. On any thread. The caller owns a
 * reference: g_autoptr(peers). */
struct peers *bus_peers(const bus *link);

/* The site's keys and its peers' (common/bus/keyring.h). It lasts as long as the link. */
struct keyring *bus_keyring(const bus *link);

/* Why a peer's messages are being refused, as refusals_find has it. */
const char *bus_refusal(const bus *link, arena *pool, const char *site);

/* The sending calls are safe on any thread, and keep one thread's messages in order. */
void bus_send(bus *link, struct address to, const Envelope *envelope);

/* Likewise, for an envelope that another program has made: it keeps that one's release. False if it was certainly not
 * sent. */
bool bus_forward(bus *link, struct address to, const Envelope *envelope);

/* Returns once the server has taken all that was sent, or after a second or two. */
void bus_flush(bus *link);

/* A message that wants no reply. body is a protobuf message. */
void bus_tell(bus *link, struct address to, Verb verb, const void *body);

/* The reply to a request: a message of the verb's reply type (NULL if it has none), or the reason for failing. */
void bus_answer(bus *link, const struct message *request, const void *body);
void bus_refuse(bus *link, const struct message *request, const GError *reason);
