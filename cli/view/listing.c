/* Every page of a listing is a message whose first field is its rows, so one visitor serves them all. */
#include "cli/view/listing.h"

static bool gather(void *rows, const void *page, GError **err G_GNUC_UNUSED)
{
    const ProtobufCFieldDescriptor *list = ((const ProtobufCMessage *)page)->descriptor->fields;
    const size_t count = G_STRUCT_MEMBER(const size_t, page, list->quantifier_offset);
    void **items = G_STRUCT_MEMBER(void **const, page, list->offset);

    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(rows, items[i]);
    return true;
}

static bool list(struct source from, Verb verb, const void *request, GPtrArray *rows, GError **err)
{
    return client_list(from.link, from.pool, (struct call){verb, from.cluster, request}, gather, rows, err);
}

bool listing_jobs(struct source from, const JobQuery *query, GPtrArray *rows, GError **err)
{
    return list(from, VERB__JOB_LIST, query, rows, err);
}

bool listing_steps(struct source from, const JobQuery *query, GPtrArray *rows, GError **err)
{
    return list(from, VERB__STEP_LIST, query, rows, err);
}

bool listing_nodes(struct source from, const GPtrArray *names, GPtrArray *rows, GError **err)
{
    NodeQuery query = NODE_QUERY__INIT;

    if (names) {
        query.n_names = names->len;
        query.names = (const char **)names->pdata;
    }
    return list(from, VERB__NODE_LIST, &query, rows, err);
}

bool listing_partitions(struct source from, GPtrArray *rows, GError **err)
{
    return list(from, VERB__PARTITION_LIST, NULL, rows, err);
}

const char *listing_partition_setting(const PartitionView *partition, const char *name)
{
    for (size_t i = 0; i < partition->n_settings; i++) {
        const Setting *setting = partition->settings[i];

        if (g_ascii_strcasecmp(setting->name, name) == 0)
            return g_strcmp0(setting->value, "(null)") == 0 ? NULL : setting->value;
    }
    return NULL;
}
