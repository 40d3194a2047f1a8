#include "common/client/job/why.h"

#include "cli/command/command.h"

static void ask_there(client *link, Prospect *prospect, const WhyQuery *query, arena *pool)
{
    g_autoptr(GError) err = NULL;
    const Explanation *theirs = client_call(link, pool, (struct call){VERB__JOB_WHY, prospect->cluster, query}, &err);
    if (theirs && theirs->n_prospects > 0) {
        *prospect = *theirs->prospects[0];
        return;
    }
    bool is_absent = theirs || error_code(err) == ERR__INVALID_JOB;
    Cause *cause = PB_NEW(pool, cause);
    cause->reason = is_absent ? "NotOffered" : "ClusterUnreachable";
    cause->text = is_absent ? "it is not in that queue yet: older jobs are offered there first"
                            : arena_strdup(pool, err->message);
    PB_ADD(pool, prospect, causes, cause);
}

/* Only the cluster that runs a job knows what has suspended it. */
static void ask_holder(client *link, Explanation *answer, arena *pool)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = PB_NEW(pool, job_ref);
    query.job->id = answer->job->array ? answer->job->array->id : answer->job->id;
    if (answer->job->array)
        query.job->tasks = arena_printf(pool, "%u", answer->job->array->task);
    const Explanation *theirs =
        client_call(link, pool, (struct call){VERB__JOB_WHY, answer->job->cluster, &query}, NULL);
    if (theirs) {
        answer->causes = theirs->causes;
        answer->n_causes = theirs->n_causes;
    }
}

Explanation *gather_explanation(client *link, const char *origin, const WhyQuery *query, arena *pool, GError **err)
{
    Explanation *answer = client_call(link, pool, (struct call){VERB__JOB_WHY, origin, query}, err);
    if (answer && !answer->job) {
        error_set(err, ERR__INVALID_JOB, "job %u is only on offer to cluster \"%s\": ask its origin", query->job->id,
                  origin);
        return NULL;
    }
    client_skip_silent_clusters(link, true);
    if (answer && answer->job->state == JOB_STATE__SUSPENDED && answer->n_causes == 0)
        ask_holder(link, answer, pool);
    for (size_t i = 0; answer && i < answer->n_prospects; i++) {
        JobRef offered = JOB_REF__INIT;
        offered.id = answer->prospects[i]->ask_there;
        WhyQuery there = *query;
        there.job = &offered;
        if (answer->prospects[i]->ask_there)
            ask_there(link, answer->prospects[i], &there, pool);
    }
    client_skip_silent_clusters(link, false);
    return answer;
}

static size_t count_lasting(Cause *const *causes, size_t count)
{
    size_t lasting = 0;
    for (size_t i = 0; i < count; i++)
        lasting += causes[i]->lasting;
    return lasting;
}

static void note_lasting(const char *cluster, Cause *const *causes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (causes[i]->lasting)
            command_note("  %s%s%s (%s)", cluster, *cluster ? ": " : "", causes[i]->text, causes[i]->reason);
}

void gather_warn_if_hopeless(client *link, const char *origin, uint32_t id, arena *pool)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = PB_NEW(pool, job_ref);
    query.job->id = id;
    PB_SET(&query, brief, true);
    const Explanation *answer = gather_explanation(link, origin, &query, pool, NULL);
    if (!answer || answer->n_prospects == 0)
        return;
    bool has_hope = false;
    for (size_t i = 0; i < answer->n_prospects; i++)
        has_hope |= !answer->prospects[i]->hopeless;
    if (has_hope && count_lasting(answer->causes, answer->n_causes) == 0)
        return;

    command_note("warning: job %u cannot start as things are configured: see \"skerry why %u\"", id, id);
    note_lasting("", answer->causes, answer->n_causes);
    for (size_t i = 0; i < answer->n_prospects; i++) {
        const Prospect *prospect = answer->prospects[i];
        note_lasting(answer->n_prospects > 1 ? prospect->cluster : "", prospect->causes, prospect->n_causes);
    }
}
