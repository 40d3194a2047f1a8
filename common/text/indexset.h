/* Sets of array task numbers, written as "1-7:3,9". */
#pragma once

#include "common/base/bitmap.h"
#include "common/base/error.h"

/* No set reaches this index, so that none takes more than half a megabyte. */
#define INDEXSET_LIMIT 4000001

/* A bitmap just large enough for the highest index, which the caller owns. NULL, with err set, if text is
 * malformed or empty, or names an index of limit or more. */
bitmap *indexset_parse(const char *text, uint32_t limit, GError **err);

/* "1-3,7", or, as in Slurm, "1-16:3" if the whole set is six or more evenly spaced indexes that span more than ten.
 * The caller frees it. */
char *indexset_fold(const bitmap *set);

/* Likewise, but never with a step. */
char *indexset_fold_ranges(const bitmap *set);
