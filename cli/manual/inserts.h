/* The tables that a written manual page can have inserted. */
#pragma once

#include "cli/manual/inputs.h"

/* Appends the scdoc of the page called name, with a table in place of each line "; insert WHAT". */
bool inserts_expand(GString *page, const struct manual_inputs *inputs, const char *name, const char *text,
                    GError **err);
