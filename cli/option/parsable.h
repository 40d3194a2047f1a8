#pragma once

#include "cli/option/option.h"

option_setter option_parsable; /* enum print_style, for the rows of -p and -P: the last one wins */
