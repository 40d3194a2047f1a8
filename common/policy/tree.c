#include "common/policy/tree.h"

static void index_node(struct tree *tree, struct tree_node *node)
{
    const char *user = node->association->user;
    node->names = (struct policy_names){node->association->account, user, node->association->partition};
    g_hash_table_insert(tree->by_names, &node->names, node);
    if (user) {
        node->next_of_user = g_hash_table_lookup(tree->by_user, user);
        g_hash_table_insert(tree->by_user, (char *)user, node);
    }
}

struct tree *tree_new(const Policy *policy)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    struct tree *tree = g_new0(struct tree, 1);
    tree->count = policy->n_associations;
    tree->nodes = g_new0(struct tree_node, tree->count);
    tree->by_names = g_hash_table_new(policy_names_hash, policy_names_equal);
    tree->by_user = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < tree->count; i++) {
        const Association *association = policy->associations[i];
        struct tree_node *parent =
            association->has_parent ? g_hash_table_lookup(by_id, GUINT_TO_POINTER(association->parent)) : NULL;
        tree->nodes[i] = (struct tree_node){association, i, parent ? parent->depth + 1 : 0, parent};
        g_hash_table_insert(by_id, GUINT_TO_POINTER(association->id), &tree->nodes[i]);
        index_node(tree, &tree->nodes[i]);
    }
    return tree;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->by_names);
    g_hash_table_unref(tree->by_user);
    g_free(tree->nodes);
    g_free(tree);
}

const struct tree_node *tree_find(const struct tree *tree, const char *account, const char *user, const char *partition)
{
    return g_hash_table_lookup(tree->by_names, &(struct policy_names){account, user, partition});
}

const struct tree_node *tree_find_for_job(const struct tree *tree, const char *account, const char *user,
                                          const char *partition)
{
    const struct tree_node *node = partition ? tree_find(tree, account, user, partition) : NULL;
    return node ? node : tree_find(tree, account, user, NULL);
}

const struct tree_node *tree_find_for_usage(const struct tree *tree, struct policy_names names)
{
    const struct tree_node *node = tree_find_for_job(tree, names.account, names.user, names.partition);
    if (node || !names.user)
        return node;
    node = g_hash_table_lookup(tree->by_user, names.user);
    while (node && g_strcmp0(node->association->account, names.account) != 0)
        node = node->next_of_user;
    return node;
}

const char *tree_default_account(const struct tree *tree, const char *user)
{
    for (const struct tree_node *node = g_hash_table_lookup(tree->by_user, user); node; node = node->next_of_user)
        if (node->association->is_default)
            return node->association->account;
    return NULL;
}
