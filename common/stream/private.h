/* What the calling and the listening end of a stream share. */
#pragma once

#include "common/stream/seal.h"
#include "common/stream/stream.h"

struct dialer;

struct stream {
    uv_tcp_t socket;
    struct stream_handler handler;
    struct dialer *dialer; /* until it is connected */

    uint8_t key[SEAL_KEY_BYTES];
    uint8_t salt[SEAL_SALT_BYTES];
    struct seal sending;
    struct seal receiving;
    bool is_node; /* it takes orders, so it must know all that a frame says */
    bool has_refused;
    bool keyed;  /* the peer's salt has come */
    bool proven; /* and so has a frame sealed with the key */

    GByteArray *incoming;
    size_t filled;  /* of incoming, whose length is its capacity */
    GQueue waiting; /* frames sent before there were keys */
    size_t unsent;  /* bytes */
    bool congested;
    bool paused;
    bool finishing;
    bool ended;
    uv_shutdown_t shutdown;
};

stream *stream_new(uv_loop_t *loop, const uint8_t *key, struct stream_handler handler);

/* Starts the handshake, once the socket is connected. */
void stream_begin(stream *link);

/* Before that, sends bytes that are for a relay on the way. */
void stream_show_ticket(stream *link, GBytes *ticket);

/* Tells the handler, once. why is NULL for an orderly end. */
void stream_end(stream *link, const GError *why);

/* Gives up an attempt to connect, and frees it. */
void dialer_abandon(struct dialer *dialer);
