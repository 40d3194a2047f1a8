/* Links the associations, then walks down from each root. */
#include "dbd/catalog/tree.h"

#include "dbd/catalog/value.h"

struct walk {
    arena *pool;
    struct assoc_node **end;
    unsigned count;
};

const char *tree_account_above(const char *const *values)
{
    return values[values[ATTR_USER] ? ATTR_ACCOUNT : ATTR_PARENT];
}

static int compare_siblings(const void *left, const void *right)
{
    const struct assoc_node *first = *(const struct assoc_node *const *)left;
    const struct assoc_node *second = *(const struct assoc_node *const *)right;
    const bool first_is_user = first->record->values[ATTR_USER];
    const bool second_is_user = second->record->values[ATTR_USER];

    return first_is_user != second_is_user ? second_is_user - first_is_user
                                           : record_compare(&first->record, &second->record);
}

static void sort_siblings(struct assoc_node **first)
{
    if (!*first)
        return;
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();

    for (struct assoc_node *node = *first; node; node = node->sibling)
        g_ptr_array_add(siblings, node);
    g_ptr_array_sort(siblings, compare_siblings);
    EACH_ITEM (struct assoc_node, node, siblings) {
        *first = node;
        first = &node->sibling;
    }
    *first = NULL;
}

static void visit(struct walk *walk, struct assoc_node *node)
{
    node->depth = node->parent ? node->parent->depth + 1 : 0;
    if (node->depth > MAX_TREE_DEPTH)
        return;
    for (enum attribute attribute = ATTR_NAME; attribute < STORED_ATTRIBUTES; attribute++) {
        const char *own = node->record->values[attribute];
        const char *inherited = node->parent ? node->parent->effective[attribute] : NULL;

        if (own || inherited)
            node->effective[attribute] = value_inherit(walk->pool, attribute, own, inherited);
    }
    sort_siblings(&node->first_child);
    *walk->end = node;
    walk->end = &node->next;
    node->left = ++walk->count;
    for (struct assoc_node *child = node->first_child; child; child = child->sibling)
        visit(walk, child);
    node->right = ++walk->count;
}

/* Returns the roots, as siblings. */
static struct assoc_node *link_places(const policy_catalog *catalog, const GPtrArray *associations)
{
    struct assoc_node *roots = NULL;

    EACH_ITEM (struct record, record, associations) {
        const char *above = tree_account_above(record->values);
        const struct record *parent = above ? catalog_account_on(catalog, record->values[ATTR_CLUSTER], above) : NULL;

        if (!parent && (above || !g_str_equal(record->values[ATTR_ACCOUNT], ROOT)))
            continue;
        struct assoc_node **siblings = parent ? &parent->node->first_child : &roots;
        record->node->parent = parent ? parent->node : NULL;
        record->node->sibling = *siblings;
        *siblings = record->node;
    }
    sort_siblings(&roots);
    return roots;
}

struct assoc_node *tree_build(policy_catalog *catalog)
{
    g_autoptr(GPtrArray) associations = g_ptr_array_new();
    struct assoc_node *first = NULL;
    struct walk walk = {catalog->pool, &first};

    EACH_RECORD (record, catalog->records[KIND_ASSOCIATION]) {
        record->node = ARENA_NEW(catalog->pool, struct assoc_node, 1);
        record->node->record = record;
        g_ptr_array_add(associations, record);
    }
    for (struct assoc_node *root = link_places(catalog, associations); root; root = root->sibling) {
        walk.count = 0;
        visit(&walk, root);
    }
    EACH_ITEM (struct record, record, associations)
        if (!record->node->left)
            record->node = NULL;
    return first;
}
