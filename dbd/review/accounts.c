/* Share against use over the account tree, and each project's top users. A committee decides about the tree as it is
 * today, so use follows an account that has moved. One that was deleted stays where it was when it ran. */
#include "dbd/review/builder.h"

#include "common/base/each.h"
#include "common/policy/usage.h"
#include "dbd/catalog/catalog.h"
#include "dbd/policy/policy.h"

enum {
    TOP_USERS = 5
};

void project_free(void *account)
{
    const struct project *project = account;

    g_ptr_array_unref(project->children);
    g_hash_table_unref(project->own_users);
    g_hash_table_unref(project->all_users);
}

static struct project *place_project(const struct review_builder *builder, const char *name, struct project *parent)
{
    struct project *project = g_hash_table_lookup(builder->projects, name);

    if (project)
        return project;
    project = ARENA_NEW(builder->request->pool, struct project, 1);
    *project = (struct project){PB_NEW(builder->request->pool, account_figures), parent, g_ptr_array_new(),
                                g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    project->figures->account = name;
    if (parent) {
        project->figures->parent = parent->figures->account;
        project->figures->depth = parent->figures->depth + 1;
        g_ptr_array_add(parent->children, project);
    }
    g_hash_table_insert(builder->projects, (void *)name, project);
    return project;
}

static struct project *project_of(const struct review_builder *builder, const struct tree_node *node)
{
    return g_hash_table_lookup(builder->projects, node->names.account);
}

static void count_use(const struct review_builder *builder, const db_rows *rows)
{
    arena *pool = builder->request->pool;
    struct project *project = place_project(builder, ROOT, NULL);
    size_t depth;
    const char **path = db_texts_in(pool, rows, 0, &depth);
    const char *name = db_text_in(pool, rows, 1);
    double hours = db_real(rows, 2) / SECONDS_PER_HOUR;

    for (size_t i = 0; i < depth; i++)
        project = place_project(builder, path[i], project);

    UserFigures *user = g_hash_table_lookup(project->own_users, name);
    if (!user) {
        user = PB_NEW(pool, user_figures);
        user->account = project->figures->account;
        user->user = name;
        g_hash_table_insert(project->own_users, (void *)name, user);
    }
    user->used_hours += hours;
    for (; project; project = project->parent) {
        project->figures->used_hours += hours;
        project->hours_here += hours;
        g_hash_table_add(project->all_users, (void *)name);
    }
}

static bool read_use(const struct review_builder *builder, const struct reviewed_cluster *cluster, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT account_path, user_name, sum(seconds * usage_factor) FROM"
                            " (SELECT charge, sum(seconds) AS seconds FROM "));
    sums_add_usage(sql, &cluster->ledger, builder->window);
    db_builder_add(sql, SQL(" AS parts WHERE resource = '" COUNTER_USAGE "' GROUP BY charge) AS sums"
                            " JOIN charges ON id = charge WHERE seconds > 0 GROUP BY 1, 2 ORDER BY 1, 2"));

    g_autoptr(db_rows) rows = sums_query(builder->request->conn, db_builder_statement(sql), err);
    while (rows && db_next(rows))
        count_use(builder, rows);
    EACH_VALUE (struct project, project, builder->projects) {
        if (project->hours_here > project->home_hours || (!project->home && cluster->figures->used_hours > 0)) {
            project->home = cluster;
            project->home_hours = project->hours_here;
        }
        project->hours_here = 0;
    }
    return rows != NULL;
}

/* By the index of a node: whether it takes a part from its siblings. An account does if it has users who could run
 * jobs. A user beside accounts, such as root under root, does only by running some. The caller frees the result. */
static bool *find_rivals(const struct review_builder *builder, const struct tree *tree)
{
    bool *is_rival = g_new0(bool, tree->count);

    for (const struct tree_node *user = tree->nodes; user < tree->nodes + tree->count; user++) {
        if (!user->names.user)
            continue;
        is_rival[user->index] = g_hash_table_contains(project_of(builder, user)->own_users, user->names.user);
        for (const struct tree_node *above = user->parent; above; above = above->parent)
            is_rival[above->index] = true;
    }
    return is_rival;
}

/* What lies beneath an account with fairshare=parent competes a level higher. */
static const struct tree_node *level_above(const struct tree_node *node)
{
    for (node = node->parent; node->parent && !node->association->has_shares;)
        node = node->parent;
    return node;
}

