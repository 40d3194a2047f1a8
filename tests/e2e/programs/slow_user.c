/* To be preloaded: the look-up of "nobody" waits for as long as the file that SLOW_USER_GATE names exists. It writes a
 * line there when it begins to. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void wait_at_gate(void)
{
    const char *gate = getenv("SLOW_USER_GATE");
    FILE *file = gate ? fopen(gate, "r+") : NULL;

    if (!file)
        return;
    (void)fputs("waiting\n", file);
    (void)fclose(file);
    while (access(gate, F_OK) == 0)
        usleep(10000);
}

int getpwuid_r(uid_t uid, struct passwd *resultbuf, char *buffer, size_t buflen, struct passwd **result)
{
    int (*real)(uid_t, struct passwd *, char *, size_t, struct passwd **) = dlsym(RTLD_NEXT, "getpwuid_r");

    if (uid == 65534)
        wait_at_gate();
    return real(uid, resultbuf, buffer, buflen, result);
}

int getpwnam_r(const char *name, struct passwd *resultbuf, char *buffer, size_t buflen, struct passwd **result)
{
    int (*real)(const char *, struct passwd *, char *, size_t, struct passwd **) = dlsym(RTLD_NEXT, "getpwnam_r");

    if (strcmp(name, "nobody") == 0)
        wait_at_gate();
    return real(name, resultbuf, buffer, buflen, result);
}
