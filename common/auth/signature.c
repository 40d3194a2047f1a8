/* A signed message is an Ed25519 signature, a big-endian time and the content. */
#include "common/auth/signature.h"

#include <sodium.h>
#include <string.h>

enum {
    DIGEST_BYTES = crypto_generichash_BYTES_MAX
};

static void digest_message(uint8_t digest[DIGEST_BYTES], const char *subject, const uint8_t *message, size_t size)
{
    crypto_generichash_state state;

    crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
    crypto_generichash_update(&state, (const uint8_t *)subject, strlen(subject) + 1);
    crypto_generichash_update(&state, message + crypto_sign_BYTES, size - crypto_sign_BYTES);
    crypto_generichash_final(&state, digest, DIGEST_BYTES);
}

GBytes *signature_add(const struct signing_key *key, const char *subject, int64_t now, ProtobufCBinaryData content)
{
    const size_t size = SIGNED_PREFIX_BYTES + content.len;
    const int64_t stamp = GINT64_TO_BE(now);
    uint8_t *message = g_malloc(size);
    uint8_t digest[DIGEST_BYTES];

    memcpy(message + crypto_sign_BYTES, &stamp, sizeof stamp);
    memcpy(message + SIGNED_PREFIX_BYTES, content.data, content.len);
    digest_message(digest, subject, message, size);
    crypto_sign_detached(message, NULL, digest, sizeof digest, key->secret);
    return g_bytes_new_take(message, size);
}

bool signature_remove(const uint8_t *public_key, const char *subject, int64_t now, int life,
                      ProtobufCBinaryData *message, GError **err)
{
    uint8_t digest[DIGEST_BYTES];
    int64_t stamp = 0;

    if (message->len < SIGNED_PREFIX_BYTES)
        return error_set(err, ERR__CREDENTIAL, "it is not signed");
    digest_message(digest, subject, message->data, message->len);
    if (crypto_sign_verify_detached(message->data, digest, sizeof digest, public_key) != 0)
        return error_set(err, ERR__CREDENTIAL, "it is not signed with the key that is pinned for its site");

    memcpy(&stamp, message->data + crypto_sign_BYTES, sizeof stamp);
    stamp = GINT64_FROM_BE(stamp);
    if (stamp < now - life || stamp > now + life)
        return error_set(err, ERR__CREDENTIAL, "its time is more than %d seconds from this host's clock", life);
    message->data += SIGNED_PREFIX_BYTES;
    message->len -= SIGNED_PREFIX_BYTES;
    return true;
}
