#include "dbd/admin/check.h"

#include <string.h>

#include "common/base/limits.h"
#include "common/text/list.h"
#include "dbd/catalog/tree.h"
#include "dbd/catalog/value.h"

/* An association that has no node is in a cycle, beneath one, or too deep. Blame one that the edit moved or added. */
static bool check_placed(policy_catalog *catalog, GError **err)
{
    const struct record *culprit = NULL;

    EACH_RECORD (record, catalog->records[KIND_ASSOCIATION])
        if (!record->node &&
            (!culprit || (record_differs(record, ATTR_PARENT) && !record_differs(culprit, ATTR_PARENT))))
            culprit = record;
    if (!culprit)
        return true;
    catalog->line = culprit->line;

    const char *account = culprit->values[ATTR_ACCOUNT];
    const struct record *above = culprit;
    for (size_t steps = 0; steps < catalog->records[KIND_ASSOCIATION]->len && above && !above->node; steps++)
        above = catalog_account_on(catalog, culprit->values[ATTR_CLUSTER], tree_account_above(above->values));
    if (above && above->node)
        return error_set(err, ERR__TOO_LARGE, "account \"%s\" would make the tree more than %d levels deep", account,
                         MAX_TREE_DEPTH);
    return error_set(err, ERR__BAD_INPUT, "cannot put account \"%s\" under \"%s\": that would make a cycle", account,
                     culprit->values[ATTR_PARENT]);
}

/* More than its part of a Policy message takes. */
static size_t weight_of(const char *const *values)
{
    size_t bytes = 16;

    for (enum attribute attribute = 0; attribute < STORED_ATTRIBUTES; attribute++)
        if (values[attribute] && attribute != ATTR_CLUSTER)
            bytes += 4 + strlen(values[attribute]) * (attribute < ATTR_SHARES ? 1 : 2);
    return bytes;
}

/* A controller gets its policy in one message. */
static bool check_size(const policy_catalog *catalog, const struct assoc_node *first, GError **err)
{
    static const enum kind sent_to_all[] = {KIND_QOS, KIND_USER, KIND_COORDINATOR, KIND_WCKEY, KIND_ALLOCATION};
    size_t shared = 0;
    size_t bytes = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(sent_to_all); i++)
        EACH_RECORD (record, catalog->records[sent_to_all[i]])
            shared += weight_of(record->values);
    EACH_NODE(node, first)
    {
        bytes = (node->parent ? bytes : shared) + weight_of(node->effective);
        if (bytes > MAX_MESSAGE_BYTES)
            return error_set(err, ERR__TOO_LARGE, "the policy of cluster \"%s\" would exceed %d MiB",
                             node->effective[ATTR_CLUSTER], MAX_MESSAGE_BYTES >> 20);
    }
    return true;
}

static bool preempts_itself(const policy_catalog *catalog, const struct record *qos)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) reached = g_ptr_array_new();

    g_ptr_array_add(reached, (void *)qos);
    EACH_ITEM (const struct record, next, reached) {
        g_autoptr(GPtrArray) names = list_split(next->values[ATTR_PREEMPT]);

        EACH_ITEM (const char, name, names) {
            struct record *victim = catalog_named(catalog, KIND_QOS, name);

            if (g_hash_table_add(seen, victim))
                g_ptr_array_add(reached, victim);
        }
    }
    return g_hash_table_contains(seen, qos);
}

static bool mentions(const struct record *record, enum attribute attribute, const struct record *deleted, arena *pool)
{
    const char *name = deleted->values[ATTR_NAME];

    if (deleted->kind == KIND_QOS)
        return (attribute == ATTR_DEFAULT_QOS || attribute == ATTR_ALLOCATION_QOS || attribute == ATTR_EXHAUSTED) &&
               list_contains(record->values[attribute], name);
    return attributes[attribute].type == VALUE_TRES && record->values[attribute] &&
           tres_find(value_resources(pool, record->values[attribute]), name);
}

static bool check_unused(const policy_catalog *catalog, const struct record *deleted, enum kind kind, GError **err)
{
    EACH_RECORD (record, catalog->records[kind])
        EACH_STORED (attribute, kind)
            if (mentions(record, attribute, deleted, catalog->pool))
                return error_set(err, ERR__BAD_INPUT, "cannot delete %s \"%s\": it is in the %s of %s \"%s\"",
                                 kinds[deleted->kind].noun, deleted->values[ATTR_NAME], attributes[attribute].name,
                                 kinds[kind].noun, record_subject(catalog->pool, record));
    return true;
}

