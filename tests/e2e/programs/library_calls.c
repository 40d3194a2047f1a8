/* Makes the call of libskerry that its arguments name, and prints what comes back. Exits with the call's status. */
#include <inttypes.h>
#include <skerry.h>
#include <stdio.h>
#include <string.h>

static void print_jobs(const struct skerry_job *jobs)
{
    for (const struct skerry_job *job = jobs; job; job = job->next)
        printf("%s|%s|%s|%s|%s|%s|%s|%s|%s|%d|%d:%d|%" PRId64 "|%" PRId64 "|%" PRId64 "\n", job->id, job->cluster,
               job->name, job->user, job->account, job->partition, job->state, job->reason, job->nodes, job->has_ended,
               job->exit_code, job->exit_signal, job->submit_time, job->start_time, job->end_time);
}

static enum skerry_status call(skerry *link, const char *verb, const char *const *arguments)
{
    if (strcmp(verb, "cancel") == 0)
        return skerry_cancel(link, arguments[0]);
    if (strcmp(verb, "submit") == 0) {
        char job[SKERRY_NAME_SIZE];
        const enum skerry_status status = skerry_submit(link, arguments, job);
        fputs(job, stdout);
        return status;
    }
    struct skerry_job *jobs;
    const enum skerry_status status =
        (strcmp(verb, "wait") == 0 ? skerry_wait : skerry_query)(link, arguments[0], &jobs);
    print_jobs(jobs);
    skerry_jobs_free(jobs);
    return status;
}

/* CONF VERB [ARGUMENT...], where an empty CONF is the default. */
int main(int argc, char **argv)
{
    if (argc < 3)
        return SKERRY_BAD_INPUT;
    skerry *link;
    enum skerry_status status = skerry_connect(*argv[1] ? argv[1] : NULL, &link);
    if (status == SKERRY_OK)
        status = call(link, argv[2], (const char *const *)argv + 3);
    fputs(skerry_error(link), stderr);
    skerry_close(link);
    return (int)status;
}
