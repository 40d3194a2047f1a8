/* The cryptography of a stream. Each end first sends a random salt, so the keys of a connection depend on the
 * step's key and on both ends' choices: nothing recorded from one connection is of use in another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SEAL_KEY_BYTES = 32,
    SEAL_SALT_BYTES = 32,
    SEAL_TAG_BYTES = 16
};

/* One direction. */
struct seal {
    uint8_t key[SEAL_KEY_BYTES];
    uint64_t count;
};

void seal_fill_random(void *bytes, size_t size);
void seal_start(struct seal *seal, const uint8_t *step_key, const uint8_t *sender_salt, const uint8_t *receiver_salt);

/* Both work in place, on size bytes that are followed by a tag. */
void seal_close(struct seal *seal, uint8_t *data, size_t size);
bool seal_open(struct seal *seal, uint8_t *data, size_t size);
