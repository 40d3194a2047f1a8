#include "common/policy/fairshare.h"

#include <math.h>

/* Levels that differ by less than this part are a tie: rounding alone can part them that far. */
#define TIE_TOLERANCE 1e-12

/* The associations that divide an account's share. An account with fairshare=parent takes no part itself, and its
 * children compete in its place. */
struct family {
    const struct tree_node *head; /* the account whose share this node competes for; NULL for root */
    GPtrArray *members;           /* those who compete for this node's; NULL if none do */
    double member_shares;
    double member_usage;
};

struct reckoning {
    const struct tree *tree;
    const double *usage;
    struct family *families;
    struct fairshare *results;
};

static bool defers_to_parent(const struct tree_node *node)
{
    return node->parent && !node->association->has_shares;
}

static double part(double amount, double whole)
{
    return whole > 0 ? amount / whole : 0;
}

static void gather_families(const struct reckoning *work)
{
    for (size_t i = 0; i < work->tree->count; i++) {
        struct tree_node *node = &work->tree->nodes[i];
        if (!node->parent)
            continue;
        const struct tree_node *head =
            defers_to_parent(node->parent) ? work->families[node->parent->index].head : node->parent;
        work->families[i].head = head;
        if (defers_to_parent(node) && !node->association->user)
            continue;

        struct family *family = &work->families[head->index];
        if (!family->members)
            family->members = g_ptr_array_new();
        g_ptr_array_add(family->members, node);
        family->member_shares += node->association->shares;
        family->member_usage += work->usage[i];
    }
}

static double shares_among_siblings(const struct reckoning *work, const struct tree_node *node)
{
    const struct tree_node *head = work->families[node->index].head;
    return part(node->association->shares, work->families[head->index].member_shares);
}

/* An account that has moved brings its use along while its former parent keeps it too, so the members of a family
 * may have used more than its head. */
static double usage_among_siblings(const struct reckoning *work, const struct tree_node *node)
{
    size_t head = work->families[node->index].head->index;
    return part(work->usage[node->index], fmax(work->usage[head], work->families[head].member_usage));
}

/* The parent's ratio of use to shares, times the node's own among its siblings. The latter counts for less the
 * further the parent is off target the other way. */
static double depth_oblivious_ratio(double parent_ratio, double local_ratio)
{
    if (parent_ratio <= 0 || local_ratio <= 0)
        return 0;
    bool opposed = log(parent_ratio) * log(local_ratio) <= 0;
    return parent_ratio * pow(local_ratio, opposed ? 1 / (1 + pow(5 * log(parent_ratio), 2)) : 1);
}

static void weigh_classic(const struct reckoning *work, const struct tree_node *node, const ClusterSettings *settings)
{
    const struct tree_node *head = work->families[node->index].head;
    const struct fairshare *above = &work->results[head->index];
    struct fairshare *result = &work->results[node->index];
    double slice = defers_to_parent(node) ? 1 : shares_among_siblings(work, node);

    result->shares = above->shares * slice;
    if (defers_to_parent(node))
        result->effective_usage = above->effective_usage;
    else if (!head->parent)
        result->effective_usage = result->usage;
    else if (settings->depth_oblivious)
        result->effective_usage = result->shares * depth_oblivious_ratio(part(above->effective_usage, above->shares),
                                                                         part(usage_among_siblings(work, node), slice));
    else
        result->effective_usage = result->usage + (above->effective_usage - result->usage) * slice;
}

static void compute_classic(const struct reckoning *work, const ClusterSettings *settings)
{
    double dampening = MAX(settings->dampening_factor, 1);
    for (size_t i = 0; i < work->tree->count; i++) {
        struct fairshare *result = &work->results[i];
        if (work->tree->nodes[i].parent)
            weigh_classic(work, &work->tree->nodes[i], settings);
        result->factor = result->shares > 0 ? exp2(-result->effective_usage / result->shares / dampening) : 0;
    }
}

static void weigh_level(const struct reckoning *work, const struct tree_node *node)
{
    struct fairshare *result = &work->results[node->index];
    result->effective_usage = usage_among_siblings(work, node);
    if (defers_to_parent(node)) {
        result->shares = work->results[work->families[node->index].head->index].shares;
        result->level = INFINITY;
        return;
    }
    result->shares = shares_among_siblings(work, node);
    if (result->shares > 0)
        result->level = result->effective_usage > 0 ? result->shares / result->effective_usage : INFINITY;
}

