/* The interactive mode of a command: one line of standard input after another, with a prompt on a terminal. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

/* The words are not empty, and they and pool last until it returns. It may fail without setting err. */
typedef bool prompt_command(void *context, char **words, arena *pool, GError **err);

/* Runs until the input ends or *has_quit is set. "!!" repeats the last line. A failure is reported and does not stop
 * the lines after it. Returns whether there was none. */
bool prompt_run(prompt_command *run, void *context, const bool *has_quit);
