/* Sorts out, of a pair in a file, what Skerry lacks and what nobody has. */
#pragma once

#include "common/conf/unsupported.h"

/* "is obsolete", and so on. */
const char *screen_phrase(enum unsupported_kind kind);

/* Adds to found what table does not honour of the line's first pair. Returns the part of its value that is left to
 * apply, which the caller frees, or NULL if there is none. */
char *screen_pair(const struct setting *table, const struct conf_line *line, findings *found);
