/* sbatch: submits a script. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/submit/batch.h"
#include "cli/submit/test_only.h"
#include "common/client/job/cluster_choice.h"
#include "common/client/job/control.h"
#include "common/client/job/why.h"

static void print_id(const struct sbatch_options *options, uint32_t id, const char *cluster)
{
    if (!options->job.spec.clusters)
        cluster = NULL;
    if (options->parsable)
        printf("%u%s%s\n", id, cluster ? ";" : "", cluster ? cluster : "");
    else if (!options->job.quiet)
        printf("Submitted batch job %u%s%s\n", id, cluster ? " on cluster " : "", cluster ? cluster : "");
    fflush(stdout);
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

/* For a job that has just been accepted: says so if it can start nowhere as things are configured. */
static void warn_if_it_cannot_start(client *link, const char *origin, uint32_t id, arena *pool)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = PB_NEW(pool, job_ref);
    query.job->id = id;
    PB_SET(&query, brief, true);
    const Explanation *answer = why_ask_clusters(link, origin, &query, pool, NULL);
    if (!answer || answer->n_prospects == 0)
        return;
    bool may_start = false;
    for (size_t i = 0; i < answer->n_prospects; i++)
        may_start |= !answer->prospects[i]->hopeless;
    if (may_start && count_lasting(answer->causes, answer->n_causes) == 0)
        return;

    command_note("warning: job %u cannot start as things are configured: see \"skerry why %u\"", id, id);
    note_lasting("", answer->causes, answer->n_causes);
    for (size_t i = 0; i < answer->n_prospects; i++) {
        const Prospect *prospect = answer->prospects[i];
        note_lasting(answer->n_prospects > 1 ? prospect->cluster : "", prospect->causes, prospect->n_causes);
    }
}

static int await_exit_status(client *link, const char *cluster, uint32_t id, arena *pool, GError **err)
{
    const struct call wait = {VERB__JOB_WAIT, cluster, job_wait_request(id, true, pool)};
    const JobPage *page = client_call_until(link, pool, wait, job_wait_is_over, err);
    if (!page)
        return EXIT_FAILURE;
    const JobView *job = page->jobs[0];
    if (job->exit_code != 0)
        return (int)job->exit_code;
    return job->state == JOB_STATE__COMPLETED ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int submit(struct sbatch *sbatch, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    if (!link)
        return EXIT_FAILURE;
    batch_finish(sbatch, client_conf(link));
    if (sbatch->options.test_only)
        return test_only_print(link, sbatch->submission, sbatch->pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *cluster;
    const Submitted *job = cluster_choice_submit(link, sbatch->submission, &cluster, sbatch->pool, err);
    if (!job) {
        command_explain(err, "Batch job submission failed");
        return EXIT_FAILURE;
    }
    print_id(&sbatch->options, job->id, cluster);
    if (isatty(STDERR_FILENO) && !sbatch->options.job.quiet)
        warn_if_it_cannot_start(link, cluster, job->id, sbatch->pool);
    return sbatch->options.wait ? await_exit_status(link, cluster, job->id, sbatch->pool, err) : EXIT_SUCCESS;
}

int sbatch_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sbatch sbatch = {pool, arguments};
    const int status = batch_read(&sbatch, err);
    if (status != EXIT_SUCCESS)
        return status;
    if (sbatch.options.job.verbose)
        components_show(sbatch.components);
    return submit(&sbatch, err);
}
