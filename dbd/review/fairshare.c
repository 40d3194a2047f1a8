/* Fairshare over time: what sshare --at gives for each sample, that is, past use under today's shares. */
#include "dbd/review/builder.h"

#include "common/base/each.h"
#include "dbd/share/table.h"

static bool sample_moment(const struct review_builder *builder, const struct reviewed_cluster *cluster,
                          struct share_table *table, int64_t when, GError **err)
{
    g_autoptr(arena) scratch = arena_new();

    if (!share_table_compute_at(&(struct request){scratch, builder->request->conn}, when, table, err))
        return false;

    g_autofree double *factors = fairshare_mean_of_users(table->tree, table->shares);
    for (size_t i = 0; i < table->tree->count; i++) {
        struct policy_names names = table->tree->nodes[i].names;
        const struct project *project = names.user ? NULL : g_hash_table_lookup(builder->projects, names.account);

        if (!project || !project->is_shown || !project->figures->is_project || project->home != cluster ||
            factors[i] < 0)
            continue;
        Sample *sample = PB_NEW(builder->request->pool, sample);
        sample->name = project->figures->account;
        sample->time = when;
        sample->value = factors[i];
        PB_ADD(builder->request->pool, builder->review, fairshare, sample);
    }
    return true;
}

static bool sample_cluster(const struct review_builder *builder, const struct reviewed_cluster *cluster, GError **err)
{
    g_autoptr(arena) scratch = arena_new();
    g_auto(share_table) table = {0};
    /* A request of its own, whose notices and memory go with it. */
    struct request aside = {scratch, builder->request->conn, builder->request->conf,
                            .answer = PB_NEW(scratch, envelope)};

    if (!share_table_open(&aside, cluster->policy, false, &table, err))
        return false;
    for (size_t i = 1; i < builder->review->n_cuts; i++)
        if (!sample_moment(builder, cluster, &table, builder->review->cuts[i], err))
            return false;
    return true;
}

bool review_add_fairshare(const struct review_builder *builder, GError **err)
{
    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters)
        if (cluster->policy && cluster->figures->used_hours > 0 && !sample_cluster(builder, cluster, err))
            return false;
    return true;
}
