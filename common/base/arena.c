#include "common/base/arena.h"

#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 1024,
    LARGEST_BLOCK = 256 * 1024,
};

struct arena {
    GSList *blocks;
    char *next;
    size_t left;
    size_t block_size;
};

arena *arena_new(void)
{
    arena *pool = g_new0(arena, 1);
    pool->block_size = FIRST_BLOCK;
    return pool;
}

void arena_free(arena *pool)
{
    if (!pool)
        return;
    g_slist_free_full(pool->blocks, g_free);
    g_free(pool);
}

void *arena_adopt(arena *pool, void *memory)
{
    pool->blocks = g_slist_prepend(pool->blocks, memory);
    return memory;
}

void *arena_alloc(arena *pool, size_t size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > pool->left) {
        if (size > pool->block_size)
            return arena_adopt(pool, g_malloc0(size));
        pool->next = arena_adopt(pool, g_malloc(pool->block_size));
        pool->left = pool->block_size;
        pool->block_size = MIN(pool->block_size * 2, LARGEST_BLOCK);
    }
    void *memory = memset(pool->next, 0, size);
    pool->next += size;
    pool->left -= size;
    return memory;
}

void *arena_copy(arena *pool, const void *data, size_t size)
{
    void *copy = arena_alloc(pool, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(arena *pool, const char *text)
{
    return text ? arena_copy(pool, text, strlen(text) + 1) : NULL;
}

char *arena_printf(arena *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_adopt(pool, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return text;
}

/* The capacity is not stored: it is always the count rounded up to a power of two. */
void *arena_grow(arena *pool, void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;
    void *grown = arena_alloc(pool, MAX(count * 2, 1) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}
