/* Fairshare over time: what sshare --at gives for each sample, that is, past use under today's shares. */
#include "dbd/review/builder.h"

#include "common/base/each.h"
#include "dbd/share/table.h"

static bool sample_moment(const struct study *study, const struct studied_cluster *cluster, struct reckoning *reckoning,
                          int64_t when, GError **err)
{
    g_autoptr(arena) scratch = arena_new();

    if (!reckoning_move_to(&(struct request){scratch, study->request->link}, when, reckoning, err))
        return false;

    g_autofree double *factors = fairshare_mean_of_users(reckoning->tree, reckoning->shares);
    for (size_t i = 0; i < reckoning->tree->count; i++) {
        struct policy_names names = reckoning->tree->nodes[i].names;
        const struct project *project = names.user ? NULL : g_hash_table_lookup(study->projects, names.account);

        if (!project || !project->is_shown || !project->figures->is_project || project->home != cluster ||
            factors[i] < 0)
            continue;
        Sample *sample = PB_NEW(study->request->pool, sample);
        sample->name = project->figures->account;
        sample->time = when;
        sample->value = factors[i];
        PB_ADD(study->request->pool, study->review, fairshare, sample);
    }
    return true;
}

static bool sample_cluster(const struct study *study, const struct studied_cluster *cluster, GError **err)
{
    g_autoptr(arena) scratch = arena_new();
    g_auto(share_reckoning) reckoning = {0};
    /* A request of its own, whose notices and memory go with it. */
    struct request aside = {scratch, study->request->link, .answer = PB_NEW(scratch, envelope)};

    if (!reckoning_open(&aside, cluster->policy, false, &reckoning, err))
        return false;
    for (size_t i = 1; i < study->review->n_cuts; i++)
        if (!sample_moment(study, cluster, &reckoning, study->review->cuts[i], err))
            return false;
    return true;
}

bool study_fairshare(const struct study *study, GError **err)
{
    EACH_ITEM (const struct studied_cluster, cluster, study->clusters)
        if (cluster->policy && cluster->figures->used_hours > 0 && !sample_cluster(study, cluster, err))
            return false;
    return true;
}
