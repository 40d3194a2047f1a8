/* A set of small numbers, such as nodes or array tasks, with a size that is fixed when it is made. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct bitmap bitmap;

#define BITMAP_END SIZE_MAX

/* Empty, with room for the indexes below size. */
bitmap *bitmap_new(size_t size);
bitmap *bitmap_copy(const bitmap *set);
void bitmap_free(bitmap *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bitmap, bitmap_free)

size_t bitmap_size(const bitmap *set);
size_t bitmap_count(const bitmap *set);
bool bitmap_is_empty(const bitmap *set);

/* False for an index past the size. */
bool bitmap_test(const bitmap *set, size_t index);

/* The lowest member that is not below from, or BITMAP_END. */
size_t bitmap_next(const bitmap *set, size_t from);

/* The highest member, or BITMAP_END. */
size_t bitmap_last(const bitmap *set);

/* The index must be below the size. */
void bitmap_set(bitmap *set, size_t index);
void bitmap_clear(bitmap *set, size_t index);

void bitmap_set_all(bitmap *set);
void bitmap_clear_all(bitmap *set);

/* Sizes may differ: the first set keeps its own, and gains no index past it. */
void bitmap_and(bitmap *set, const bitmap *other);
void bitmap_or(bitmap *set, const bitmap *other);
void bitmap_andnot(bitmap *set, const bitmap *other);
bool bitmap_intersects(const bitmap *set, const bitmap *other);
bool bitmap_is_subset(const bitmap *set, const bitmap *other);

/* EACH_BIT (index, set): the members, in order. The loop may clear them. */
#define EACH_BIT(name, set) \
    for (size_t name = bitmap_next(set, 0); (name) != BITMAP_END; (name) = bitmap_next(set, (name) + 1))
