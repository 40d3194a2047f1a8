#include "cli/backup/later_jobs.h"

#include "common/base/limits.h"
#include "common/job/state.h"
#include "proto/history.pb-c.h"
#include "proto/step.pb-c.h"

struct digest {
    LaterJobs *later_jobs;
    const char *cluster;
    arena *pool;
    RunFate *latest; /* whose steps may go on in the next page */
};

static RunFate *new_fate(const JobView *view, arena *pool)
{
    RunFate *fate = PB_NEW(pool, run_fate);

    fate->id = view->array ? view->array->id : view->id;
    if (view->array && view->array->has_task)
        PB_SET(fate, task, view->array->task);
    fate->run = view->run;
    fate->nodes = view->nodes ? arena_strdup(pool, view->nodes) : NULL;
    PB_SET(fate, suspend_time, view->suspend_time);
    return fate;
}

static void count_steps(RunFate *fate, const JobHistory *history, arena *scratch)
{
    for (size_t i = 0; i < history->n_steps; i++) {
        const StepView *step = pb_unpack_lenient(scratch, &step_view__descriptor, history->steps[i], NULL);

        if (!step)
            continue;
        fate->steps_begun += step->id != SPECIAL_STEP__BATCH && step->id != SPECIAL_STEP__EXTERN;
        fate->steps_running += !job_state_is_final(step->state);
    }
}

static bool take_page(void *context, const void *message, GError **err)
{
    struct digest *digest = context;
    const HistoryPage *page = message;
    g_autoptr(arena) scratch = arena_new();

    for (size_t i = 0; i < page->n_jobs; i++) {
        const JobHistory *history = page->jobs[i];
        const JobView *view = pb_unpack_lenient(scratch, &job_view__descriptor, history->view, err);

        if (!view)
            return false;
        if (!history->steps_only || !digest->latest) {
            digest->latest = new_fate(view, digest->pool);
            digest->latest->state = history->state;
            PB_ADD(digest->pool, digest->later_jobs, fates, digest->latest);
        }
        count_steps(digest->latest, history, scratch);
        if (!view->origin || g_str_equal(view->origin, digest->cluster))
            digest->later_jobs->highest_id = MAX(digest->later_jobs->highest_id, view->id & JOB_ID_LOCAL_MASK);
    }
    return true;
}

static HistoryQuery *new_query(const char *cluster, int64_t since, arena *pool)
{
    HistoryQuery *query = PB_NEW(pool, history_query);

    query->scope = PB_NEW(pool, cluster_scope);
    query->scope->local = cluster;
    PB_SET(query->scope, follow, true);
    query->filter = PB_NEW(pool, job_filter);
    for (JobState state = JOB_STATE__PENDING; state < JOB_STATE__COMPLETING; state++)
        PB_ADD(pool, query->filter, states, state);
    query->start_time = since;
    PB_SET(query, duplicates, true);
    PB_SET(query, with_steps, true);
    return query;
}

LaterJobs *later_jobs_fetch(client *link, int64_t since, arena *pool, GError **err)
{
    struct digest digest = {PB_NEW(pool, later_jobs), client_local_cluster(link), pool};
    const DbdBeacon *dbd = client_call(link, pool, (struct call){VERB__DBD_PING}, err);
    int64_t last_word = 0;

    if (!dbd)
        return NULL;
    for (size_t i = 0; i < dbd->n_clusters; i++)
        if (g_str_equal(dbd->clusters[i]->name, digest.cluster))
            last_word = dbd->clusters[i]->accounted_until;
    if (last_word < since) {
        PB_SET(digest.later_jobs, lacking_since, last_word);
        return digest.later_jobs;
    }

    const struct call list = {VERB__HISTORY_LIST, .request = new_query(digest.cluster, since, pool)};
    client_on_notice(link, NULL, NULL); /* they would say that the controller is out of reach */
    return client_list(link, NULL, list, take_page, &digest, err) ? digest.later_jobs : NULL;
}
