/* What the writers of the pages and of the completion draw on. Private to this folder. */
#pragma once

#include "cli/command/command.h"
#include "common/base/arena.h"

struct shelf {
    arena *pool;
    const struct command *commands;
    const char *build;
    char **dbd_rows; /* the lines of "skerry-dbd --tables" */
};

/* The lines that one of the build's programs prints when given an option, in the pool; NULL on failure. */
char **shelf_ask(const struct shelf *shelf, const char *program, const char *option, GError **err);

struct dbd_row {
    const char *term;
    const char *text;
};

/* The rows of one of dbd's tables, ended by {0}, in the pool. */
const struct dbd_row *shelf_dbd_table(const struct shelf *shelf, const char *table);
