/* The processes of a system's services. Each is known by its id together with the moment at which it started, and is
 * signalled through a pidfd, so a process that has since been given the same id is never touched. */
#pragma once

#include <pwd.h>

#include "cli/system/system.h"

/* Where a process finds the folder that it was handed. */
#define PROCESS_FOLDER "/proc/self/fd/3"

struct launch {
    const char *name;          /* of the service, and of its log */
    const char *const *argv;   /* ends with NULL */
    const char *folder;        /* to hand over, or NULL */
    const struct passwd *user; /* to run as, or NULL */
    bool has_child;            /* which does the work, and whose id it keeps in pid/ itself */
};

/* Starts a service in a session of its own, and records it in pid/ and in system->started. */
bool process_start(struct system *system, struct launch launch, GError **err);

/* Runs a program to its end. */
bool process_run(const struct system *system, struct launch launch, GError **err);

bool process_is_running(const struct system *system, const char *name);

/* For a service that has_child: fails unless that is running. */
bool process_check_child(const struct system *system, const char *name, GError **err);

/* Asks a service to stop. process_reap then waits for it, kills it if it takes too long, and forgets it. */
void process_signal(const struct system *system, const char *name, int signal_number);
void process_reap(const struct system *system, const char *name);

/* Kills, and waits for, each process called command that works in folder. */
void process_kill_strays(const char *command, const char *folder);

/* Sets an error that quotes the end of the service's log. Returns false. */
bool process_error(const struct system *system, const char *name, const char *what, GError **err);
