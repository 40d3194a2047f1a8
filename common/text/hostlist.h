/* Lists of host names, written the way users write them: "r[1-2]n[01-04,07],login". */
#pragma once

#include "common/base/error.h"

#define HOSTLIST_MAX_NAMES 250000
#define HOSTLIST_MAX_NAME_LENGTH 255

/* The names in the order written, repeats included; commas or white space part them. The caller owns the array,
 * which owns its strings. NULL, with err set, if text is malformed or past a limit. */
GPtrArray *hostlist_expand(const char *text, GError **err);

/* Folds an array of names, keeping their order or sorting them first. The caller frees the text. */
char *hostlist_fold(const GPtrArray *names);
char *hostlist_fold_sorted(const GPtrArray *names);

/* Like strcmp, but runs of digits compare as numbers: n9 comes before n10. */
int hostlist_compare(const char *left, const char *right);

/* Sorts an array of names in that order. */
void hostlist_sort(GPtrArray *names);
