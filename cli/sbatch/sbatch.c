/* sbatch: submits a script. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/submit/batch.h"
#include "cli/submit/cluster_choice.h"
#include "common/client/job/control.h"
#include "common/client/job/why.h"

static void announce(const struct sbatch_options *options, uint32_t id, const char *cluster)
{
    if (!options->job.spec.clusters)
        cluster = NULL;
    if (options->parsable)
        printf("%u%s%s\n", id, cluster ? ";" : "", cluster ? cluster : "");
    else if (!options->job.quiet)
        printf("Submitted batch job %u%s%s\n", id, cluster ? " on cluster " : "", cluster ? cluster : "");
    fflush(stdout);
}

static int await_exit_status(client *link, const char *cluster, uint32_t id, arena *pool, GError **err)
{
    const struct call wait = {VERB__JOB_WAIT, cluster, outcome_wait_request(id, true, pool)};
    const JobPage *page = outcome_await(link, pool, wait, outcome_has_job, err);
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
    if (sbatch->options.test_only)
        return cluster_choice_foretell(link, sbatch->submission, sbatch->pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *cluster;
    const Submitted *job = cluster_choice_submit(link, sbatch->submission, &cluster, sbatch->pool, err);
    if (!job) {
        command_explain(err, "Batch job submission failed");
        return EXIT_FAILURE;
    }
    announce(&sbatch->options, job->id, cluster);
    if (isatty(STDERR_FILENO) && !sbatch->options.job.quiet)
        gather_warn_if_hopeless(link, cluster, job->id, sbatch->pool);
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