struct ranking {
    const struct reckoning *work;
    size_t users;
    size_t ranked;
    size_t ahead;  /* how many users outrank the last one ranked */
    bool tie_open; /* the next user ties with that one */
};

static int by_falling_level(const void *left, const void *right, void *results)
{
    double first = ((struct fairshare *)results)[(*(struct tree_node *const *)left)->index].level;
    double second = ((struct fairshare *)results)[(*(struct tree_node *const *)right)->index].level;
    return (first < second) - (first > second);
}

static void rank_user(struct ranking *ranking, const struct tree_node *node)
{
    if (!ranking->tie_open)
        ranking->ahead = ranking->ranked;
    ranking->work->results[node->index].factor = (double)(ranking->users - ranking->ahead) / (double)ranking->users;
    ranking->ranked++;
    ranking->tie_open = true;
}

/* Moves *next past the rivals that tie with it. Ranks the users among them, and returns the members of the accounts
 * among them, who go on to compete as one family. */
static GPtrArray *rank_next_tie(struct ranking *ranking, const GPtrArray *rivals, size_t *next)
{
    const struct fairshare *results = ranking->work->results;
    GPtrArray *merged = g_ptr_array_new();
    double lowest_tied = results[((struct tree_node *)rivals->pdata[*next])->index].level * (1 - TIE_TOLERANCE);

    for (; *next < rivals->len; ++*next) {
        const struct tree_node *node = rivals->pdata[*next];
        GPtrArray *members = ranking->work->families[node->index].members;
        if (results[node->index].level < lowest_tied)
            break;
        if (node->association->user)
            rank_user(ranking, node);
        else if (members)
            g_ptr_array_extend(merged, members, NULL, NULL);
    }
    return merged;
}

/* Depth first, the best served last. A user who ties with an account ties with its best user. */
static void rank_family(struct ranking *ranking, GPtrArray *rivals) // NOLINT(misc-no-recursion): as deep as the tree
{
    g_ptr_array_sort_with_data(rivals, by_falling_level, ranking->work->results);
    for (size_t next = 0; next < rivals->len;) {
        size_t ranked_before = ranking->ranked;
        g_autoptr(GPtrArray) merged = rank_next_tie(ranking, rivals, &next);
        rank_family(ranking, merged);
        if (ranking->ranked > ranked_before)
            ranking->tie_open = false;
    }
}

static void compute_fair_tree(const struct reckoning *work)
{
    struct ranking ranking = {work};
    for (size_t i = 0; i < work->tree->count; i++) {
        if (work->tree->nodes[i].parent)
            weigh_level(work, &work->tree->nodes[i]);
        ranking.users += work->tree->nodes[i].association->user != NULL;
    }
    if (work->families[0].members)
        rank_family(&ranking, work->families[0].members);
}

struct fairshare *fairshare_compute(const struct tree *tree, const double *usage, const ClusterSettings *settings)
{
    if (tree->count == 0)
        return NULL;
    g_autofree struct family *families = g_new0(struct family, tree->count);
    struct reckoning work = {tree, usage, families, g_new0(struct fairshare, tree->count)};

    gather_families(&work);
    for (size_t i = 0; i < tree->count; i++)
        work.results[i].usage = fmin(part(usage[i], usage[0]), 1);
    work.results[0].shares = work.results[0].effective_usage = 1;
    if (settings->fair_tree)
        compute_fair_tree(&work);
    else
        compute_classic(&work, settings);

    for (size_t i = 0; i < tree->count; i++)
        g_clear_pointer(&families[i].members, g_ptr_array_unref);
    return work.results;
}

double *fairshare_mean_of_users(const struct tree *tree, const struct fairshare *shares)
{
    double *means = g_new0(double, tree->count);
    g_autofree unsigned *counts = g_new0(unsigned, tree->count);

    for (size_t i = 0; i < tree->count; i++) {
        for (const struct tree_node *node = &tree->nodes[i]; tree->nodes[i].names.user && node; node = node->parent) {
            means[node->index] += shares[i].factor;
            counts[node->index]++;
        }
    }
    for (size_t i = 0; i < tree->count; i++)
        means[i] = counts[i] ? means[i] / counts[i] : -1;
    return means;
}

bool fairshare_counts_cluster(const Policy *policy, const ClusterSettings *settings, const char *cluster,
                              uint32_t half_life)
{
    if (g_str_equal(cluster, policy->cluster))
        return true;
    for (size_t i = 0; i < policy->n_members; i++)
        if (g_str_equal(cluster, policy->members[i]->cluster))
            return !settings->local_usage && half_life == settings->half_life;
    return false;
}
