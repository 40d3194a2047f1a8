/* skerry wait: returns when jobs have ended. Each job's origin answers when it ends, and dbd answers for one that has
 * left the queue. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/base/each.h"
#include "common/client/job/control.h"
#include "common/client/job/named.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/number.h"

/* As timeout(1) has them. */
enum {
    EXIT_TIMED_OUT = 124,
    EXIT_CANNOT_TELL = 125,
};

struct options {
    const char *cluster;
    uint32_t seconds;
    bool quiet;
};

static bool set_seconds(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value, 1, INT32_MAX, use->field, err);
}

#define FIELD(member) offsetof(struct options, member)

static const struct option_row rows[] = {
    {"clusters|cluster", 'M', "NAME", option_text, FIELD(cluster), "the cluster that took the jobs"},
    {"timeout", 't', "SECONDS", set_seconds, FIELD(seconds), "give up after so long, and leave the jobs alone"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "do not print how each job ended"},
    {0},
};

const struct option_syntax wait_syntax = {
    .operands = "JOB[_TASKS][+COMPONENT]...",
    .summary = "Wait until jobs have ended, and print how: the id, the state, and the exit code and signal.",
    .tables = {{rows}},
    .epilogue = "The exit status is 0 if all completed, and otherwise their highest exit code, or 1 if that is 0.\n"
                "It is 124 after --timeout, and 125 if a job is unknown or the command is wrong.",
};

/* Of several tasks or components, the worst. */
struct ending {
    bool is_known;
    JobState state;
    uint32_t exit_code;
    uint32_t signal;
};

static int status_of(const struct ending *ending)
{
    return ending->exit_code ? (int)MIN(ending->exit_code, 255) : ending->state != JOB_STATE__COMPLETED;
}

static uint64_t badness(const struct ending *ending)
{
    return job_end_badness(ending->state, ending->exit_code, ending->signal);
}

static void add_ending(struct ending *worst, JobState state, const JobView *job)
{
    struct ending ending = {true, state, job->exit_code, job->exit_signal};
    if (!worst->is_known || badness(&ending) > badness(worst))
        *worst = ending;
}

static bool take_history(void *ending, const void *reply, GError **err)
{
    const HistoryPage *page = reply;
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < page->n_jobs; i++) {
        const JobView *job = pb_unpack_lenient(pool, &job_view__descriptor, page->jobs[i]->view, err);
        if (!job)
            return false;
        if (!job_state_is_final(page->jobs[i]->state))
            return error_set(err, ERR__NOT_FOUND, "job %u has left the queue, but its end is not on record", job->id);
        add_ending(ending, page->jobs[i]->state, job);
    }
    return true;
}

static bool ask_history(client *link, const struct named_job *job, struct ending *ending, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const struct call call = {VERB__HISTORY_LIST, NULL, named_job_history(job, pool)};
    while (!client_list(link, NULL, call, take_history, ending, err)) {
        if (!client_is_outage(*err))
            return false;
        g_clear_error(err);
        g_usleep(G_USEC_PER_SEC / 4);
    }
    return ending->is_known || named_job_is_unknown(job, err);
}

/* With at_once, the ending may stay unknown. */
static bool ask_origin(client *link, const struct named_job *job, bool at_once, struct ending *ending, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    JobWait *wait = job_wait_request(job->ref->id, true, pool);
    wait->tasks = job->ref->tasks;
    wait->has_component = job->ref->has_component;
    wait->component = job->ref->component;
    PB_SET(wait, at_once, at_once);

    const struct call call = {VERB__JOB_WAIT, job->origin, wait};
    const JobPage *page = client_has_controller(client_entry(link, job->origin))
                              ? client_call_until(link, pool, call, at_once ? NULL : job_wait_is_over, err)
                              : NULL;
    for (size_t i = 0; page && i < page->n_jobs; i++)
        add_ending(ending, page->jobs[i]->state, page->jobs[i]);
    if (page || (*err && error_code(*err) != ERR__INVALID_JOB))
        return page != NULL;
    g_clear_error(err);
    return ask_history(link, job, ending, err);
}

/* All are looked up first, so that a mistyped id is not found out hours later. */
static int wait_for_all(client *link, const GPtrArray *jobs, bool quiet, arena *pool, GError **err)
{
    struct ending *endings = ARENA_NEW(pool, struct ending, jobs->len);
    for (size_t i = 0; i < jobs->len; i++)
        if (!ask_origin(link, jobs->pdata[i], true, &endings[i], err))
            return EXIT_CANNOT_TELL;

    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < jobs->len; i++) {
        const struct named_job *job = jobs->pdata[i];
        struct ending *ending = &endings[i];
        if (!ending->is_known && !ask_origin(link, job, false, ending, err))
            return EXIT_CANNOT_TELL;
        if (!quiet)
            printf("%s %s %u:%u\n", job_ref_format(job->ref, pool), job_state_name(ending->state), ending->exit_code,
                   ending->signal);
        fflush(stdout);
        status = MAX(status, status_of(ending));
    }
    return status;
}

static void give_up(int signal G_GNUC_UNUSED)
{
    static const char message[] = "skerry wait: error: the jobs have not all ended within --timeout\n";
    ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_TIMED_OUT);
}

int wait_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    char **operands = option_parse(&wait_syntax, arguments, &options, pool, err);
    g_autoptr(client) link = operands ? command_open_client(err) : NULL;
    if (!link)
        return EXIT_CANNOT_TELL;

    (void)signal(SIGALRM, give_up);
    alarm(options.seconds);
    g_autoptr(GPtrArray) jobs = named_jobs(link, operands, options.cluster, pool, err);
    return jobs ? wait_for_all(link, jobs, options.quiet, pool, err) : EXIT_CANNOT_TELL;
}
