#include "common/stream/seal.h"

#include <endian.h>
#include <glib.h>
#include <sodium.h>
#include <string.h>

struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

void seal_fill_random(void *bytes, size_t size)
{
    if (sodium_init() < 0)
        g_error("libsodium could not start");
    randombytes_buf(bytes, size);
}

void seal_start(struct seal *seal, const uint8_t *step_key, const uint8_t *sender_salt, const uint8_t *receiver_salt)
{
    uint8_t salts[2 * SEAL_SALT_BYTES];
    memcpy(mempcpy(salts, sender_salt, SEAL_SALT_BYTES), receiver_salt, SEAL_SALT_BYTES);
    crypto_generichash(seal->key, sizeof seal->key, salts, sizeof salts, step_key, SEAL_KEY_BYTES);
    seal->count = 0;
}

static struct nonce next_nonce(struct seal *seal)
{
    struct nonce nonce = {0};
    uint64_t count = htole64(seal->count++);
    memcpy(nonce.bytes, &count, sizeof count);
    return nonce;
}

void seal_close(struct seal *seal, uint8_t *data, size_t size)
{
    crypto_aead_chacha20poly1305_ietf_encrypt(data, NULL, data, size, NULL, 0, NULL, next_nonce(seal).bytes, seal->key);
}

bool seal_open(struct seal *seal, uint8_t *data, size_t size)
{
    return crypto_aead_chacha20poly1305_ietf_decrypt(data, NULL, NULL, data, size + SEAL_TAG_BYTES, NULL, 0,
                                                     next_nonce(seal).bytes, seal->key) == 0;
}
