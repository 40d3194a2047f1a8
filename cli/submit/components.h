/* The options of each component of a job, gathered from where they were written. */
#pragma once

#include "cli/submit/job_options.h"
#include "common/base/limits.h"

/* A later source overrides an earlier one. */
enum option_source {
    FROM_PBS,
    FROM_SCRIPT,
    FROM_ENVIRONMENT,
    FROM_COMMAND_LINE,
    OPTION_SOURCES,
};

struct component {
    struct option_line *sources[OPTION_SOURCES]; /* NULL where there are none */
    char **command;                              /* the operands, ended by NULL */
};

struct components {
    size_t count;
    struct component items[MAX_JOB_COMPONENTS];
};

enum command_place {
    COMMAND_LAST,    /* "-n1 : -n2 program": a later ":" is the program's own argument */
    COMMAND_IN_EACH, /* "-n1 ocean : -n2 air" */
};

/* Reads the environment and a command line in which ":" parts the components. The result is in pool. */
struct components *components_scan(const struct option_syntax *syntax, char **arguments, enum command_place place,
                                   arena *pool, GError **err);

/* The component at that index, which may be the one after the last. NULL if there would be too many. */
struct component *components_at(struct components *components, size_t index, GError **err);

/* Fills zeroed options, which begin the command's own struct, for one component. */
bool components_apply(const struct components *components, size_t index, struct job_options *options, arena *pool,
                      GError **err);

/* For --verbose: lists the options on standard error. */
void components_show(const struct components *components);

/* Slurm exits with 1 after some bad options and with 255 after the others, and wrappers tell them apart. */
int components_exit_status(const GError *err);
