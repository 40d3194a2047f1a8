/* A signed message is an Ed25519 signature, a big-endian time and the content. */
#include "common/auth/signature.h"

#include <sodium.h>
#include <string.h>

#include "common/auth/secret.h"

enum {
    PREFIX_BYTES = crypto_sign_BYTES + sizeof(int64_t),
    DIGEST_BYTES = crypto_generichash_BYTES_MAX,
};

bool signing_key_load(struct signing_key *key, const char *logins, GError **err)
{
    g_autofree char *path = g_build_filename(logins, SIGNING_KEY_FILE, NULL);
    g_autofree char *digits = secret_read(path, err);
    uint8_t seed[crypto_sign_SEEDBYTES];

    if (!digits)
        return false;
    if (sodium_init() < 0)
        return error_set(err, ERR__SYSTEM, "could not start libsodium");
    sodium_hex2bin(seed, sizeof seed, digits, strlen(digits), NULL, NULL, NULL);
    crypto_sign_seed_keypair(key->public, key->secret, seed);
    return true;
}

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
    const size_t size = PREFIX_BYTES + content.len;
    const int64_t stamp = GINT64_TO_BE(now);
    uint8_t *message = g_malloc(size);
    uint8_t digest[DIGEST_BYTES];

    memcpy(message + crypto_sign_BYTES, &stamp, sizeof stamp);
    memcpy(message + PREFIX_BYTES, content.data, content.len);
    digest_message(digest, subject, message, size);
    crypto_sign_detached(message, NULL, digest, sizeof digest, key->secret);
    return g_bytes_new_take(message, size);
}

bool signature_remove(const uint8_t *public_key, const char *subject, int64_t now, int life,
                      ProtobufCBinaryData *message, GError **err)
{
    uint8_t digest[DIGEST_BYTES];
    int64_t stamp = 0;

    if (message->len < PREFIX_BYTES)
        return error_set(err, ERR__CREDENTIAL, "it is not signed");
    digest_message(digest, subject, message->data, message->len);
    if (crypto_sign_verify_detached(message->data, digest, sizeof digest, public_key) != 0)
        return error_set(err, ERR__CREDENTIAL, "it is not signed with the key that is pinned for its site");

    memcpy(&stamp, message->data + crypto_sign_BYTES, sizeof stamp);
    stamp = GINT64_FROM_BE(stamp);
    if (stamp < now - life || stamp > now + life)
        return error_set(err, ERR__CREDENTIAL, "its time is more than %d seconds from this host's clock", life);
    message->data += PREFIX_BYTES;
    message->len -= PREFIX_BYTES;
    return true;
}
