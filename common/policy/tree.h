/* One cluster's associations as a tree, with look-ups by name. */
#pragma once

#include "common/policy/names.h"
#include "proto/policy.pb-c.h"

struct tree_node {
    const Association *association;
    size_t index; /* among the tree's nodes, so that callers can keep their own figures in arrays */
    unsigned depth;
    struct tree_node *parent;       /* NULL in root */
    struct tree_node *next_of_user; /* the same user's next association */
    struct policy_names names;
};

struct tree {
    size_t count;
    struct tree_node *nodes; /* each after its parent */
    GHashTable *by_names;
    GHashTable *by_user;
};

/* Borrows the policy, which must outlive the tree. */
struct tree *tree_new(const Policy *policy);
void tree_free(struct tree *tree);
typedef struct tree association_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(association_tree, tree_free)

/* The association with just these names, or NULL. An account's own has no user and no partition. */
const struct tree_node *tree_find(const struct tree *tree, const char *account, const char *user,
                                  const char *partition);

/* The one that a user's job in a partition falls under: that for the partition, or else the general one. */
const struct tree_node *tree_find_for_job(const struct tree *tree, const char *account, const char *user,
                                          const char *partition);

/* The one that use made under these names on any cluster counts towards. Partitions differ between clusters, so
 * this falls back on any association of the user in the account. */
const struct tree_node *tree_find_for_usage(const struct tree *tree, struct policy_names names);

/* NULL if the user has none on this cluster. */
const char *tree_default_account(const struct tree *tree, const char *user);
