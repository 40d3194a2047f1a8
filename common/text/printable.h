/* Keeps text that users chose from steering a terminal or forging a line in a log. */
#pragma once

#include <glib.h>

/* Appends text with '?' for each control character and each byte that is not UTF-8. */
void printable_append(GString *out, const char *text);

/* Likewise, as a copy that the caller frees. */
char *printable_copy(const char *text);
