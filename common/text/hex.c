/* libsodium's conversions, whose time does not depend on a secret's digits. */
#include "common/text/hex.h"

#include <sodium.h>
#include <string.h>

const char *hex_format(arena *pool, const void *bytes, size_t size)
{
    return sodium_bin2hex(arena_alloc(pool, 2 * size + 1), 2 * size + 1, bytes, size);
}

bool hex_parse(const char *text, void *bytes, size_t size)
{
    return strlen(text) == 2 * size && sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0;
}
