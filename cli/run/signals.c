#include "cli/run/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

bool signals_must_stay_ignored(int number)
{
    struct sigaction current;
    return number == SIGHUP && sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_IGN;
}

int signals_catch(const int *numbers, sigset_t *before)
{
    sigset_t caught;
    sigemptyset(&caught);
    for (; *numbers; numbers++)
        if (!signals_must_stay_ignored(*numbers))
            sigaddset(&caught, *numbers);
    pthread_sigmask(SIG_BLOCK, &caught, before);
    return signalfd(-1, &caught, SFD_CLOEXEC);
}

int signals_read(int descriptor)
{
    struct signalfd_siginfo received;
    return read(descriptor, &received, sizeof received) > 0 ? (int)received.ssi_signo : 0;
}
