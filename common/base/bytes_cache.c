#include "common/base/bytes_cache.h"

struct bytes_cache {
    GHashTable *entries; /* by name */
    GQueue by_use;       /* the latest last */
    size_t bytes;
    size_t max_bytes;
};

struct entry {
    GList link;
    char *name;
    GBytes *value;
};

static void entry_free(void *item)
{
    struct entry *entry = item;

    g_bytes_unref(entry->value);
    g_free(entry->name);
    g_free(entry);
}

bytes_cache *bytes_cache_new(size_t max_bytes)
{
    bytes_cache *cache = g_new0(bytes_cache, 1);

    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    cache->max_bytes = max_bytes;
    return cache;
}

void bytes_cache_free(bytes_cache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

GBytes *bytes_cache_get(bytes_cache *cache, const char *name)
{
    struct entry *entry = g_hash_table_lookup(cache->entries, name);

    if (!entry)
        return NULL;
    g_queue_unlink(&cache->by_use, &entry->link);
    g_queue_push_tail_link(&cache->by_use, &entry->link);
    return g_bytes_ref(entry->value);
}

void bytes_cache_put(bytes_cache *cache, const char *name, GBytes *value)
{
    struct entry *entry = g_new(struct entry, 1);

    *entry = (struct entry){{.data = entry}, g_strdup(name), g_bytes_ref(value)};
    g_hash_table_insert(cache->entries, entry->name, entry);
    g_queue_push_tail_link(&cache->by_use, &entry->link);
    cache->bytes += g_bytes_get_size(value);
    while (cache->bytes > cache->max_bytes) {
        const struct entry *oldest = g_queue_pop_head_link(&cache->by_use)->data;
        cache->bytes -= g_bytes_get_size(oldest->value);
        g_hash_table_remove(cache->entries, oldest->name);
    }
}
