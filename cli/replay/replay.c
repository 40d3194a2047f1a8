#include "cli/replay/replay.h"

#include "cli/simulator/simulator.h"
#include "common/policy/decay.h"
#include "common/policy/fairshare.h"
#include "common/policy/usage.h"

void replay_free(replay *done)
{
    tree_free(done->tree);
    g_free(done->fairshare);
    g_free(done);
}

const struct tree_node *replay_association(const replay *done, size_t job)
{
    const SimulatedJob *submitted = done->past->plan.jobs[job];

    return submitted->spec->account
               ? tree_find_for_job(done->tree, submitted->spec->account, submitted->user, submitted->spec->partition)
               : NULL;
}

static void add_earlier_use(const replay *done, int64_t when, double *usage)
{
    const UsageCounters *counters = done->scenario->usage;

    for (size_t i = 0; i < counters->n_entries; i++) {
        const UsageEntry *entry = counters->entries[i];
        const struct tree_node *node = tree_find_for_usage(done->tree, usage_names(entry));

        if (node)
            usage[node->index] += decay_value_at((struct decay_counter){usage_value(entry, COUNTER_USAGE), entry->at},
                                                 when, counters->half_life);
    }
}

static void add_replayed_use(const replay *done, int64_t when, double *usage)
{
    for (size_t i = 0; i < done->fates->n_fates; i++) {
        const Fate *fate = done->fates->fates[i];

        if (fate->skipped || fate->start_time >= when)
            continue;
        int64_t end = MIN(fate->end_time, fate->start_time + done->past->plan.jobs[i]->run_seconds);
        double used =
            decay_span(done->past->rates[i], fate->start_time, MIN(end, when), when, done->scenario->usage->half_life);
        for (const struct tree_node *node = replay_association(done, i); node; node = node->parent)
            usage[node->index] += used;
    }
}

static double *mean_fairshare(const replay *done, const struct priority_conf *priority, const Review *review)
{
    ClusterSettings settings = CLUSTER_SETTINGS__INIT;
    double *means = g_new0(double, done->tree->count);

    settings.fair_tree = !(priority->flags & PRIORITY_NO_FAIR_TREE);
    settings.depth_oblivious = (priority->flags & PRIORITY_DEPTH_OBLIVIOUS) != 0;
    settings.dampening_factor = priority->dampening_factor;
    for (size_t cut = 1; cut < review->n_cuts; cut++) {
        g_autofree double *usage = g_new0(double, done->tree->count);

        add_earlier_use(done, review->cuts[cut], usage);
        add_replayed_use(done, review->cuts[cut], usage);
        g_autofree struct fairshare *shares = fairshare_compute(done->tree, usage, &settings);
        g_autofree double *factors = fairshare_mean_of_users(done->tree, shares);
        for (size_t i = 0; i < done->tree->count; i++)
            means[i] += factors[i] / (double)(review->n_cuts - 1);
    }
    return means;
}

replay *replay_run(const Scenario *scenario, const struct past_jobs *past, struct conf_source conf,
                   const Review *review, arena *pool, GError **err)
{
    g_autoptr(slurm_conf) parsed = conf_load_source(conf, err);
    SimulatedCluster *cluster = PB_NEW(pool, simulated_cluster);
    Simulation plan = past->plan;

    /* Each job runs where it did, and there is no dbd to lease it hours. */
    cluster->policy = arena_copy(pool, scenario->policy, sizeof *scenario->policy);
    cluster->policy->federation = NULL;
    cluster->policy->n_members = cluster->policy->n_allocations = 0;
    cluster->usage = scenario->usage;
    cluster->conf_path = conf.path;
    cluster->conf_text = conf.text;
    PB_ADD(pool, &plan, clusters, cluster);

    const Fates *fates = parsed ? simulator_run(&plan, pool, err) : NULL;
    if (!fates)
        return NULL;
    replay *done = g_new(replay, 1);
    *done = (replay){scenario, past, tree_new(scenario->policy), fates};
    done->fairshare = mean_fairshare(done, &parsed->priority, review);
    return done;
}
