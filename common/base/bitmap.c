/* Bitmaps. The bits past the size in the last word are always zero. */
#include "common/base/bitmap.h"

#include <string.h>

#define WORD_BITS 64

struct bitmap {
    size_t size;
    size_t word_count;
    uint64_t words[];
};

static uint64_t bit_of(size_t index)
{
    return UINT64_C(1) << index % WORD_BITS;
}

static uint64_t word_at(const bitmap *set, size_t word)
{
    return word < set->word_count ? set->words[word] : 0;
}

static size_t common_words(const bitmap *set, const bitmap *other)
{
    return MIN(set->word_count, other->word_count);
}

static void clear_past_size(bitmap *set)
{
    if (set->size % WORD_BITS != 0)
        set->words[set->word_count - 1] &= bit_of(set->size) - 1;
}

bitmap *bitmap_new(size_t size)
{
    const size_t word_count = (size + WORD_BITS - 1) / WORD_BITS;
    bitmap *set = g_malloc0(sizeof *set + word_count * sizeof(uint64_t));

    set->size = size;
    set->word_count = word_count;
    return set;
}

bitmap *bitmap_copy(const bitmap *set)
{
    return g_memdup2(set, sizeof *set + set->word_count * sizeof(uint64_t));
}

void bitmap_free(bitmap *set)
{
    g_free(set);
}

size_t bitmap_size(const bitmap *set)
{
    return set->size;
}

size_t bitmap_count(const bitmap *set)
{
    size_t count = 0;

    for (size_t word = 0; word < set->word_count; word++)
        count += __builtin_popcountll(set->words[word]);
    return count;
}

bool bitmap_is_empty(const bitmap *set)
{
    return bitmap_next(set, 0) == BITMAP_END;
}

bool bitmap_test(const bitmap *set, size_t index)
{
    return word_at(set, index / WORD_BITS) & bit_of(index);
}

size_t bitmap_next(const bitmap *set, size_t from)
{
    uint64_t wanted = ~(bit_of(from) - 1);

    for (size_t word = from / WORD_BITS; word < set->word_count; word++, wanted = UINT64_MAX)
        if (set->words[word] & wanted)
            return word * WORD_BITS + __builtin_ctzll(set->words[word] & wanted);
    return BITMAP_END;
}

size_t bitmap_last(const bitmap *set)
{
    for (size_t end = set->word_count; end > 0; end--)
        if (set->words[end - 1])
            return end * WORD_BITS - 1 - __builtin_clzll(set->words[end - 1]);
    return BITMAP_END;
}

void bitmap_set(bitmap *set, size_t index)
{
    g_assert(index < set->size);
    set->words[index / WORD_BITS] |= bit_of(index);
}

void bitmap_clear(bitmap *set, size_t index)
{
    g_assert(index < set->size);
    set->words[index / WORD_BITS] &= ~bit_of(index);
}

void bitmap_set_all(bitmap *set)
{
    memset(set->words, 0xff, set->word_count * sizeof(uint64_t));
    clear_past_size(set);
}

void bitmap_clear_all(bitmap *set)
{
    memset(set->words, 0, set->word_count * sizeof(uint64_t));
}

void bitmap_and(bitmap *set, const bitmap *other)
{
    const size_t count = common_words(set, other);

    for (size_t word = 0; word < count; word++)
        set->words[word] &= other->words[word];
    memset(set->words + count, 0, (set->word_count - count) * sizeof(uint64_t));
}

void bitmap_or(bitmap *set, const bitmap *other)
{
    for (size_t word = 0, count = common_words(set, other); word < count; word++)
        set->words[word] |= other->words[word];
    clear_past_size(set);
}

void bitmap_andnot(bitmap *set, const bitmap *other)
{
    for (size_t word = 0, count = common_words(set, other); word < count; word++)
        set->words[word] &= ~other->words[word];
}

bool bitmap_intersects(const bitmap *set, const bitmap *other)
{
    for (size_t word = 0; word < set->word_count; word++)
        if (set->words[word] & word_at(other, word))
            return true;
    return false;
}

bool bitmap_is_subset(const bitmap *set, const bitmap *other)
{
    for (size_t word = 0; word < set->word_count; word++)
        if (set->words[word] & ~word_at(other, word))
            return false;
    return true;
}