static void add_shares(const struct review_builder *builder, const struct reviewed_cluster *cluster,
                       const struct tree *tree)
{
    double total = builder->summary->used_hours;
    g_autofree bool *is_rival = find_rivals(builder, tree);
    g_autofree double *beneath = g_new0(double, tree->count);
    g_autofree double *percent = g_new0(double, tree->count);

    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (node->parent && is_rival[node->index])
            beneath[level_above(node)->index] += node->association->shares;
    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        struct project *project = project_of(builder, node);

        if (node->names.user || (node->parent && !node->association->has_shares))
            continue;
        if (!node->parent)
            percent[node->index] =
                100 * (total > 0 ? cluster->figures->used_hours / total : 1.0 / builder->clusters->len);
        else if (is_rival[node->index] && node->association->shares > 0)
            percent[node->index] =
                percent[level_above(node)->index] * node->association->shares / beneath[level_above(node)->index];
        PB_SET(project->figures, share_percent, project->figures->share_percent + percent[node->index]);
        if (node->parent && (project->home == cluster || !project->figures->has_shares))
            PB_SET(project->figures, shares, node->association->shares);
    }
}

/* NULL for a cluster that has been deleted, or that took no part in the period. */
static const Policy *policy_of(const struct review_builder *builder, Policy **policies,
                               const struct reviewed_cluster *cluster)
{
    if (cluster->figures->used_hours == 0 && builder->summary->used_hours > 0)
        return NULL;
    for (; *policies; policies++)
        if (g_str_equal((*policies)->cluster, cluster->entry->name))
            return *policies;
    return NULL;
}

static bool merge_trees(const struct review_builder *builder, GError **err)
{
    Policy **policies = policy_load_all(builder->request->conn, builder->request->pool, err);

    if (!policies)
        return false;
    place_project(builder, ROOT, NULL);
    EACH_ITEM (struct reviewed_cluster, cluster, builder->clusters) {
        cluster->policy = policy_of(builder, policies, cluster);

        g_autoptr(association_tree) tree = cluster->policy ? tree_new(cluster->policy) : NULL;
        for (size_t i = 0; tree && i < tree->count; i++)
            if (tree->nodes[i].parent)
                place_project(builder, tree->nodes[i].names.account, project_of(builder, tree->nodes[i].parent));
    }
    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters)
        if (!read_use(builder, cluster, err))
            return false;
    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters) {
        g_autoptr(association_tree) tree = cluster->policy ? tree_new(cluster->policy) : NULL;

        if (tree)
            add_shares(builder, cluster, tree);
    }
    return true;
}

static int by_use(const void *left, const void *right)
{
    const UserFigures *one = *(UserFigures *const *)left, *other = *(UserFigures *const *)right;

    if (one->used_hours != other->used_hours)
        return one->used_hours < other->used_hours ? 1 : -1;
    return strcmp(one->user, other->user);
}

static void list_top_users(const struct review_builder *builder, const struct project *project)
{
    g_autoptr(GPtrArray) users = g_ptr_array_new();

    EACH_VALUE (UserFigures, user, project->own_users)
        if (user->used_hours > 0)
            g_ptr_array_add(users, user);
    g_ptr_array_sort(users, by_use);
    g_ptr_array_set_size(users, (int)MIN(users->len, TOP_USERS));
    EACH_ITEM (UserFigures, user, users) {
        user->account_percent = 100 * user->used_hours / project->figures->used_hours;
        PB_ADD(builder->request->pool, builder->review, top_users, user);
    }
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct project *const *)left)->figures->account,
                  (*(struct project *const *)right)->figures->account);
}

static void list_projects(const struct review_builder *builder, struct project *project, bool is_chosen)
{
    AccountFigures *figures = project->figures;

    for (size_t i = 0; i < builder->query->n_accounts; i++)
        is_chosen |= g_str_equal(builder->query->accounts[i], figures->account);
    project->is_shown = is_chosen && (!builder->summary->is_restricted ||
                                      privileges_coordinates(builder->request->person, figures->account));
    figures->is_project = project->children->len == 0;
    figures->active_users = g_hash_table_size(project->all_users);
    figures->use_percent = figures->used_hours > 0 ? 100 * figures->used_hours / builder->summary->used_hours : 0;
    if (project->is_shown) {
        PB_ADD(builder->request->pool, builder->review, accounts, figures);
        list_top_users(builder, project);
    }
    g_ptr_array_sort(project->children, by_name);
    EACH_ITEM (struct project, child, project->children)
        list_projects(builder, child, is_chosen);
}

bool review_add_accounts(const struct review_builder *builder, GError **err)
{
    if (!merge_trees(builder, err))
        return false;
    list_projects(builder, place_project(builder, ROOT, NULL), builder->query->n_accounts == 0);
    for (size_t i = 0; i < builder->query->n_accounts; i++) {
        const struct project *project = g_hash_table_lookup(builder->projects, builder->query->accounts[i]);

        if (!project || !project->is_shown)
            return error_set(err, ERR__INVALID_ACCOUNT, "the clusters under review have no account \"%s\"%s",
                             builder->query->accounts[i],
                             builder->summary->is_restricted ? " that you coordinate" : "");
    }
    return true;
}
