/* The associations as trees, one for each cluster, with what each inherits. */
#pragma once

#include "dbd/catalog/catalog.h"

enum {
    MAX_TREE_DEPTH = 64
};

struct assoc_node {
    struct record *record;
    struct assoc_node *parent;
    struct assoc_node *first_child; /* users come before accounts, each in order of name */
    struct assoc_node *sibling;
    struct assoc_node *next; /* in a walk of all the trees that takes each node after its parent */
    unsigned depth;
    unsigned left, right; /* those beneath it are numbered between these */
    const char *effective[STORED_ATTRIBUTES];
};

/* The start of that walk, in the catalog's pool, or NULL if there are no clusters. It gives each association its node,
 * or NULL if no root leads to it within MAX_TREE_DEPTH. */
struct assoc_node *tree_build(policy_catalog *catalog);

/* The account above an association: a user's own account, or an account's parent. NULL for root. */
const char *tree_account_above(const char *const *values);

/* EACH_NODE (node, first) */
#define EACH_NODE(name, first) for (const struct assoc_node *name = (first); (name); (name) = (name)->next)
