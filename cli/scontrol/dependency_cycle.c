#include "cli/scontrol/dependency_cycle.h"

#include "cli/scontrol/job_query.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/job/ref.h"

/* Adds the jobs that a dependency names, and that have not been seen before, to the filter. */
static void add_parents(const char *dependency, GHashTable *seen, JobFilter *parents, arena *pool)
{
    g_auto(GStrv) words = g_strsplit_set(dependency ? dependency : "", ":,?", -1);

    for (char **word = words; *word; word++) {
        (*word)[strspn(*word, "0123456789_")] = '\0';
        if (g_str_has_suffix(*word, "_"))
            (*word)[strlen(*word) - 1] = '\0';
        if (**word && g_hash_table_add(seen, g_strdup(*word)))
            job_ref_parse_list(*word, parents, pool, NULL);
    }
}

static const JobRef *find_goal(const JobFilter *goals, const JobFilter *parents)
{
    for (size_t i = 0; i < parents->n_jobs; i++) {
        for (size_t j = 0; j < goals->n_jobs; j++) {
            const JobRef *parent = parents->jobs[i], *goal = goals->jobs[j];

            if (parent->id == goal->id && (!parent->tasks || !goal->tasks || g_str_equal(parent->tasks, goal->tasks)))
                return goal;
        }
    }
    return NULL;
}

bool dependency_cycle_check(struct session *session, const JobFilter *filter, const char *dependency, GError **err)
{
    if (filter->n_jobs == 0 || filter->jobs[0]->id >> JOB_ID_LOCAL_BITS == 0)
        return true;

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct session by_origin = {.link = session->link, .pool = session->pool};
    JobFilter parents = JOB_FILTER__INIT;
    const JobRef *goal = NULL;

    add_parents(dependency, seen, &parents, session->pool);
    while (parents.n_jobs && !(goal = find_goal(filter, &parents))) {
        g_autoptr(GPtrArray) jobs = g_ptr_array_new();

        /* A cluster that does not answer is given the benefit of the doubt. */
        job_query_list(&by_origin, &parents, listing_jobs, jobs, NULL);
        job_filter__init(&parents);
        EACH_ITEM (const JobView, job, jobs)
            add_parents(job->dependency, seen, &parents, session->pool);
    }
    session->link = by_origin.link;
    return !goal || error_set(err, ERR__CIRCULAR_DEPENDENCY, "job %u would wait for itself", goal->id);
}
