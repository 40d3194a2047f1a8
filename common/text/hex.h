/* Keys and signatures as hexadecimal digits. */
#pragma once

#include <stdbool.h>

#include "common/base/arena.h"

/* In pool. */
const char *hex_format(arena *pool, const void *bytes, size_t size);

/* False unless the text is exactly that many bytes. */
bool hex_parse(const char *text, void *bytes, size_t size);
