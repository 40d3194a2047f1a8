/* Signals, by the names and numbers that kill(1) takes. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* "10", "USR1" or "SIGUSR1", in any letter case. */
bool signal_parse(const char *text, uint32_t *number, GError **err);
