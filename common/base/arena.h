/* Memory that is freed all at once: a request, its reply and whatever was built along the way. */
#pragma once

#include <glib.h>

typedef struct arena arena;

arena *arena_new(void);

/* For one of many that last long: it wastes less memory, and asks for more of it more often. */
arena *arena_new_tight(void);

/* A tight arena that begins with room for size bytes, and how much of that room an allocation takes. */
arena *arena_new_fitted(size_t size);
size_t arena_rounded(size_t size);

void arena_free(arena *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(arena, arena_free)

/* Zeroed, and aligned for any field of a message. */
void *arena_alloc(arena *pool, size_t size);
#define ARENA_NEW(pool, type, count) ((type *)arena_alloc(pool, sizeof(type) * (count)))

void *arena_copy(arena *pool, const void *data, size_t size);

/* NULL stays NULL. */
char *arena_strdup(arena *pool, const char *text);
char *arena_printf(arena *pool, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes memory from g_malloc, to be freed with the arena, and returns it. */
void *arena_adopt(arena *pool, void *memory);

/* Makes room for one more item in an array of count items that only this function has allocated. */
void *arena_grow(arena *pool, void *items, size_t count, size_t item_size);
