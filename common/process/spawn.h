/* Starts other programs, for the commands and the daemons alike. Unless its spec says otherwise, a program gets none of
 * this process's descriptors or signal settings. Safe on any thread. */
#pragma once

#include <signal.h>
#include <sys/types.h>
#include <unistd.h>

#include "common/base/error.h"

enum {
    SPAWN_NULL = -1, /* in place of a descriptor: /dev/null */
    SPAWN_MAX_DESCRIPTORS = 8,
};

/* Only argv is required. */
struct spawn_spec {
    const char *const *argv;        /* ends with NULL */
    const char *const *environment; /* NULL: this process's */
    const char *folder;             /* to start in */
    /* These become its 0, 1, 2 and so on, and stay the caller's. A standard stream that is left out is /dev/null. */
    const int *descriptors;
    size_t descriptor_count;
    bool keeps_descriptors;      /* in place of those, it has all that are not close-on-exec */
    const sigset_t *signal_mask; /* if set, it has this mask, and ignores the signals that this process does */
    bool new_session;            /* so that its process group can be killed, and no terminal signals it */
    bool searches_path;          /* for a name without a slash */
    bool allows_plain_script;    /* a file that does not start with #! is run by /bin/sh */
    /* If set, the program is started by spawn_fork, and this runs in the child just before it. */
    bool (*prepare)(const void *context, GError **err);
    const void *context;
};

/* For a spec's initializer: {argv, SPAWN_DESCRIPTORS(input, SPAWN_NULL, STDERR_FILENO)}. */
#define SPAWN_DESCRIPTORS(...) \
    .descriptors = (const int[]){__VA_ARGS__}, .descriptor_count = G_N_ELEMENTS(((const int[]){__VA_ARGS__}))

/* Does not copy this process's memory, so it is quick however large that is. The caller must reap the child. A failure
 * sets errno as well as err. */
bool spawn_start(const struct spawn_spec *spec, pid_t *pid, GError **err);

/* Like spawn_start, but by fork and spawn_exec, and so only for a process with one thread. If the program cannot be
 * run, the child says why on its standard error, and exits with spawn_exit_status. */
bool spawn_fork(const struct spawn_spec *spec, pid_t *pid, GError **err);

/* Waits for a child to end, and returns its status as wait gives it. */
int spawn_wait(pid_t pid);

/* Runs a program to its end, and fails only if it cannot be started. Any of the three results may be NULL. If output or
 * errors is not, that stream is collected in place of what the spec says, and the caller frees the text. */
bool spawn_run(const struct spawn_spec *spec, int *status, char **output, char **errors, GError **err);

/* The next three are for a child that the caller has forked itself. */

/* Sets up its descriptors as a spec's are, and closes all others. */
bool spawn_set_descriptors(const int *descriptors, size_t count, GError **err);

/* Searches the new environment's PATH, and allows a plain script. Returns only on failure: the error's code is then
 * the errno. */
bool spawn_exec(const char *const *argv, const char *const *environment, GError **err);

/* What to exit with after a failure: the errno if it was spawn_exec's, or else 1. */
int spawn_exit_status(const GError *err);

/* The folder that this program is in, and the path of another that is installed there. Both are interned. */
const char *spawn_own_folder(void);
const char *spawn_sibling(const char *name);

/* The path of a server such as munged, interned. An ordinary user's PATH lacks the folder that Debian has them in. */
const char *spawn_find_server(const char *name);
