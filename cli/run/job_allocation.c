#include "cli/run/job_allocation.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/relay/background_call.h"
#include "cli/run/signals.h"
#include "common/client/job/cluster_choice.h"
#include "common/client/job/control.h"
#include "common/job/state.h"
#include "common/text/number.h"

enum {
    MAX_PATIENCE = 1000000
};

bool job_allocation_set_patience(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value ? use->value : "0", 0, MAX_PATIENCE, use->field, err);
}

static bool check_started(const struct job_allocation *held, const JobPage *page, GError **err)
{
    JobState state = page->jobs[0]->state;
    return state == JOB_STATE__RUNNING || state == JOB_STATE__SUSPENDED ||
           error_set(err, ERR__SYSTEM, "Job allocation %u has been revoked: it is %s", held->id, job_state_name(state));
}

static bool await_start(const struct job_allocation *held, int signals, uint32_t patience, arena *pool, GError **err)
{
    const struct call wait = {VERB__JOB_WAIT, held->cluster, job_wait_request(held->id, false, pool)};
    g_autoptr(errand) waiting = errand_start(wait, job_wait_is_over);
    struct pollfd events[] = {{errand_descriptor(waiting), POLLIN}, {signals, POLLIN}};
    if (TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), patience == WAIT_FOREVER ? -1 : (int)patience * 1000)) <
        1)
        return error_set(err, ERR__NODES_BUSY, "job %u did not start within %u s", held->id, patience);

    if (events[1].revents)
        return error_set(err, ERR__SYSTEM, "Job allocation %u has been revoked: %s", held->id,
                         strsignal(signals_read(signals)));
    const JobPage *page = errand_reply(waiting, err);
    return page && check_started(held, page, err);
}

static bool wait_in_queue(const struct job_allocation *held, const struct job_allocation_wish *wish, arena *pool,
                          GError **err)
{
    sigset_t before;
    int signals = signals_catch((const int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}, &before);
    if (!wish->quiet && wish->announce_pending)
        command_note("Pending job allocation %u", held->id);
    if (!wish->quiet)
        command_note("job %u queued and waiting for resources", held->id);
    bool started = await_start(held, signals, wish->patience, pool, err);
    if (started && !wish->quiet)
        command_note("job %u has been allocated resources", held->id);

    close(signals);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* If the controller is away, the keeper is left to tell it. */
static void give_back(struct job_allocation *held, Verb verb, const void *request)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    if (client_call(held->link, pool, (struct call){verb, held->cluster, request}, &err) || !client_is_outage(err))
        keeper_dismiss(&held->keeper);
    else if (verb == VERB__JOB_FINISH)
        keeper_hand_over(&held->keeper, request);
}

void job_allocation_cancel(struct job_allocation *held)
{
    g_autoptr(arena) pool = arena_new();
    give_back(held, VERB__JOB_SIGNAL, job_cancel_request(held->id, NULL, pool));
}

void job_allocation_release(struct job_allocation *held, uint32_t exit_code, uint32_t exit_signal)
{
    JobFinish finish = JOB_FINISH__INIT;
    finish.id = held->id;
    PB_SET(&finish, exit_code, exit_code);
    PB_SET(&finish, exit_signal, exit_signal);
    give_back(held, VERB__JOB_FINISH, &finish);
}

static const Submitted *submit(struct job_allocation *held, const struct job_allocation_wish *wish, arena *pool,
                               GError **err)
{
    if (wish->patience == 0)
        PB_SET(wish->submission, immediate, true);
    return cluster_choice_submit(held->link, wish->submission, &held->cluster, pool, err);
}

bool job_allocation_obtain(struct job_allocation *held, client *link, struct job_allocation_wish wish, arena *pool,
                           GError **err)
{
    *held = (struct job_allocation){link};
    const Submitted *job = submit(held, &wish, pool, err);
    if (!job)
        return false;
    held->id = job->id;
    if (keeper_start(&held->keeper, link, held->cluster, held->id, err) &&
        (job->started || wait_in_queue(held, &wish, pool, err)))
        return true;
    job_allocation_cancel(held);
    return false;
}
