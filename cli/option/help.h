/* What --help, --usage and --version print, on standard output. */
#pragma once

#include "cli/option/option.h"

void help_print(const struct option_syntax *syntax);
void help_print_usage(const struct option_syntax *syntax);
void help_print_version(void);

/* The part of the help that lists a command's verbs. */
void help_print_forms(const struct option_syntax *syntax);

/* Whether a row is shown: it has help, and no earlier row has its name. */
bool help_lists(const struct option_syntax *syntax, const struct option_row *wanted);

/* "--chdir=DIR". The caller frees it. */
char *help_spell(const struct option_row *row);
