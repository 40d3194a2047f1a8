/* Waiting, with an eye on the services and on signals. */
#include "cli/system/wait.h"

#include <signal.h>

#include "cli/system/process.h"
#include "common/base/each.h"

#define TIMEOUT_SECONDS 60
#define PAUSE_NANOSECONDS 15000000

static sigset_t ending_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void wait_defer_signals(void)
{
    const sigset_t signals = ending_signals();

    sigprocmask(SIG_BLOCK, &signals, NULL);
}

bool wait_until(struct system *system, condition *holds, const void *subject, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)TIMEOUT_SECONDS * G_USEC_PER_SEC;
    const sigset_t signals = ending_signals();

    while (true) {
        g_autoptr(GError) missing = NULL;
        const bool done = holds(system, subject, &missing);

        EACH_ITEM (const char, name, system->started)
            if (!process_is_running(system, name))
                return process_error(system, name, "stopped as it was starting", err);
        if (sigtimedwait(&signals, NULL, &(struct timespec){0, done ? 0 : PAUSE_NANOSECONDS}) > 0)
            return error_set(err, ERR__SYSTEM, "interrupted");
        if (done)
            return true;
        if (g_get_monotonic_time() > deadline)
            return error_set(err, ERR__SYSTEM, "gave up after %d seconds: %s; see the logs in %s", TIMEOUT_SECONDS,
                             missing->message, system_path(system, "log"));
    }
}