static bool check_names(const policy_catalog *catalog, const struct record *record, enum attribute attribute,
                        enum kind kind, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(record_differs(record, attribute) ? record->values[attribute] : NULL);

    EACH_ITEM (const char, name, names)
        if (!catalog_require(catalog, kind, name, err))
            return error_prefix(err, "bad %s", attributes[attribute].name);
    return true;
}

static bool check_allocation(const policy_catalog *catalog, const struct record *allocation, GError **err)
{
    const char *const *values = allocation->values;

    if (!values[ATTR_HOURS] || value_hours(values[ATTR_HOURS]) < 0)
        return error_set(err, ERR__BAD_INPUT, "allocation \"%s\" needs Hours, of 0 or more", values[ATTR_ALLOCATION]);
    if (values[ATTR_OPENS] && values[ATTR_CLOSES] &&
        value_number(values[ATTR_CLOSES]) <= value_number(values[ATTR_OPENS]))
        return error_set(err, ERR__BAD_INPUT, "allocation \"%s\" must end after it starts", values[ATTR_ALLOCATION]);
    if (values[ATTR_EXHAUSTED] && list_contains(values[ATTR_ALLOCATION_QOS], values[ATTR_EXHAUSTED]))
        return error_set(err, ERR__BAD_INPUT, "bad Exhausted \"%s\": allocation \"%s\" pays for that QOS itself",
                         values[ATTR_EXHAUSTED], values[ATTR_ALLOCATION]);
    return check_names(catalog, allocation, ATTR_ALLOCATION_CLUSTERS, KIND_CLUSTER, err) &&
           check_names(catalog, allocation, ATTR_ALLOCATION_QOS, KIND_QOS, err) &&
           check_names(catalog, allocation, ATTR_EXHAUSTED, KIND_QOS, err);
}

static bool check_record(const policy_catalog *catalog, const struct record *record, GError **err)
{
    if (record->is_deleted)
        return (record->kind != KIND_QOS && record->kind != KIND_TRES) ||
               (check_unused(catalog, record, KIND_ASSOCIATION, err) && check_unused(catalog, record, KIND_QOS, err) &&
                check_unused(catalog, record, KIND_ALLOCATION, err));
    if (record->kind == KIND_ALLOCATION)
        return check_allocation(catalog, record, err);
    if (record->kind == KIND_QOS && record_differs(record, ATTR_PREEMPT) && preempts_itself(catalog, record))
        return error_set(err, ERR__BAD_INPUT, "bad Preempt \"%s\": QOS \"%s\" would be in a preemption loop",
                         record->values[ATTR_PREEMPT], record->values[ATTR_NAME]);
    if (record->kind == KIND_CLUSTER && !record->values[ATTR_FEDERATION] != !record->values[ATTR_FEDERATION_STATE])
        return error_set(err, ERR__BAD_INPUT, "bad FedState for cluster \"%s\": it is %s a federation",
                         record->values[ATTR_CLUSTER], record->values[ATTR_FEDERATION] ? "in" : "not in");
    return true;
}

bool check_policy(policy_catalog *catalog, GError **err)
{
    const struct assoc_node *first = tree_build(catalog);

    EACH_ITEM (const struct record, record, catalog->touched) {
        catalog->line = record->line;
        if (!check_record(catalog, record, err))
            return false;
    }
    catalog->line = 0;
    return check_placed(catalog, err) && check_size(catalog, first, err);
}

static bool qos_have_changed(const struct assoc_node *node)
{
    for (; node; node = node->parent)
        if (record_differs(node->record, ATTR_QOS) || record_differs(node->record, ATTR_DEFAULT_QOS))
            return true;
    return false;
}

bool check_default_qos(const policy_catalog *catalog, GError **err)
{
    EACH_RECORD (record, catalog->records[KIND_ASSOCIATION]) {
        const char *qos = record->node->effective[ATTR_DEFAULT_QOS];

        if (qos && !list_contains(record->node->effective[ATTR_QOS], qos) && qos_have_changed(record->node))
            return error_set(err, ERR__BAD_INPUT, "association \"%s\" would not have access to its default QOS \"%s\"",
                             record_subject(catalog->pool, record), qos);
    }
    return true;
}
