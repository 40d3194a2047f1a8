/* Frames, and the secretstream in each direction. */
#include "common/wire/wire.h"

#include <string.h>

#include "common/base/limits.h"

enum {
    SEAL_BYTES = crypto_secretstream_xchacha20poly1305_ABYTES,
    WELCOME_BYTES = crypto_secretstream_xchacha20poly1305_HEADERBYTES,
    MAX_CLEAR_BYTES = 4096,
};

bool wire_parse_header(const uint8_t *bytes, struct wire_header *header, GError **err)
{
    uint32_t size = 0;

    memcpy(&size, bytes + 1, sizeof size);
    *header = (struct wire_header){.kind = bytes[0], .size = GUINT32_FROM_BE(size)};
    if (header->kind < WIRE_CREDENTIAL || header->kind > WIRE_SEALED)
        return error_set(err, ERR__BAD_INPUT, "the other end does not speak Skerry's protocol");

    const size_t limit = header->kind == WIRE_SEALED ? MAX_MESSAGE_BYTES + MESSAGE_HEADROOM : MAX_CLEAR_BYTES;
    if (header->size > limit)
        return error_set(err, ERR__TOO_LARGE, "a frame of %zu bytes exceeds the limit of %zu", header->size, limit);
    return true;
}

/* Returns where the content goes. */
static uint8_t *append_header(GByteArray *out, enum wire_kind kind, size_t size)
{
    const uint32_t big_endian = GUINT32_TO_BE(size);
    const size_t start = out->len;

    g_byte_array_set_size(out, start + WIRE_HEADER_BYTES + size);
    out->data[start] = kind;
    return mempcpy(out->data + start + 1, &big_endian, sizeof big_endian);
}

void wire_append(GByteArray *out, enum wire_kind kind, ProtobufCBinaryData content)
{
    memcpy(append_header(out, kind, content.len), content.data, content.len);
}

void wire_start_command(struct wire_cipher *cipher, struct wire_secret *secret)
{
    randombytes_buf(secret, sizeof *secret);
    crypto_secretstream_xchacha20poly1305_init_push(&cipher->sending, secret->request_header, secret->request_key);
}

bool wire_take_welcome(struct wire_cipher *cipher, const struct wire_secret *secret, ProtobufCBinaryData welcome,
                       GError **err)
{
    if (welcome.len != WELCOME_BYTES)
        return error_set(err, ERR__BAD_INPUT, "the welcome is malformed");
    crypto_secretstream_xchacha20poly1305_init_pull(&cipher->receiving, welcome.data, secret->reply_key);
    return true;
}

void wire_start_fedd(struct wire_cipher *cipher, const struct wire_secret *secret, GByteArray *out)
{
    uint8_t *welcome = append_header(out, WIRE_WELCOME, WELCOME_BYTES);

    crypto_secretstream_xchacha20poly1305_init_push(&cipher->sending, welcome, secret->reply_key);
    crypto_secretstream_xchacha20poly1305_init_pull(&cipher->receiving, secret->request_header, secret->request_key);
}

void wire_append_sealed(GByteArray *out, struct wire_cipher *cipher, ProtobufCBinaryData content)
{
    uint8_t *sealed = append_header(out, WIRE_SEALED, content.len + SEAL_BYTES);

    crypto_secretstream_xchacha20poly1305_push(&cipher->sending, sealed, NULL, content.data, content.len, NULL, 0, 0);
}

bool wire_unseal(struct wire_cipher *cipher, arena *pool, ProtobufCBinaryData *content, GError **err)
{
    uint8_t *clear = arena_alloc(pool, content->len);

    if (crypto_secretstream_xchacha20poly1305_pull(&cipher->receiving, clear, NULL, NULL, content->data, content->len,
                                                   NULL, 0) != 0)
        return error_set(err, ERR__CREDENTIAL, "a frame was not sealed with the credential's key");
    *content = (ProtobufCBinaryData){.len = content->len - SEAL_BYTES, .data = clear};
    return true;
}
