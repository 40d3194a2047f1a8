/* One version of the policy, indexed, with all that is derived from it. The next version starts a new index, and every
 * job is counted into that afresh, so nothing here has to follow a change to the tree. */
#pragma once

#include "common/base/arena.h"
#include "common/policy/people.h"
#include "common/policy/privacy.h"
#include "common/policy/tree.h"

struct policy_index {
    uint64_t edition;     /* tells what was derived from this index from what was derived from an earlier one */
    const Policy *policy; /* NULL until dbd has sent one */
    struct tree *tree;
    people *people;
    uint32_t top_association_priority;
    uint32_t top_qos_priority;
    bool limits_minutes; /* whether some job has met a limit on past use */

    GHashTable *qos; /* by name, like the next two */
    GHashTable *users;
    GHashTable *standings; /* of those who have been granted anything, and have asked for something */
    GHashTable *meters;
    GHashTable *bindings;
    unsigned bindings_kept; /* when the unused were last dropped */
    arena *pool;
};

/* Copies the policy, which may be NULL. */
struct policy_index *policy_index_new(const Policy *policy, uint64_t edition);
void policy_index_free(struct policy_index *policy_index);

/* NULL if there is none of that name, or name is NULL. */
const Qos *policy_index_qos(const struct policy_index *policy_index, const char *name);
const PolicyUser *policy_index_user(const struct policy_index *policy_index, const char *name);

/* False if qos is NULL. */
bool qos_has_flag(const Qos *qos, const char *flag);

/* 1 if qos is NULL. */
double qos_usage_factor(const Qos *qos);

/* Whether a repeated field of names holds this one, in any letter case. */
bool names_include(const char *const *names, size_t count, const char *name);
