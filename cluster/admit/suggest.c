#include "cluster/admit/suggest.h"

#include "cluster/node/machine.h"
#include "cluster/policy/state.h"
#include "common/base/each.h"
#include "common/text/suggestion.h"

bool suggest_partition(const struct core *core, const Caller *caller, const char *typed, GError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    EACH_ITEM (const struct partition, partition, core->machine->partitions)
        if (!partition_hides_from(partition, caller))
            g_string_append_printf(names, "%s,", partition->conf->name);
    return suggest(err, typed, names->str);
}

static bool suggest_in_lower_case(GError **err, const char *typed, const GString *names)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    return suggest(err, lower, names->str);
}

bool suggest_policy(const struct core *core, const Caller *caller, const char *owner, const JobSpec *spec, GError **err)
{
    const struct policy_index *policy_index = core->policy->policy_index;
    const Err code = err ? error_code(*err) : ERR__INTERNAL;
    g_autoptr(GString) names = g_string_new(NULL);

    if (code == ERR__INVALID_QOS && spec->qos) {
        EACH_VALUE (const Qos, qos, policy_index->qos)
            g_string_append_printf(names, "%s,", qos->name);
        return suggest_in_lower_case(err, spec->qos, names);
    }
    if (code != ERR__INVALID_ACCOUNT || !spec->account || g_strcmp0(caller_person(caller), owner) != 0)
        return false;
    for (const struct tree_node *node = g_hash_table_lookup(policy_index->tree->by_user, owner); node;
         node = node->next_of_user)
        g_string_append_printf(names, "%s,", node->association->account);
    return suggest_in_lower_case(err, spec->account, names);
}
