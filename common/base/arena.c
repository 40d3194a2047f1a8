#include "common/base/arena.h"

#include <stdint.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    TIGHT_BLOCK = 384,
    FIRST_BLOCK = 1024,
    LARGEST_BLOCK = 256 * 1024,
};

struct block {
    struct block *earlier;
    char bytes[];
};

struct arena {
    struct block *blocks;
    GSList *adopted;
    char *next;
    size_t left;
    uint32_t block_size;
    uint32_t largest_block;
};

static arena *arena_with_blocks(uint32_t first, uint32_t largest)
{
    arena *pool = g_new(arena, 1);
    *pool = (arena){.block_size = first, .largest_block = largest};
    return pool;
}

arena *arena_new(void)
{
    return arena_with_blocks(FIRST_BLOCK, LARGEST_BLOCK);
}

void arena_free(arena *pool)
{
    if (!pool)
        return;
    for (struct block *block; (block = pool->blocks); g_free(block))
        pool->blocks = block->earlier;
    g_slist_free_full(pool->adopted, g_free);
    g_free(pool);
}

void *arena_adopt(arena *pool, void *memory)
{
    pool->adopted = g_slist_prepend(pool->adopted, memory);
    return memory;
}

static char *add_block(arena *pool, struct block *block)
{
    block->earlier = pool->blocks;
    pool->blocks = block;
    return block->bytes;
}

arena *arena_new_tight(void)
{
    return arena_with_blocks(TIGHT_BLOCK, TIGHT_BLOCK);
}

arena *arena_new_fitted(size_t size)
{
    arena *pool = arena_new_tight();
    pool->next = add_block(pool, g_malloc(sizeof(struct block) + size));
    pool->left = size;
    return pool;
}

size_t arena_rounded(size_t size)
{
    return (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

void *arena_alloc(arena *pool, size_t size)
{
    size = arena_rounded(size);
    if (size > pool->left) {
        if (size > pool->block_size / 2)
            return add_block(pool, g_malloc0(sizeof(struct block) + size));
        pool->next = add_block(pool, g_malloc(sizeof(struct block) + pool->block_size));
        pool->left = pool->block_size;
        pool->block_size = MIN(pool->block_size * 2, pool->largest_block);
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
