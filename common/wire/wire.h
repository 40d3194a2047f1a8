/* The protocol between a command and fedd, without the socket. A command sends a credential and, without waiting,
 * its first sealed request. fedd sends a welcome and sealed replies, or a refusal. One request is open at a time. */
#pragma once

#include <sodium.h>

#include "common/base/pb.h"

enum wire_kind {
    WIRE_CREDENTIAL = 1, /* munge's text; its payload is a struct wire_secret */
    WIRE_WELCOME,        /* the header of fedd's secretstream */
    WIRE_REFUSAL,        /* a Failure, in the clear, because there is no key to seal it with */
    WIRE_TICKET,         /* a Ticket: the one frame that fedd's relay reads */
    WIRE_SEALED,         /* an Envelope; or, from fedd, nothing, to say that it is still waiting */
};

enum {
    WIRE_HEADER_BYTES = 5, /* the kind, then the size as 32 bits, big-endian */
    WIRE_KEEPALIVE_MS = 1000,
};

struct wire_header {
    enum wire_kind kind;
    size_t size;
};

/* Fails if the kind is unknown or the size is more than that kind allows. */
bool wire_parse_header(const uint8_t *bytes, struct wire_header *header, GError **err);

void wire_append(GByteArray *out, enum wire_kind kind, ProtobufCBinaryData content);

struct wire_secret {
    uint8_t request_key[crypto_secretstream_xchacha20poly1305_KEYBYTES];
    uint8_t request_header[crypto_secretstream_xchacha20poly1305_HEADERBYTES];
    uint8_t reply_key[crypto_secretstream_xchacha20poly1305_KEYBYTES];
};

struct wire_cipher {
    crypto_secretstream_xchacha20poly1305_state sending;
    crypto_secretstream_xchacha20poly1305_state receiving;
};

/* A command makes a fresh secret, and can read replies once it has been welcomed. */
void wire_start_command(struct wire_cipher *cipher, struct wire_secret *secret);
bool wire_take_welcome(struct wire_cipher *cipher, const struct wire_secret *secret, ProtobufCBinaryData welcome,
                       GError **err);

/* fedd takes the secret, and appends its welcome. */
void wire_start_fedd(struct wire_cipher *cipher, const struct wire_secret *secret, GByteArray *out);

void wire_append_sealed(GByteArray *out, struct wire_cipher *cipher, ProtobufCBinaryData content);

/* Replaces a sealed frame's content by what it holds, in pool. */
bool wire_unseal(struct wire_cipher *cipher, arena *pool, ProtobufCBinaryData *content, GError **err);
