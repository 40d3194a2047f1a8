#include "cli/review/proposal.h"

#include "cli/replay/comparison.h"
#include "cli/replay/machine.h"
#include "cli/spreadsheet/grants.h"
#include "common/text/duration.h"
#include "common/text/lines.h"

struct comparison {
    Review *review;
    const struct review_request *asked;
    client *link;
    arena *pool;
    ScenarioQuery proposal; /* without a cluster */
};

static bool read_shares(struct comparison *work, GError **err)
{
    AdminEdit *edit = work->proposal.proposal = PB_NEW(work->pool, admin_edit);
    g_autofree char *text = lines_read_file(work->asked->shares, GRANTS_MAX_BYTES, err);
    const char *unused;

    edit->action = ADMIN_EDIT__ACTION__LOAD;
    edit->file_name = work->asked->shares;
    if (!text || !grants_read(edit, text, work->pool, &unused, err))
        return false;
    for (size_t i = 0; i < edit->n_grants; i++)
        if (edit->grants[i]->shares || edit->grants[i]->parent)
            return true;
    return error_set(err, ERR__BAD_INPUT, "%s proposes nothing to replay: it has no Shares", edit->file_name);
}

static bool read_proposal(struct comparison *work, GError **err)
{
    const struct review_request *asked = work->asked;
    ScenarioQuery *proposal = &work->proposal;

    proposal->start_time = work->review->summary[0]->start_time;
    proposal->has_half_life = asked->half_life != NULL;
    if (asked->half_life && !duration_parse_seconds(asked->half_life, &proposal->half_life, err))
        return error_prefix(err, "--half-life");
    if (proposal->half_life == UNLIMITED)
        proposal->half_life = 0;
    return !asked->shares || read_shares(work, err);
}

static const Scenario *fetch_scenario(const struct comparison *work, ScenarioQuery query, const char *cluster,
                                      GError **err)
{
    query.cluster = cluster;
    return client_call(work->link, work->pool, (struct call){VERB__REVIEW_SCENARIO, .request = &query}, err);
}

static struct conf_source conf_for(const struct replay_machine *machine, const Scenario *scenario, arena *pool)
{
    return (struct conf_source){machine->path,
                                machine_conf_text(machine, scenario->policy->cluster, scenario->usage->half_life, pool),
                                .relocated = true};
}

/* A replay in which nothing runs would say that nobody gains or loses. */
static bool check_some_ran(const Fates *fates, const char *cluster, const struct replay_machine *machine, GError **err)
{
    for (size_t i = 0; i < fates->n_fates; i++)
        if (!fates->fates[i]->skipped)
            return true;
    return fates->n_fates == 0 || error_set(err, ERR__BAD_INPUT, "no job of cluster %s could run on %s; the first: %s",
                                            cluster, machine->description, fates->fates[0]->skipped);
}

static bool compare_cluster(const struct comparison *work, const ClusterFigures *cluster, GError **err)
{
    g_autoptr(arena) scratch = arena_new();
    ScenarioQuery as_it_is = SCENARIO_QUERY__INIT;
    struct replay_machine machine;

    as_it_is.start_time = work->proposal.start_time;
    const Scenario *proposed = fetch_scenario(work, work->proposal, cluster->cluster, err);
    const Scenario *today = proposed ? fetch_scenario(work, as_it_is, cluster->cluster, err) : NULL;
    if (!today || !machine_choose(cluster, work->asked->conf, work->link, work->pool, &machine, err))
        return false;

    g_autoptr(slurm_conf) conf = conf_load_source(conf_for(&machine, today, scratch), err);
    const struct replay_target setting = {conf, today->policy, machine.is_stand_in};
    const struct past_jobs *past =
        conf ? past_jobs_fetch(work->link, work->review->summary[0], setting, scratch, err) : NULL;
    g_autoptr(replay) before =
        past ? replay_run(today, past, conf_for(&machine, today, scratch), work->review, scratch, err) : NULL;
    g_autoptr(replay) after =
        before ? replay_run(proposed, past, conf_for(&machine, proposed, scratch), work->review, scratch, err) : NULL;
    if (!after || !check_some_ran(before->fates, cluster->cluster, &machine, err))
        return false;

    bool uses_fairshare = conf->priority.type == PRIORITY_MULTIFACTOR && conf->priority.weight_fairshare > 0;
    comparison_add_replay(work->review, before, after,
                          arena_printf(work->pool, "%s%s", machine.description,
                                       uses_fairshare ? "" : ", which gives fairshare no weight"),
                          work->pool);
    comparison_add_accounts(work->review, before, after, work->asked->accounts, work->pool);
    return true;
}

bool proposal_compare(Review *review, const struct review_request *asked, client *link, arena *pool, GError **err)
{
    struct comparison work = {review, asked, link, pool, SCENARIO_QUERY__INIT};
    size_t used = 0;

    for (size_t i = 0; i < review->n_clusters; i++)
        used += review->clusters[i]->cpu_hours > 0;
    if (used == 0)
        return error_set(err, ERR__NOT_FOUND, "no job ran in the period, so there is nothing to replay");
    if (used > 1 && asked->conf)
        return error_set(err, ERR__BAD_INPUT, "--conf describes one cluster: say which with --clusters");
    if (!read_proposal(&work, err))
        return false;
    for (size_t i = 0; i < review->n_clusters; i++)
        if (review->clusters[i]->cpu_hours > 0 && !compare_cluster(&work, review->clusters[i], err))
            return false;
    return true;
}
