/* Showing nodes, and taking them out of service and back. */
#include "cli/scontrol/actions.h"

#include "cli/option/keyword.h"
#include "common/base/each.h"
#include "common/client/fields/node.h"
#include "common/text/hostlist.h"
#include "common/text/suggestion.h"

/* Prints the nodes in the order of the names, and fails at the first that is missing. */
static bool print_named(struct session *session, const GPtrArray *names, const GPtrArray *nodes, GError **err)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const char *missing = NULL;

    EACH_ITEM (NodeView, node, nodes)
        g_hash_table_insert(by_name, (void *)node->name, node);
    EACH_ITEM (const char, name, names) {
        NodeView *node = g_hash_table_lookup(by_name, name);

        if (node)
            g_ptr_array_add(rows, node);
        else if (!missing)
            missing = name;
    }
    return session_print(session, "nodes", node_fields, rows, err) &&
           (!missing || error_set(err, ERR__NOT_FOUND, "Node %s not found", missing));
}

bool scontrol_show_node(struct session *session, char **words, GError **err)
{
    g_autofree char *list = g_strjoinv(",", words);
    g_autoptr(GPtrArray) names = hostlist_expand(list, err);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    struct source from = {0};

    if (!names || !session_connect(session, &from, err) || !listing_nodes(from, names, nodes, err))
        return false;
    return names->len ? print_named(session, names, nodes, err)
                      : session_print(session, "nodes", node_fields, nodes, err);
}

static const struct {
    const char *names;
    NodeUpdate__Change change;
} states[] = {
    {"dra*in|drained|draining", NODE_UPDATE__CHANGE__DRAIN},
    {"do*wn", NODE_UPDATE__CHANGE__DOWN},
    {"res*ume|id*le", NODE_UPDATE__CHANGE__RESUME},
    {"und*rain", NODE_UPDATE__CHANGE__UNDRAIN},
};

static bool set_state(NodeUpdate *update, const char *word, GError **err)
{
    __auto_type state = KEYWORD_FIND(word, states);

    if (!state)
        return error_set(err, ERR__BAD_INPUT,
                         "Invalid node state specified: \"%s\" is none of DRAIN, DOWN, RESUME, IDLE and UNDRAIN", word);
    PB_SET(update, change, state->change);
    return true;
}

static const struct key {
    const char *names;
    size_t text; /* the offset of a field that takes the value as it is, or 0 for the state */
} keys[] = {
    {"Node*Name", offsetof(NodeUpdate, nodes)},
    {"St*ate"},
    {"R*eason", offsetof(NodeUpdate, reason)},
};

const char *scontrol_node_keys(const char *suffix, arena *pool)
{
    return KEYWORD_LIST(keys, suffix, pool);
}

static bool set_key(NodeUpdate *update, struct keyword_pair pair, arena *pool, GError **err)
{
    const struct key *key = KEYWORD_FIND(pair.key, keys);

    if (!pair.value || pair.change)
        return error_set(err, ERR__BAD_INPUT, "Invalid input: \"%s\" needs \"=\" and a value", pair.key);
    if (!key) {
        error_set(err, ERR__UNSUPPORTED, "Update of this parameter is not supported: %s", pair.key);
        return suggest(err, pair.key, scontrol_node_keys("", pool));
    }
    if (!key->text)
        return set_state(update, pair.value, err);
    G_STRUCT_MEMBER(const char *, update, key->text) = pair.value;
    return true;
}

bool scontrol_update_node(struct session *session, char **words, GError **err)
{
    NodeUpdate update = NODE_UPDATE__INIT;

    for (; *words; words++) {
        if (!set_key(&update, keyword_split(*words, session->pool), session->pool, err))
            return false;
    }

    const bool takes_out = update.has_change &&
                           (update.change == NODE_UPDATE__CHANGE__DRAIN || update.change == NODE_UPDATE__CHANGE__DOWN);

    if (!update.has_change && !update.reason)
        return error_set(err, ERR__BAD_INPUT, "No changes specified");
    if (takes_out && (!update.reason || !*update.reason))
        return error_set(err, ERR__BAD_INPUT, "You must specify a reason when DOWNING or DRAINING a node");
    return session_call(session, VERB__NODE_UPDATE, &update, err) != NULL;
}
