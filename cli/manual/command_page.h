/* A command's manual page. */
#pragma once

#include "cli/manual/inputs.h"

/* Appends a command's page in scdoc: the sections that its tables give, around those that were written for it. */
void command_page_write(GString *page, const struct command *command, const char *written, arena *pool);
