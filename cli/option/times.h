/* Options that name a moment. */
#pragma once

#include "cli/option/option.h"

option_setter option_past_time; /* int64_t: no later than now */
