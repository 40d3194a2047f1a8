/* The federation as one controller sees it, and giving up on a member. */
#include "cli/scontrol/actions.h"

#include <stdio.h>

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/table/json.h"
#include "common/text/list.h"
#include "proto/policy.pb-c.h"

static const char *const state_names[] = {
    [MEMBER__STATE__ACTIVE] = "ACTIVE",
    [MEMBER__STATE__INACTIVE] = "INACTIVE",
    [MEMBER__STATE__DRAIN] = "DRAIN",
    [MEMBER__STATE__DRAIN_REMOVE] = "DRAIN+REMOVE",
};

static const char *state_of(const Member *member)
{
    return member->state < G_N_ELEMENTS(state_names) ? state_names[member->state] : "UNKNOWN";
}

static json_t *member_in_json(const client *link, const Member *member, bool is_self)
{
    const ClusterEntry *entry = client_entry(link, member->cluster);
    json_t *features = json_array();

    for (size_t i = 0; i < member->n_features; i++)
        json_array_append_new(features, json_text(member->features[i]));
    return json_pack("{so so sI ss so sb sb}", "name", json_text(member->cluster), "site", json_text(entry->site), "id",
                     (json_int_t)member->number, "state", state_of(member), "features", features, "self", is_self,
                     "reachable", is_self || entry->reachable);
}

static bool print_json(const client *link, const Policy *policy)
{
    json_t *clusters = json_array();

    for (size_t i = 0; policy->federation && i < policy->n_members; i++)
        json_array_append_new(clusters, member_in_json(link, policy->members[i],
                                                       g_str_equal(policy->members[i]->cluster, policy->cluster)));
    json_print_document("federation",
                        json_pack("{so so}", "name", json_text(policy->federation), "clusters", clusters));
    return true;
}

static void print_member(const client *link, const Member *member, bool is_self)
{
    const ClusterEntry *entry = client_entry(link, member->cluster);
    g_autoptr(GPtrArray) features = g_ptr_array_new();

    for (size_t i = 0; i < member->n_features; i++)
        g_ptr_array_add(features, (void *)member->features[i]);

    g_autofree char *feature_list = list_join(features);

    printf("%-11s %s:%s ID:%u FedState:%s Features:%s", is_self ? "Self:" : "Sibling:", member->cluster,
           entry->site ? entry->site : "", member->number, state_of(member), feature_list);
    puts(is_self ? "" : entry->reachable ? " Reachable:Yes" : " Reachable:No");
}

bool scontrol_show_federation(struct session *session, char **words, GError **err)
{
    const Policy *policy =
        session_check_words(words, 0, err) ? session_call(session, VERB__MEMBER_LIST, NULL, err) : NULL;

    if (!policy || !client_directory(session->link, err))
        return false;
    if (session->json)
        return print_json(session->link, policy);
    if (!policy->federation)
        return true;
    printf("Federation: %s\n", policy->federation);
    for (int self = true; self >= false; self--)
        for (size_t i = 0; i < policy->n_members; i++)
            if (g_str_equal(policy->members[i]->cluster, policy->cluster) == self)
                print_member(session->link, policy->members[i], self);
    return true;
}

/* Each origin gives up its own jobs. */
bool scontrol_abandon(struct session *session, char **words, GError **err)
{
    struct source to = {0};
    HolderLost lost = HOLDER_LOST__INIT;

    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "no cluster was named");
    if (!session_check_words(words, 1, err) || !session_connect(session, &to, err))
        return false;

    g_autoptr(GPtrArray) named = client_clusters(to.link, *words, err);
    g_autoptr(GPtrArray) origins = named ? client_federation(to.link, err) : NULL;

    if (!origins)
        return false;
    lost.cluster = named->pdata[0];
    if (named->len > 1 || client_entry(to.link, lost.cluster)->reachable)
        return error_set(err, ERR__DISABLED, "\"%s\" is not one cluster that has stopped answering", *words);
    EACH_ITEM (const char, origin, origins) {
        if (g_str_equal(origin, lost.cluster) || (session->cluster_name && !g_str_equal(origin, to.cluster)))
            continue;

        const JobFailures *reply =
            client_call(to.link, to.pool, (struct call){VERB__HOLDER_ABANDON, origin, &lost}, err);

        if (!reply)
            return error_prefix(err, "cluster %s", origin);
        session_print_line(session, "%s gave up %u jobs on %s", origin, reply->done, lost.cluster);
    }
    return true;
}
