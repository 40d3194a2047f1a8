/* "Did you mean", for a word that is none of those on offer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* If a name in the comma list is close to what was typed, appends the suggestion to *err. err may be NULL.
 * The list must hold only names that the user may know of. Returns false. */
bool suggest(GError **err, const char *typed, const char *names);
