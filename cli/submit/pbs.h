/* The common options of PBS's qsub, as sbatch writes them. */
#pragma once

#include "common/base/arena.h"

/* Both lists end with NULL. The caller frees the array, whose strings are in pool. An option that has no
 * counterpart is named on standard error and left out. */
GPtrArray *pbs_translate(char **words, arena *pool);
