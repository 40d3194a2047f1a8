/* What the manual pages and the completion are made from: the commands' tables, and those that the daemons print.
 * Private to this folder. */
#pragma once

#include "cli/command/command.h"
#include "common/base/arena.h"

struct manual_inputs {
    arena *pool;
    const struct command *commands;
    const char *build;
    char **dbd_rows; /* the lines of "skerry-dbd --tables" */
};

/* The lines that one of the build's programs prints when given an option, in the pool; NULL on failure. */
char **inputs_run_program(const struct manual_inputs *inputs, const char *program, const char *option, GError **err);

struct dbd_row {
    const char *term;
    const char *text;
};

/* The rows of one of dbd's tables, ended by {0}, in the pool. */
const struct dbd_row *inputs_dbd_table(const struct manual_inputs *inputs, const char *table);
