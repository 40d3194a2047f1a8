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
    MAX_WAIT_SECONDS = 1000000
};

bool job_allocation_set_immediate(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value ? use->value : "0", 0, MAX_WAIT_SECONDS, use->field, err);
}

static bool check_started(const struct job_allocation *allocation, const JobPage *page, GError **err)
{
    JobState state = page->jobs[0]->state;
    return state == JOB_STATE__RUNNING || state == JOB_STATE__SUSPENDED ||
           error_set(err, ERR__SYSTEM, "Job allocation %u has been revoked: it is %s", allocation->id,
                     job_state_name(state));
}

static bool await_start(const struct job_allocation *allocation, int signals, uint32_t wait_seconds, arena *pool,
                        GError **err)
{
    const struct call wait = {VERB__JOB_WAIT, allocation->cluster, job_wait_request(allocation->id, false, pool)};
    g_autoptr(background_call) waiting = background_call_start(wait, job_wait_is_over);
    struct pollfd events[] = {{background_call_descriptor(waiting), POLLIN}, {signals, POLLIN}};
    if (TEMP_FAILURE_RETRY(
            poll(events, G_N_ELEMENTS(events), wait_seconds == WAIT_FOREVER ? -1 : (int)wait_seconds * 1000)) < 1)
        return error_set(err, ERR__NODES_BUSY, "job %u did not start within %u s", allocation->id, wait_seconds);

    if (events[1].revents)
        return error_set(err, ERR__SYSTEM, "Job allocation %u has been revoked: %s", allocation->id,
                         strsignal(signals_read(signals)));
    const JobPage *page = background_call_reply(waiting, err);
    return page && check_started(allocation, page, err);
}

static bool wait_in_queue(const struct job_allocation *allocation, const struct job_allocation_request *request,
                          arena *pool, GError **err)
{
    sigset_t before;
    int signals = signals_catch((const int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0}, &before);
    if (!request->quiet && request->announce_pending)
        command_note("Pending job allocation %u", allocation->id);
    if (!request->quiet)
        command_note("job %u queued and waiting for resources", allocation->id);
    bool started = await_start(allocation, signals, request->wait_seconds, pool, err);
    if (started && !request->quiet)
        command_note("job %u has been allocated resources", allocation->id);

    close(signals);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void job_allocation_hold(struct job_allocation *allocation)
{
    allocation->holding_since = g_get_monotonic_time();
    watchdog_note_holding(&allocation->watchdog, allocation->holding_since);
}

/* If the controller is away, the watchdog is left to tell it. */
static void end_job(struct job_allocation *allocation, struct job_ending ending)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    ending.held_ms = job_ending_held_ms(allocation->holding_since);
    struct call call = job_ending_call(&ending, allocation->cluster, allocation->id, pool);
    call.may_stay_unknown = true;
    if (client_call(allocation->link, pool, call, &err) || !client_is_outage(err))
        watchdog_stop(&allocation->watchdog);
    else
        watchdog_hand_over(&allocation->watchdog, &ending);
}

void job_allocation_cancel(struct job_allocation *allocation)
{
    end_job(allocation, (struct job_ending){.cancels = true});
}

void job_allocation_release(struct job_allocation *allocation, uint32_t exit_code, uint32_t exit_signal)
{
    end_job(allocation, (struct job_ending){.exit_code = exit_code, .exit_signal = exit_signal});
}

static const Submitted *submit(struct job_allocation *allocation, const struct job_allocation_request *request,
                               arena *pool, GError **err)
{
    if (request->wait_seconds == 0)
        PB_SET(request->submission, immediate, true);
    return cluster_choice_submit(allocation->link, request->submission, &allocation->cluster, pool, err);
}

bool job_allocation_obtain(struct job_allocation *allocation, client *link, struct job_allocation_request request,
                           arena *pool, GError **err)
{
    *allocation = (struct job_allocation){link};
    const Submitted *job = submit(allocation, &request, pool, err);
    if (!job)
        return false;
    allocation->id = job->id;
    if (watchdog_start(&allocation->watchdog, link, allocation->cluster, allocation->id, err) &&
        (job->started || wait_in_queue(allocation, &request, pool, err)))
        return true;
    job_allocation_cancel(allocation);
    return false;
}
