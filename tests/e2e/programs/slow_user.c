/* To be preloaded: the look-up of uid 65534 waits for as long as the file that SLOW_USER_GATE names exists. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

int getpwuid_r(uid_t uid, struct passwd *record, char *strings, size_t size, struct passwd **found)
{
    int (*real)(uid_t, struct passwd *, char *, size_t, struct passwd **) = dlsym(RTLD_NEXT, "getpwuid_r");
    const char *gate = getenv("SLOW_USER_GATE");

    while (uid == 65534 && gate && access(gate, F_OK) == 0)
        usleep(10000);
    return real(uid, record, strings, size, found);
}
