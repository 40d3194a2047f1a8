/* Keeps values up to a total size, and drops those that have gone unused for longest. For one thread. */
#pragma once

#include <glib.h>

typedef struct bytes_cache bytes_cache;

bytes_cache *bytes_cache_new(size_t max_bytes);
void bytes_cache_free(bytes_cache *cache);

/* A reference of the caller's own, or NULL. */
GBytes *bytes_cache_get(bytes_cache *cache, const char *name);

/* For a name that it lacks. The value stays the caller's too. */
void bytes_cache_put(bytes_cache *cache, const char *name, GBytes *value);
