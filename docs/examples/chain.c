/* Runs one shell command as a job and, if it succeeds, another.
 *
 *     cc chain.c -o chain $(pkg-config --cflags --libs skerry)
 *     ./chain 'make model' ./model */
#include <skerry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static skerry *cluster;

static void check(enum skerry_status status)
{
    if (status == SKERRY_OK)
        return;
    fprintf(stderr, "chain: %s\n", skerry_error(cluster));
    skerry_close(cluster);
    exit(2);
}

static bool succeeds(const char *job)
{
    struct skerry_job *outcome;
    check(skerry_wait(cluster, job, &outcome));
    printf("%s: %s, exit code %d\n", outcome->name, outcome->state, outcome->exit_code);
    const bool succeeded = strcmp(outcome->state, "COMPLETED") == 0;
    skerry_jobs_free(outcome);
    return succeeded;
}

int main(int argc, char **argv)
{
    char first[SKERRY_NAME_SIZE], second[SKERRY_NAME_SIZE], dependency[SKERRY_NAME_SIZE];
    if (argc != 3) {
        fputs("Usage: chain COMMAND COMMAND\n", stderr);
        return 2;
    }
    check(skerry_connect(NULL, &cluster));

    check(skerry_submit(cluster, (const char *[]){"--job-name=first", "--time=5", "--wrap", argv[1], NULL}, first));
    snprintf(dependency, sizeof dependency, "afterok:%.*s", (int)strcspn(first, ";"), first);
    check(skerry_submit(cluster, (const char *[]){"-J", "second", "-d", dependency, "--wrap", argv[2], NULL}, second));

    if (!succeeds(first)) {
        struct skerry_job *waiting;
        check(skerry_query(cluster, second, &waiting));
        printf("%s: %s, %s\n", waiting->name, waiting->state, waiting->reason);
        skerry_jobs_free(waiting);
        check(skerry_cancel(cluster, second));
    }
    const bool succeeded = succeeds(second);
    skerry_close(cluster);
    return succeeded ? 0 : 1;
}
