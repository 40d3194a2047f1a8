/* What --help, --usage and --version print, on standard output. */
#pragma once

#include "cli/option/option.h"

void help_print(const struct option_syntax *syntax);
void help_print_usage(const struct option_syntax *syntax);
void help_print_version(void);
