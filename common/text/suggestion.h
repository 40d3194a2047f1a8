/* "Did you mean", for a word that is none of those on offer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Ends *err, unless err is NULL, with the name in a comma list that typed is likeliest a slip for, if there is one.
 * The list must hold only names that the user may know of. Returns false. */
bool suggest(GError **err, const char *typed, const char *names);
