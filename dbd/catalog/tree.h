/* The associations as trees, one for each cluster, with what each inherits. */
#pragma once

#include "dbd/catalog/catalog.h"

enum {
    MAX_TREE_DEPTH = 64
};

struct place {
    struct record *record;
    struct place *parent;
    struct place *first_child; /* users come before accounts, each in order of name */
    struct place *sibling;
    struct place *next; /* in a walk of all the trees that takes each place after its parent */
    unsigned depth;
    unsigned left, right; /* those beneath it are numbered between these */
    const char *effective[STORED_ATTRIBUTES];
};

/* The start of that walk, in the catalog's pool, or NULL if there are no clusters. It gives each association its place,
 * or NULL if no root leads to it within MAX_TREE_DEPTH. */
struct place *tree_build(catalog *all);

/* The account above an association: a user's own account, or an account's parent. NULL for root. */
const char *tree_account_above(const char *const *values);

/* EACH_PLACE (place, first) */
#define EACH_PLACE(name, first) for (const struct place *name = (first); (name); (name) = (name)->next)
