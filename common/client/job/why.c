#include "common/client/job/why.h"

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
static void ask_running_cluster(client *link, Explanation *answer, arena *pool)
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

Explanation *why_ask_clusters(client *link, const char *origin, const WhyQuery *query, arena *pool, GError **err)
{
    Explanation *answer = client_call(link, pool, (struct call){VERB__JOB_WHY, origin, query}, err);
    if (answer && !answer->job) {
        error_set(err, ERR__INVALID_JOB, "job %u is only on offer to cluster \"%s\": ask its origin", query->job->id,
                  origin);
        return NULL;
    }
    client_skip_silent_clusters(link, true);
    if (answer && answer->job->state == JOB_STATE__SUSPENDED && answer->n_causes == 0)
        ask_running_cluster(link, answer, pool);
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

struct search {
    Explanation answer;
    arena *pool;
};

/* The last run wins. */
static bool take_page(void *context, const void *reply, GError **err)
{
    struct search *search = context;
    const HistoryPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++) {
        if (!(search->answer.job = pb_unpack_lenient(search->pool, &job_view__descriptor, page->jobs[i]->view, err)))
            return false;
        search->answer.job->state = page->jobs[i]->state;
    }
    return true;
}

/* For a job that the controller has forgotten. */
static const Explanation *explain_from_history(client *link, const struct named_job *job, arena *pool, GError **err)
{
    const struct call call = {VERB__HISTORY_LIST, NULL, named_job_history(job, pool)};
    struct search search = {EXPLANATION__INIT, pool};
    if (!client_list(link, pool, call, take_page, &search, err))
        return NULL;
    if (search.answer.job)
        return arena_copy(pool, &search.answer, sizeof search.answer);
    named_job_is_unknown(job, err);
    return NULL;
}

const Explanation *why_explain(client *link, const struct named_job *job, arena *pool, GError **err)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = job->ref;
    const Explanation *answer = why_ask_clusters(link, job->origin, &query, pool, err);
    if (answer || error_code(*err) != ERR__INVALID_JOB)
        return answer;
    g_clear_error(err);
    return explain_from_history(link, job, pool, err);
}
