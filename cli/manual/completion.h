/* The part of bash's completion that comes from the commands' tables. */
#pragma once

#include "cli/manual/inputs.h"

/* Appends the lines of bash that fill _skerry_words, as completion.bash describes it, and that claim the commands. */
void completion_write(GString *script, const struct manual_inputs *inputs);
