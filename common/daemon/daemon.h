/* The main function that fedd, ctld, noded and dbd share: options, configuration, going to the background,
 * the event loop and signals. */
#pragma once

#include <uv.h>

#include "common/base/error.h"
#include "common/conf/findings.h"

struct conf;

/* All of it lasts until the program's finish has returned. */
struct daemon {
    uv_loop_t *loop;
    const char *conf_path;   /* absolute */
    const struct conf *conf; /* NULL in a program that has its own_conf */
};

struct daemon_program {
    const char *name;
    const char *summary;
    const GOptionEntry *options; /* beyond -D, -v, -f, -V and --help */
    const char *own_conf;        /* the name of a file beside slurm.conf that the program reads, by itself, instead */
    bool keeps_root;             /* otherwise root becomes SlurmUser before start */

    /* If set, it comes before slurm.conf is read, and may replace *path, which is that of -f or NULL. */
    bool (*prepare_conf)(char **path, GError **err);

    /* Returns the state that the others are given, or NULL with err set. Only start and stop are required. */
    void *(*start)(const struct daemon *daemon, GError **err);
    void (*reload)(void *state); /* on SIGHUP */
    void (*stop)(void *state);   /* on SIGTERM or SIGINT: closes every handle, at once or soon, so that the loop ends */
    void (*finish)(void *state); /* after the loop has ended: frees the state */
};

/* Returns the exit status. Without -D it goes to the background once start has succeeded, and logs to syslog.
 * It comes before any thread is started, since threads inherit its mask of signals. */
int daemon_main(int argc, char **argv, const struct daemon_program *program);

/* Logs the reason and exits with status 1, from any thread: for a failure that only a restart can mend. */
G_NORETURN void daemon_abort(const GError *reason);

/* For a program with its own_conf, which does these two steps by itself. Only root changes user. */
void daemon_list_unused(const findings *found);
bool daemon_become(const char *user, GError **err);
