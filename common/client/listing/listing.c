/* Every page of a listing is a message whose first field is its rows, so one visitor serves them all. */
#include "common/client/listing/listing.h"

#include "common/base/each.h"
#include "common/text/list.h"
#include "proto/step.pb-c.h"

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

static uint32_t number_of(const ProtobufCMessageDescriptor *type, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(type, name)->id;
}

void listing_ask_for(JobQuery *query, const char *paths, arena *pool)
{
    g_autoptr(GPtrArray) items = list_split(paths);

    EACH_ITEM (char, item, items) {
        char *inner = item;
        const char *outer = strsep(&inner, ".");

        PB_ADD(pool, query, view_fields, number_of(&job_view__descriptor, outer));
        if (inner && g_str_equal(outer, "spec"))
            PB_ADD(pool, query, spec_fields, number_of(&job_spec__descriptor, inner));
    }
}

/* A page leaves out the spec of a job that has the same one as the job before it. */
static bool gather_jobs(void *rows, const void *page, GError **err)
{
    const JobPage *listed = page;

    for (size_t i = 1; i < listed->n_jobs; i++)
        if (!listed->jobs[i]->spec)
            listed->jobs[i]->spec = listed->jobs[i - 1]->spec;
    return gather(rows, page, err);
}

bool listing_jobs(struct source from, const JobQuery *query, GPtrArray *rows, GError **err)
{
    const struct call call = {VERB__JOB_LIST, from.cluster, query};

    return client_list(from.link, from.pool, call, gather_jobs, rows, err);
}

/* An origin names the clusters that are running its jobs, which have their steps. */
static bool gather_steps(void *context, const void *page, GError **err)
{
    GPtrArray **lists = context;
    const StepPage *steps = page;

    for (size_t i = 0; i < steps->n_holders; i++)
        if (!g_ptr_array_find_with_equal_func(lists[1], steps->holders[i], g_str_equal, NULL))
            g_ptr_array_add(lists[1], (void *)steps->holders[i]);
    return gather(lists[0], page, err);
}

bool listing_steps(struct source from, const JobQuery *query, GPtrArray *rows, GError **err)
{
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    const struct call call = {VERB__STEP_LIST, from.cluster, query};

    if (!client_list(from.link, from.pool, call, gather_steps, (GPtrArray *[]){rows, holders}, err))
        return false;
    JobQuery elsewhere = *query;
    elsewhere.filter = arena_copy(from.pool, query->filter, sizeof *query->filter);
    elsewhere.filter->origin = from.cluster ? from.cluster : client_local_cluster(from.link);
    PB_SET(elsewhere.filter, scope, JOB_FILTER__SCOPE__LOCAL);
    EACH_ITEM (const char, holder, holders)
        if (!list((struct source){from.link, holder, from.pool}, VERB__STEP_LIST, &elsewhere, rows, err))
            return false;
    return true;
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

bool listing_reservations(struct source from, GPtrArray *rows, GError **err)
{
    return list(from, VERB__RESERVATION_LIST, NULL, rows, err);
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
