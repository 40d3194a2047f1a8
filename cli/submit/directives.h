/* The options in a script's opening comments. The first command ends them. */
#pragma once

#include "cli/submit/components.h"

/* Adds the #SBATCH lines to the components. A line that says "hetjob" or "packjob" starts the next one. */
bool directives_read(const struct option_syntax *syntax, const char *script, struct components *components, arena *pool,
                     GError **err);

/* Adds the #PBS lines to the first component, and names on standard error those that it passes over. */
bool directives_read_pbs(const struct option_syntax *syntax, const char *script, struct components *components,
                         arena *pool, GError **err);

/* The #BB and #DW lines, after any that are given, which may be NULL. One without a "=" is a comment. */
const char *directives_read_buffers(const char *script, const char *given, arena *pool);
