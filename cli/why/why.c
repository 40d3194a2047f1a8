/* skerry why: what a job is waiting for, or what it waited for. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/why/print.h"
#include "common/client/job/named.h"
#include "common/client/job/why.h"
#include "proto/history.pb-c.h"

struct options {
    const char *cluster;
    bool json;
};

static const struct option_row option_rows[] = {
    {"clusters|cluster", 'M', "NAME", option_text, offsetof(struct options, cluster), "the cluster that took the job"},
    {"json", 0, NULL, option_flag, offsetof(struct options, json), "print JSON"},
    {0},
};

const struct option_syntax why_syntax = {
    .operands = "JOB",
    .summary = "Say all that keeps a job from starting on each cluster, and what would help; or what it waited for.",
    .tables = {{option_rows}},
};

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
        if (!(search->answer.job = pb_unpack(search->pool, &job_view__descriptor, page->jobs[i]->view, err)))
            return false;
        search->answer.job->state = page->jobs[i]->state;
    }
    return true;
}

/* For a job that the controller has forgotten. */
static const Explanation *recall(client *link, const struct named_job *job, arena *pool, GError **err)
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

static const Explanation *inquire(client *link, const struct named_job *job, arena *pool, GError **err)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = job->ref;
    const Explanation *answer = gather_explanation(link, job->origin, &query, pool, err);
    if (answer || error_code(*err) != ERR__INVALID_JOB)
        return answer;
    g_clear_error(err);
    return recall(link, job, pool, err);
}

static bool explain(char **operands, const struct options *options, arena *pool, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(GPtrArray) jobs = link ? named_jobs(link, operands, options->cluster, pool, err) : NULL;
    if (jobs && jobs->len > 1)
        return error_set(err, ERR__BAD_INPUT, "name one job: skerry why JOB");
    const Explanation *answer = jobs ? inquire(link, jobs->pdata[0], pool, err) : NULL;
    if (answer && !options->json)
        why_print_text(answer);
    return answer && (!options->json || why_print_json(answer, err));
}

int why_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    char **operands = option_parse(&why_syntax, arguments, &options, pool, err);
    return operands && explain(operands, &options, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
