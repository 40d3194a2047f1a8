#include "cluster/job/past_owners.h"

#include <string.h>

#include "cluster/job/table.h"

enum {
    PAGE_IDS = 64
};

struct page {
    const char *users[PAGE_IDS]; /* interned */
};

struct past_owners {
    GHashTable *pages;   /* by id / PAGE_IDS */
    GHashTable *unsaved; /* the same keys and values */
};

struct past_owners *past_owners_new(void)
{
    struct past_owners *owners = g_new(struct past_owners, 1);
    *owners = (struct past_owners){g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL)};
    return owners;
}

void past_owners_free(struct past_owners *owners)
{
    g_hash_table_unref(owners->pages);
    g_hash_table_unref(owners->unsaved);
    g_free(owners);
}

/* Ids come round again, so a page that exists is kept true whatever the setting. */
void past_owners_keep(struct core *core, const struct job *job)
{
    struct past_owners *owners = core->jobs->past_owners;
    for (size_t i = 0; i < job->component_count; i++) {
        const uint32_t id = job->components[i].id;
        void *key = GUINT_TO_POINTER(id / PAGE_IDS);
        struct page *page = g_hash_table_lookup(owners->pages, key);
        if (!page && !(core->conf->private_data & PRIVATE_JOBS))
            continue;
        if (!page)
            g_hash_table_insert(owners->pages, key, page = g_new0(struct page, 1));
        page->users[id % PAGE_IDS] = g_intern_string(job_owner(job));
        g_hash_table_insert(owners->unsaved, key, page);
    }
}

const char *past_owners_find(const struct core *core, uint32_t id)
{
    const struct page *page = g_hash_table_lookup(core->jobs->past_owners->pages, GUINT_TO_POINTER(id / PAGE_IDS));
    return page ? page->users[id % PAGE_IDS] : NULL;
}

static gboolean save_page(void *number, void *item, void *context)
{
    const struct page *page = item;
    struct batch *batch = context;
    OwnersRecord record = OWNERS_RECORD__INIT;
    for (size_t i = 0; i < PAGE_IDS; i++)
        PB_ADD(batch->pool, &record, users, page->users[i] ? page->users[i] : "");
    batch_put(batch, RECORD_PAST_OWNERS, batch_number_key(batch, GPOINTER_TO_UINT(number)), &record);
    return true;
}

void past_owners_save(struct core *core)
{
    g_hash_table_foreach_remove(core->jobs->past_owners->unsaved, save_page, core->batch);
}

bool past_owners_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const OwnersRecord *record = pb_unpack(pool, &owners_record__descriptor, value, err);
    uint64_t number;
    if (!record)
        return false;
    if (key.len != sizeof number || record->n_users != PAGE_IDS)
        return error_set(err, ERR__STORAGE, "malformed page of owners");
    memcpy(&number, key.data, sizeof number);
    struct page *page = g_new(struct page, 1);
    for (size_t i = 0; i < PAGE_IDS; i++)
        page->users[i] = *record->users[i] ? g_intern_string(record->users[i]) : NULL;
    g_hash_table_insert(core->jobs->past_owners->pages, GUINT_TO_POINTER(GUINT64_FROM_BE(number)), page);
    return true;
}
