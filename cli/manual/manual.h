/* Writes the manual pages and the shell's completion from the commands' tables. The build runs this. */
#pragma once

#include "cli/command/command.h"

/* Reads the written parts in sources, and fills build/man and build/completions. */
bool manual_write(const struct command *commands, const char *sources, const char *build, GError **err);
