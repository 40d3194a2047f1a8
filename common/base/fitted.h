/* Arenas that are no larger than the messages which they are made to keep. */
#pragma once

#include "common/base/arena.h"

/* A tight arena that begins with room for size bytes. */
arena *arena_new_fitted(size_t size);

/* How much of that room an allocation takes, and about how much a pb_copy does. */
size_t arena_rounded(size_t size);
size_t pb_copy_size(const void *message);
